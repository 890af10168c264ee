"""Only what was selected is stored, only what is safe is published, and nothing is fetched unannounced."""

import pytest
from fault_helpers import cli, faulty, files_holding, listed, record, serve_catalogue

from tokenprint import TokenprintError
from tokenprint.lab import faults

KEY_VARIABLE = "ZEBRAFISH_GATEWAY_KEY"
KEY = "sk-lab-0123456789abcdefghij"
ACCOUNT = "210987654321"
UPSTREAM_TOKEN = "hf_" + "QwErTyUiOpAsDfGhJkLzXcVbNm"
ARN = f"arn:aws:bedrock:us-east-1:{ACCOUNT}:provisioned-model/x"
PRIVATE_MODELS = ["ft:base:acme:bluebird-project", "/home/wilhelmina/models/x.gguf", ARN]
PRIVATE_NAMES = ["bluebird", "wilhelmina", ACCOUNT]
UPSTREAM_ERROR = f"Cannot connect to llm.corp.example:8000 (2001:db8::7334) on quokkabox with {UPSTREAM_TOKEN}"
PRIVATE_WORDS = ["corp.example", "2001:db8", "quokkabox", UPSTREAM_TOKEN[3:], KEY_VARIABLE, KEY[-12:]]


@pytest.fixture
def keyed(suite, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    suite.lab.key = KEY
    suite.endpoints["lab"]["key_env"] = KEY_VARIABLE
    return suite


def test_what_a_catalogue_does_not_select_is_never_stored_or_announced(suite):
    serve_catalogue(suite, listed("gpt-a"), listed(PRIVATE_MODELS[0]), include=["gpt-*"])
    record(suite)
    serve_catalogue(suite, listed("gpt-a"), *map(listed, PRIVATE_MODELS[1:]), include=["gpt-*"])
    result = suite.run("--measure-quick")
    assert (result.ret, suite.report["news"]) == (0, [])
    assert files_holding(suite, *PRIVATE_NAMES) == {}
    assert [name for name in PRIVATE_NAMES if name in result.stdout.str()] == []


def test_a_snapshot_stored_under_a_wider_selection_is_not_published_whole(suite):
    serve_catalogue(suite.add_controlled_trio(), *map(listed, "abc"), listed("bluebird", outputs=["image"]))
    record(suite)
    record(suite, quick=True)
    suite.catalogues[0]["exclude"] = ["bluebird"]
    assert (suite.run().ret, suite.gate["state"]) == (0, "open")
    assert files_holding(suite, "bluebird", folders=["reports"]) == {}


def test_nothing_planted_in_listings_errors_or_headers_is_stored_or_published(keyed):
    broken = {
        "gpt-down": faults.Refuses(502, UPSTREAM_ERROR),
        "gpt-denied": faults.Refuses(401, f"{UPSTREAM_ERROR} for {KEY}"),
        "gpt-page": faults.Refuses(400, body=f"<html><title>{UPSTREAM_ERROR}</title></html>"),
        "gpt-coded": faults.Refuses(400, body={"error": {"message": "No.", "code": "quokkabox", "type": ARN}}),
    }
    healthy = {
        "gpt-file": faulty(reports_as=PRIVATE_MODELS[1]),
        "gpt-cloud": faulty(faults.AddsHeaders({"x-litellm-model-name": f"bedrock/{ARN}"})),
        "gpt-flaky": faulty(faults.Refuses(500, UPSTREAM_ERROR, after=3, until=4)),
    }
    keyed.add_controlled_trio().lab.models |= healthy | {name: faulty(fault) for name, fault in broken.items()}
    keyed.lab.faults = [
        faults.LeaksAccount("org-bluebird"),
        faults.AddsHeaders({"x-litellm-model-api-base": "http://llm.corp.example:8000", "x-token": UPSTREAM_TOKEN}),
    ]
    entries = [listed(name, owned_by="wilhelmina") for name in (*healthy, *broken, *PRIVATE_MODELS)]
    serve_catalogue(keyed, *entries, include=["gpt-*"])
    record(keyed)
    keyed.run("--measure-quick")
    assert (keyed.root / "reports/published/index.html").exists()
    assert files_holding(keyed, *PRIVATE_NAMES, *PRIVATE_WORDS) == {}


def test_only_the_live_terminal_shows_the_servers_words_and_never_the_key(keyed):
    result = keyed.add("a", faulty(faults.Refuses(400, f"{UPSTREAM_ERROR} for {KEY}"))).run("--measure")
    identified = cli("identify", "a", "--url", keyed.lab.url, "--key-env", KEY_VARIABLE)
    for output in (result.stdout.str(), identified.output):
        assert ("quokkabox" in output, KEY[-12:] in output) == (True, False)
    assert "400" in keyed.model("a")["reason"]
    assert files_holding(keyed, *PRIVATE_WORDS) == {}


def test_a_wrong_keys_variable_is_named_on_the_terminal_only(keyed):
    keyed.lab.key = "another"
    result = keyed.add("a").run("--measure")
    assert (result.ret, KEY_VARIABLE in result.stdout.str()) == (1, True)
    assert files_holding(keyed, *PRIVATE_WORDS) == {}


@pytest.fixture
def fetched(monkeypatch):
    """The repositories asked of a stand-in for the hub, which has none of them."""
    repositories = []

    def load_hub(repository, **_):
        repositories.append(repository)
        raise TokenprintError(f"{repository} is gated.")

    monkeypatch.setattr("tokenprint.vocabularies.load_hub", load_hub)
    return repositories


def test_a_repository_that_the_library_holds_is_not_fetched(suite, fetched):
    entry = listed("a", "Llama3", hugging_face_id="HuggingFaceTB/SmolLM2-135M-Instruct")
    serve_catalogue(suite, entry, served="smollm2")
    assert (bool(record(suite)["a"].contradictions), fetched) == (True, [])


@pytest.mark.parametrize(("settings", "most"), [({}, 5), ({"max_hub_fetches": 0}, 0)], ids=["default", "off"])
def test_hub_fetches_are_planned_and_capped(suite, fetched, settings, most):
    suite.settings |= settings
    entries = [listed(f"m{n}", "Llama3", hugging_face_id=f"acme/repository-{n}") for n in range(6)]
    serve_catalogue(suite, *entries, served="qwen2")
    plan = suite.run("--measure-plan").stdout.str()
    assert fetched == []
    models = record(suite)
    assert all(model.contradictions for model in models.values())
    assert min(1, most) <= len(fetched) <= most
    assert [repository for repository in fetched if repository not in plan] == []
