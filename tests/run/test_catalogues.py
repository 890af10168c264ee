"""Catalogues and provider routing."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from suites import SHARED, reference_rows

from tokenprint.config.schema import Price
from tokenprint.errors import TokenprintError
from tokenprint.lab import Hosts, Lab, LabModel, faults
from tokenprint.vocabularies import load_named

REAL_CATALOGUE = SHARED / "data/providers/openrouter-models.json"


def entry(id, label="Other", outputs=("text",), **fields):
    architecture = {"tokenizer": label, "output_modalities": list(outputs)}
    return {"id": id, "architecture": architecture, "pricing": {"prompt": "0", "completion": "0"}} | fields


@pytest.fixture
def lab():
    with Lab({}, catalogue=[]) as running:
        yield running


@pytest.fixture
def hub(monkeypatch):
    """Stands in for the model hub: each repository's vocabulary, by name."""
    repositories = {}

    def load_hub(repository):
        if repository not in repositories:
            raise TokenprintError(f"{repository} is gated.")
        return load_named(repositories[repository])

    monkeypatch.setattr("tokenprint.vocabularies.load_hub", load_hub)
    return repositories


def list_models(suite, *entries, served="llama3", **catalogue):
    suite.lab.catalogue = list(entries)
    suite.catalogues[:] = [{"endpoint": "lab"} | catalogue]
    for listed in entries:
        suite.lab.models.setdefault(listed["id"].partition(":")[0], LabModel(served))


def statuses(suite):
    return {model["model"]: model["status"] for model in suite.report["models"]}


def test_routers_aliases_and_variants_cost_nothing(suite):
    list_models(
        suite,
        entry("acme/a"),
        entry("acme/a:batch"),
        entry("acme/b:batch"),
        entry("acme/c:free"),
        entry("acme/auto", "Router"),
        entry("~acme/latest", "Router", alias_target={"slug": "acme/a"}),
        entry("acme/painter", outputs=("image", "text")),
        entry("other/x"),
        exclude=["other/*"],
    )
    assert suite.run("--measure").ret == 0
    assert {request.model for request in suite.posts} == {"acme/a", "acme/c:free"}
    assert statuses(suite) == {
        **dict.fromkeys(["acme/a", "acme/c:free"], "measured"),
        **dict.fromkeys(["acme/a:batch", "~acme/latest"], "inherited"),
        **dict.fromkeys(["acme/b:batch", "acme/auto", "acme/painter"], "excluded"),
    }
    assert "batch API" in suite.model("acme/b:batch")["reason"]
    assert suite.model("~acme/latest")["tokenizer"] == "llama3"


@pytest.mark.real
@pytest.mark.skipif(not REAL_CATALOGUE.exists(), reason="the recorded catalogue is not beside this checkout")
@pytest.mark.usefixtures("no_hub")
def test_the_real_catalogue_end_to_end(suite, hub):
    entries = json.loads(REAL_CATALOGUE.read_text())["data"]
    vocabularies = {"Llama3": "llama3", "Llama4": "llama4", "GPT": "o200k", "Qwen3": "qwen2", "Mistral": "tekken"}
    for listed in entries:
        suite.serve(listed["id"], vocabularies.get(listed["architecture"]["tokenizer"], "smollm2"))
    list_models(suite, *entries)
    suite.endpoints["lab"]["preset"] = "openrouter"
    assert suite.run("--measure", "--measure-budget=100").ret == 0
    ids = {listed["id"] for listed in entries}
    free = {
        listed["id"]
        for listed in entries
        if listed["architecture"]["tokenizer"] == "Router"
        or (":" in listed["id"] and listed["id"].split(":")[0] in ids)
    }
    asked = {request.model for request in suite.posts}
    assert (len(statuses(suite)), len(free) > 80, asked & free) == (413, True, set())
    assert asked == {model for model, status in statuses(suite).items() if status == "measured"}
    assert (suite.gate["controls"]["family"], suite.gate["controls"]["divergence"]) == ("pass", "pass")


def test_news_and_a_vanished_models_record(suite):
    list_models(suite, entry("a"), entry("b"), entry("~now", "Router", alias_target={"slug": "a"}))
    suite.run("--measure")
    list_models(suite, entry("b"), entry("c"), entry("~now", "Router", alias_target={"slug": "c"}))
    for arguments in (["--measure"], ["--measure"], []):
        assert suite.run(*arguments).ret == 0
        news = {item["model"]: item["kind"] for item in suite.report["news"]}
        assert news == {"a": "vanished", "c": "appeared", "~now": "re-pointed"}
    assert (statuses(suite)["a"], len(suite.model("a")["history"]), len(suite.cassettes("a"))) == ("excluded", 1, 1)


def test_a_catalogue_models_swap_fails_until_a_later_run_confirms_it(suite):
    list_models(suite, entry("a"))
    suite.run("--measure")
    suite.serve("a", "qwen2")
    assert suite.run("--measure").ret == 1
    assert (suite.model("a")["change"], suite.model("a")["claim"]) == ("tokenizer", None)
    assert suite.run("--measure").ret == 0
    assert (suite.model("a")["change"], suite.model("a")["family"]) == ("unchanged", "qwen2")
    assert "Before that: matches llama3" in " ".join(suite.model("a")["notes"])
    suite.catalogues[0]["strict"] = True
    suite.serve("a", "tekken")
    assert suite.run("--measure").ret == suite.run("--measure").ret == 1


def test_a_catalogue_that_cannot_be_listed_fails(suite):
    list_models(suite, entry("a"))
    assert suite.run().ret == 1
    suite.run("--measure")
    suite.lab.catalogue = []
    result = suite.run("--measure")
    assert (result.ret, statuses(suite)) == (1, {"a": "measured"})
    result.stdout.fnmatch_lines(["*listing of lab could not be fetched*"])


def test_labels_gate_only_where_they_are_listed(suite):
    list_models(suite, entry("a", "GPT"), entry("b", "GPT"), served="o200k")
    suite.serve("b", "cl100k")
    assert (suite.run("--measure").ret, suite.model("b")["contradictions"]) == (0, [])
    suite.controls["families"] = ["GPT"]
    assert (suite.run().ret, suite.gate["controls"]["family"]) == (1, "fail")


@pytest.mark.parametrize(
    ("published", "finding"),
    [("qwen2", "the label is wrong"), ("llama3", "serving layer counts with something else"), (None, "is gated")],
)
def test_a_contradicted_label_is_checked_against_the_published_tokenizer(suite, hub, published, finding):
    hub.update({"acme/A": published} if published else {})
    list_models(suite, entry("a", "Llama3", hugging_face_id="acme/A"), served="qwen2")
    suite.run("--measure")
    hub.clear()
    suite.run()
    assert finding in suite.model("a")["contradictions"][0]
    assert suite.model("a")["confidence"] == "moderate"


def host(name, vocabulary="llama3", template="chatml", **more):
    return LabModel(vocabulary, template, provider=name, tag=f"{name.lower().replace(' ', '-')}-x/fp8", **more)


def add_hosted(suite, *hosts, ignores_pin=0.0, **settings):
    suite.lab.catalogue = [entry("acme/a")]
    suite.add("acme/a", Hosts(list(hosts), ignores_pin=ignores_pin), **settings)


def pins(suite):
    return [request.body.get("provider") for request in suite.posts]


def test_the_first_provider_is_pinned_by_its_slug_and_the_pin_is_kept(suite):
    add_hosted(suite, host("North Star"), host("South", "qwen2"))
    suite.run("--measure")
    provider = suite.model("acme/a")["provider"]
    pin = {"order": [{"North Star": "north-star-x/fp8", "South": "south-x/fp8"}[provider]], "allow_fallbacks": False}
    assert pins(suite) == [None] + [pin] * 54
    assert (suite.run("--measure-quick").ret, pins(suite), len(suite.lab.requests)) == (0, [pin] * 5, 5)


def test_when_routing_moves_anyway_that_providers_own_baseline_is_used(suite):
    add_hosted(suite, host("North"), host("South", template="hidden-prompt"), ignores_pin=0.2)
    assert suite.run("--measure").ret == 0
    model = suite.model("acme/a")
    assert model["rows"] == reference_rows("llama3")
    assert {name for names in model["row_providers"].values() for name in names} == {"North", "South"}


@pytest.mark.parametrize(("vocabulary", "change", "status"), [("llama3", "unchanged", 0), ("qwen2", "provider", 1)])
def test_another_provider_is_a_note_unless_its_rows_differ(suite, vocabulary, change, status):
    add_hosted(suite, host("North"))
    suite.run("--measure")
    suite.serve("acme/a", Hosts([host("South", vocabulary, "dated")]))
    assert (suite.run("--measure").ret, suite.model("acme/a")["change"]) == (status, change)
    assert "accepted from North and is now served by South" in " ".join(suite.model("acme/a")["notes"])


def test_one_model_on_all_its_hosts(suite):
    add_hosted(suite, host("North"), host("South", "qwen2"), providers="all", expect="llama3")
    assert suite.run("--measure").ret == suite.run().ret == 1
    found = {model["id"]: (model["tokenizer"], model["provider"]) for model in suite.report["models"]}
    assert found == {"lab/acme/a@north-x/fp8": ("llama3", "North"), "lab/acme/a@south-x/fp8": ("qwen2", "South")}


@pytest.mark.parametrize("how", ["down", "pin ignored"])
def test_a_named_provider_is_never_credited_with_anothers_counts(suite, how):
    north = host("North", faults=[faults.Failing(404)] if how == "down" else [])
    add_hosted(suite, north, host("South", "qwen2"), ignores_pin=float(how != "down"), provider="North")
    assert suite.run("--measure").ret == 1
    assert suite.model("acme/a@North")["status"] == "unreachable"


@dataclass
class Scripted(Hosts):
    """Ignores every pin: `script` gives the host of each request, by its number."""

    script: Callable[[int], int] = int
    asked: int = 0

    def route(self, preferences):
        self.asked += 1
        return [self.hosts[self.script(self.asked)]]


def add_scripted(suite, script, other, **settings):
    suite.lab.catalogue = [entry("acme/a")]
    suite.add("acme/a", Scripted([host("North"), other], script=script), **settings).run("--measure")
    return suite.report["models"][0]


def test_a_run_is_credited_to_the_provider_that_served_it(suite):
    model = add_scripted(suite, lambda number: number > 1, host("South", "qwen2"))
    assert (model["tokenizer"], model["provider"]) == ("qwen2", "South")


@pytest.mark.parametrize("moves_after", [1, 45])
def test_a_named_provider_is_not_accused_when_routing_leaves_it(suite, moves_after):
    model = add_scripted(suite, lambda number: moves_after < number < 60, host("South", "qwen2"), provider="North")
    assert (model["status"], "South answered" in model["reason"]) == ("unreachable", True)


@pytest.mark.parametrize(("vocabulary", "status"), [("llama3", "measured"), ("qwen2", "unmeasurable")])
def test_a_provider_whose_baseline_cannot_be_had_is_still_checked(suite, vocabulary, status):
    other = host("South", vocabulary, "hidden-prompt")
    assert add_scripted(suite, lambda number: 10 < number < 20, other)["status"] == status


def test_a_pinned_hosts_own_price_is_charged(suite, monkeypatch):
    monkeypatch.setattr("tokenprint.client.listed._price", lambda _: Price(input=1000, output=0))
    add_hosted(suite, host("North"), provider="North")
    suite.endpoints["lab"]["max_requests"] = 100
    assert (suite.run("--measure", "--measure-budget=0.5").ret, suite.posts) == (1, [])


@pytest.mark.parametrize("case", [{"unrelated": [["lab/a", "lab/a_2"]]}, {"families": ["Lama3"]}])
def test_a_typo_in_a_catalogues_cases_fails(suite, case):
    list_models(suite, entry("a", "Llama3"), entry("a2"))
    suite.controls |= case
    result = suite.run("--measure")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*Did you mean*"])


def test_vanishing_fails_a_strict_catalogue(suite):
    list_models(suite, entry("a"), entry("b"), strict=True)
    suite.run("--measure")
    del suite.lab.catalogue[0]
    assert suite.run("--measure").ret == 1
    suite.catalogues[0]["exclude"] = ["a"]
    assert suite.run().ret == 0


def test_a_plain_list_is_read_by_its_names(suite):
    names = ["gpt-4o", "dall-e-3", "tts-1", "text-embedding-3-small", "llama3", "llama3:thinking"]
    list_models(suite, *({"id": name} for name in names))
    suite.serve("llama3:thinking", "qwen2")
    suite.run("--measure")
    assert {request.model for request in suite.posts} == {
        "gpt-4o",
        "llama3",
        "llama3:thinking",
        "text-embedding-3-small",
    }


def test_a_run_that_measured_nothing_is_no_pass(suite):
    list_models(suite, entry("a", pricing={"prompt": "0.001", "completion": "0"}))
    assert [suite.run("--measure", f"--measure-budget={budget}").ret for budget in (10, 0)] == [0, 1]


def test_a_catalogue_models_lost_cassette_is_not_just_news(suite):
    list_models(suite, entry("a"), entry("b"))
    suite.run("--measure")
    suite.cassettes("a")[0].unlink()
    assert suite.run().ret == 1


@pytest.mark.parametrize("status", [400, 404])
def test_a_gateway_that_names_providers_but_takes_no_pin(suite, status):
    class NoPins(faults.Fault):
        def admit(self, request):
            if "provider" in request.body:
                faults.Failing(status).admit(request)

    with Lab({"a": LabModel("llama3", faults=[NoPins()], provider="North Star")}) as gateway:
        suite.endpoints["lab"] = {"url": gateway.url}
        assert suite.add("a", None, expect="llama3").run("--measure").ret == 0


def test_a_new_providers_own_overhead_is_watched_from_then_on(suite):
    add_hosted(suite, host("North"))
    suite.run("--measure")
    for template, status in (("llama3", 0), ("llama3", 0), ("hidden-prompt", 1)):
        suite.serve("acme/a", Hosts([host("South", template=template)]))
        assert suite.run("--measure-quick").ret == status
    assert suite.model("acme/a")["change"] == "template"
