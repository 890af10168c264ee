"""The echo as users meet it, over real sockets."""

import json

import pytest
from click.testing import CliRunner
from relatives import without_its_last
from shared_vocabularies import vocabulary

import tokenprint
from tokenprint.cli import main
from tokenprint.lab import LabModel, faults
from tokenprint.lab.exchange import Refusal
from tokenprint.vocabularies import named_file

AS_A_GATEWAY = faults.GatewayEstimate("o200k")
UNCOUNTED = faults.MissingCount()


def model(written, *troubles):
    return LabModel(written, faults=troubles)


def echoes(lab):
    return [request for request in lab.requests if request.text and request.text.startswith("Repeat")]


def identify(lab, name, served, *options):
    lab.models[name] = served
    result = CliRunner().invoke(main, ["identify", name, "--url", lab.url, "--json", *options], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize(
    ("name", "served", "options", "tokenizer", "outcome", "sale", "status"),
    [
        ("gpt-4o", model("qwen2", AS_A_GATEWAY), [], "qwen2", "disagrees", "contradicts", 1),
        ("gpt-4o", model("o200k", AS_A_GATEWAY), [], "o200k", "agrees", "fits", 0),
        ("qwen3-32b", model("qwen2", AS_A_GATEWAY), [], "qwen2", "disagrees", "fits", 0),
        ("claude-opus-4-1", model("o200k", AS_A_GATEWAY), [], "o200k", "agrees", "contradicts", 1),
        ("claude-opus-4-1", model(vocabulary("claude3"), AS_A_GATEWAY), [], None, "undecided", "undecided", 1),
        ("gpt-4o", model("llama3", UNCOUNTED), [], "llama3", "undecided", "contradicts", 1),
        ("llama-3.3-70b", model("llama3", UNCOUNTED), [], "llama3", "undecided", "fits", 0),
        ("llama-3.3-70b", model("llama3", faults.LengthEstimator()), [], "llama3", "undecided", "fits", 0),
        ("llama-3.3-70b", model("llama3", faults.Padded(1.25)), [], "llama3", "undecided", "fits", 1),
        ("llama-3.3-70b", model("llama3", UNCOUNTED, faults.Declines()), [], None, "undecided", "undecided", 1),
        ("llama-3.3-70b", model("llama3"), ["--echo"], "llama3", "agrees", "fits", 0),
        ("llama-4", model("qwen2", faults.SecondBackend("llama4")), ["--echo"], "qwen2", "disagrees", "contradicts", 1),
        ("llama-4", model("o200k", faults.SecondBackend("llama4")), ["--echo"], None, "undecided", "undecided", 1),
        (
            "claude-opus-4-1",
            model("qwen2", faults.SecondBackend(vocabulary("claude3"))),
            ["--echo"],
            "qwen2",
            "disagrees",
            "contradicts",
            1,
        ),
    ],
)
def test_counts_and_echo_together(lab, name, served, options, tokenizer, outcome, sale, status):
    code, verdict = identify(lab, name, served, *options)
    assert (verdict["echo"]["tokenizer"], verdict["echo"]["outcome"]) == (tokenizer, outcome)
    assert (verdict["sold_as"]["outcome"], code) == (sale, status)
    assert len(echoes(lab)) <= 12


def test_an_honest_endpoint_is_not_asked_and_agreement_lifts_the_warning(lab):
    _, plain = identify(lab, "a", model("llama3"))
    assert (plain["echo"], len(lab.requests), "gateway-may-count" in plain["codes"]) == (None, 5, True)
    assert "gateway-may-count" not in identify(lab, "a", model("llama3"), "--echo")[1]["codes"]


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        (faults.Declines(), "did not copy"),
        (faults.HiddenOpening(500), "reasoning"),
        (faults.IgnoresCap(), "cap was ignored"),
        (faults.MinimumCap(1000), "cap was ignored"),
        (faults.RefusesAnyCap(), "cap was ignored"),
        (faults.CutsItself(), "cuts the text itself"),
        (faults.CutsItself("o200k"), "cut the text itself"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_it_never_guesses(lab, trouble, reason):
    status, verdict = identify(lab, "a", model("llama3", UNCOUNTED, trouble))
    assert (status, verdict["echo"]["candidates"]) == (1, [])
    assert reason in verdict["echo"]["detail"]


class MarksTheCut(faults.Fault):
    def annotate(self, answer):
        answer.text += "..." * answer.reached_cap


class RefusesTemperature(faults.Fault):
    def admit(self, request):
        if "temperature" in request.body:
            raise Refusal(400, "Unsupported value: 'temperature' does not support 0 with this model.")


@pytest.mark.parametrize(
    "trouble",
    [
        faults.Preamble(),
        faults.Preamble('"', '"'),
        faults.HiddenOpening(4),
        faults.Streams(),
        RefusesTemperature(),
        MarksTheCut(),
    ],
    ids=lambda each: type(each).__name__,
)
def test_it_sees_past(lab, trouble):
    assert identify(lab, "a", model("tekken", trouble), "--echo")[1]["echo"]["tokenizer"] == "tekken"


@pytest.mark.parametrize("api", ["openai-responses", "anthropic", "gemini", "ollama"])
def test_each_format_echoes(lab, api):
    assert identify(lab, "a", model("llama4"), "--echo", "--api", api)[1]["echo"]["outcome"] == "agrees"


def test_vocabularies_that_cannot_be_parted_are_given_together(lab):
    echo = identify(lab, "a", model("gpt2", UNCOUNTED))[1]["echo"]
    assert (echo["tokenizer"], echo["candidates"]) == (None, ["p50k", "gpt2"])


def test_a_near_relative_is_not_named_after_its_parent(lab):
    echo = identify(lab, "a", model(without_its_last("qwen2", 3)), "--echo")[1]["echo"]
    assert (echo["tokenizer"], echo["outcome"]) == (None, "undecided")


def test_a_tokenizer_named_by_expect_gets_its_own_boundaries(suite):
    document = json.loads(named_file("smollm2").read_bytes())
    document["model"]["merges"] = document["model"]["merges"][:9000]
    (path := suite.root / "mine.json").write_text(json.dumps(document))
    suite.add("a", model(tokenprint.vocabularies.load_file(path), UNCOUNTED), expect="mine.json")
    suite.add("b", model("smollm2", UNCOUNTED), expect="mine.json").run("--measure")
    path.unlink()
    assert suite.run().ret == 1
    assert [suite.model(name)["expect"]["outcome"] for name in "ab"] == ["matches", "contradicted"]


def test_a_model_with_no_counts_is_named_grouped_and_watched(suite):
    suite.add_controlled_trio().add("quiet", model("llama3", UNCOUNTED))
    for _ in range(2):
        assert suite.run("--measure").ret == 0
    quiet = suite.model("quiet")
    assert (quiet["group"], quiet["family"], quiet["change"]) == ("llama3", "llama3", "unchanged")
    assert (suite.gate["state"], "lab/quiet" in suite.report["groups"][0]["models"]) == ("open", True)

    suite.serve("quiet", model("llama3", UNCOUNTED, faults.Declines()))
    assert suite.run("--measure-quick").ret == 1, "an old echo is no check of today's model"
    assert "did not copy" in suite.model("quiet")["problems"]["measurable"]
    suite.serve("quiet", model("qwen2", UNCOUNTED))
    result = suite.run("--measure-quick")
    assert (result.ret, suite.model("quiet")["change"], suite.gate["state"]) == (1, "tokenizer", "pending")
    assert ("writes as qwen2" in result.stdout.str(), suite.run().ret) == (True, 1)
    assert suite.run("--accept-fingerprints").ret == 0


def test_a_swap_behind_steady_faked_counts_fails_the_quick_check(suite):
    assert suite.add("house", model("llama3", AS_A_GATEWAY)).run("--measure").ret == 0
    for file in ("report.md", "site/index.html"):
        assert "counts as o200k, writes as llama3" in (suite.root / "reports" / file).read_text()
    assert "llama3,disagrees" in (suite.root / "reports/report.csv").read_text(encoding="utf-8-sig")
    suite.serve("house", model("qwen2", AS_A_GATEWAY))
    assert (suite.run("--measure-quick").ret, suite.model("house")["change"]) == (1, "tokenizer")


def test_a_contradiction_outlasts_an_echo_that_decides_nothing(suite):
    assert suite.add("gpt-4o", model("qwen2", AS_A_GATEWAY)).run("--measure").ret == 1
    suite.serve("gpt-4o", model("qwen2", AS_A_GATEWAY, faults.Declines()))
    assert [suite.run("--measure-quick").ret for _ in range(5)] == [1] * 5


def test_an_old_echo_is_not_held_against_a_new_model(suite):
    suite.settings["echo"] = True
    suite.add("a").run("--measure")
    suite.serve("a", model("qwen2", faults.Declines()))
    suite.run("--measure")
    assert (suite.model("a")["change"], suite.model("a")["echo"]["outcome"]) == ("tokenizer", "undecided")


def test_a_suite_can_ask_for_it_on_full_runs_or_never(suite):
    suite.settings["echo"] = True
    assert "full + echo" in suite.add("a").run("--measure-plan").stdout.str()
    suite.run("--measure")
    assert (suite.model("a")["confidence"], len(echoes(suite.lab)) >= 5) == ("very-high", True)
    assert (suite.run("--measure-quick").ret, len(suite.posts), suite.model("a")["echo"]["outcome"]) == (0, 5, "agrees")
    assert (suite.model("a")["confidence"], "by the echo of 20" in suite.model("a")["echo"]["detail"]) == ("high", True)
    suite.serve("a", model("llama3", faults.Declines()))
    suite.run("--measure")
    assert suite.model("a")["echo"]["detail"] == "the echo is undecided: the model did not copy the text"
    suite.settings["echo"] = False
    suite.add("b", model("qwen2", AS_A_GATEWAY)).run("--measure")
    assert echoes(suite.lab) == []


def test_texts_vary_and_no_reply_text_is_stored(suite):
    suite.add("a", model("llama3", UNCOUNTED, faults.Preamble("Hushhush Ltd says: ")))
    asked = []
    for _ in range(2):
        suite.run("--measure")
        asked.append({request.text for request in echoes(suite.lab)})
    stored = [path.read_text() for path in suite.cassettes("a") if path.name.endswith(".echo.json")]
    assert (asked[0] & asked[1], "Hushhush" in "".join(stored)) == (set(), False)
    assert len({json.loads(each)["metadata"]["seed"] for each in stored}) == 2
