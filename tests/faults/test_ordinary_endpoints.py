"""An endpoint that its provider's own SDK can use is measured with no setting."""

import sys

import pytest
from fault_helpers import add_on_own_endpoint, by_name, cli, faulty, listed, record, serve_catalogue
from suites import reference_rows

import tokenprint
from tokenprint.lab import Hosts, LabModel, faults

ALWAYS, REQUIRED = faults.Streams("always"), faults.Streams("required")
QUIRKS = {
    "streams-by-default": ("openai", [faults.Streams("by-default")]),
    "always-streams": ("openai", [ALWAYS]),
    "requires-a-stream": ("openai", [REQUIRED]),
    "streams-responses": ("openai-responses", [ALWAYS]),
    "streams-anthropic": ("anthropic", [ALWAYS, faults.CachedTokens(6)]),
    "streams-gemini": ("gemini", [REQUIRED]),
    "streams-ollama": ("ollama", [ALWAYS]),
    "stream-fails-once": ("openai", [REQUIRED, faults.StreamError(after=3, until=4)]),
    "stream-is-cut-once": ("openai", [REQUIRED, faults.CutOff(after=3, until=4)]),
    "input-tokens": ("openai", [faults.UsageAsInputTokens()]),
    "wrapped-in-data": ("openai", [faults.WrappedInData()]),
    "thinking-budget": ("openai", [faults.ThinkingBudget(1024)]),
    "takes-no-cap": ("openai", [faults.RefusesAnyCap()]),
    "content-chunks": ("openai", [faults.Thinks(style="chunks")]),
    "vectors": ("openai-embeddings", []),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_identify_names_the_vocabulary_despite(lab, quirk):
    api, troubles = QUIRKS[quirk]
    lab.models["a"] = faulty(*troubles)
    verdict = tokenprint.identify("a", url=lab.url, api=api)
    assert (verdict.tokenizer, verdict.overhead) == ("llama3", 8), verdict.reason
    assert len(lab.requests) <= 15


def test_a_suite_measures_and_replays_every_quirk(suite):
    for name, (api, troubles) in QUIRKS.items():
        add_on_own_endpoint(suite, name, faulty(*troubles), api=api)
    result = suite.run("--measure")
    assert [name for name, rows in by_name(suite, "rows").items() if rows != reference_rows("llama3")] == []
    assert result.ret == 0
    assert [model.rows for model in tokenprint.replay(suite.root).models] == [reference_rows("llama3")] * len(QUIRKS)


def test_an_error_in_mid_stream_is_an_error_in_every_format(suite):
    apis = ["openai", "openai-responses", "anthropic", "gemini", "ollama"]
    for api in apis:
        add_on_own_endpoint(suite, f"via-{api}", faulty(REQUIRED, faults.StreamError(f"The {api} line broke")), api=api)
    # Anthropic's count comes in the first event, so it is there although the reply never finished.
    add_on_own_endpoint(suite, "cut", faulty(ALWAYS, faults.CutOff(cleanly=True)), api="anthropic")
    output = suite.run("--measure").stdout.str()
    assert set(by_name(suite, "status").values()) == {"unreachable"}
    assert [api for api in apis if f"The {api} line broke" not in output] == []


def test_a_model_that_needs_thinking_off_is_measured_or_the_cure_is_named(lab):
    lab.models["a"] = faulty(faults.NeedsThinkingOff())
    result = cli("identify", "a", "--url", lab.url)
    assert "llama3" in result.output or ("enable_thinking" in result.output and "body" in result.output)


def test_identify_takes_any_endpoint_setting(lab):
    lab.models["a"] = faulty(faults.NeedsThinkingOff())
    settings = ["--set", "body={enable_thinking=false}", "--set", 'headers={x-team="red"}']
    assert "llama3" in cli("identify", "a", "--url", lab.url, *settings).output
    verdict = tokenprint.identify("a", url=lab.url, body={"enable_thinking": False}, headers={"x-team": "red"})
    assert verdict.tokenizer == "llama3"
    assert {(request.status, request.headers["x-team"]) for request in lab.requests} == {(200, "red")}
    mistyped = cli("identify", "a", "--url", lab.url, "--set", "timout=5")
    assert (mistyped.exit_code, "timeout" in mistyped.output) == (2, True)


def north(tag, **settings):
    return LabModel("llama3", provider="North", tag=tag, **settings)


def pinned_tags(suite):
    return [tag for request in suite.posts for tag in request.body.get("provider", {}).get("order", [])]


@pytest.mark.parametrize("tier", ["flex", "priority"])
def test_the_pin_stays_on_the_standard_tier(suite, tier):
    suite.lab.catalogue = [listed("a")]
    record(suite.add("a", Hosts([north(f"north/{tier}", opt_in=True), north("north")])))
    tokenprint.identify("a", url=suite.lab.url)
    assert set(pinned_tags(suite)) == {"north"}


def test_a_stored_pin_on_another_tier_heals(suite):
    suite.lab.catalogue = [listed("a")]
    record(suite.add("a", Hosts([north("north/flex")])))
    suite.serve("a", Hosts([north("north/flex", opt_in=True), north("north")]))
    assert suite.run("--measure-quick").ret == 0
    assert pinned_tags(suite)[-1] == "north"


@pytest.mark.parametrize(
    ("api", "chat", "other"),
    [
        ("openai", {"completion_chat": True}, {"completion_chat": False, "ocr": True}),
        ("openai", {"chat_completion": True, "inference": True}, {"chat_completion": False, "inference": True}),
        ("ollama", ["completion", "tools"], ["embedding"]),
    ],
    ids=["mistral", "azure", "ollama"],
)
def test_a_model_listed_as_not_for_chat_is_not_asked_to_chat(suite, api, chat, other):
    suite.endpoints["lab"] = {"url": suite.lab.url, "api": api}
    suite.catalogues.append({"endpoint": "lab"})
    suite.lab.models |= {"a": faulty(listed={"capabilities": chat}), "b": faulty(listed={"capabilities": other})}
    record(suite)
    assert {request.model for request in suite.posts if request.purpose == "generate"} == {"a"}


def test_models_that_list_each_other_as_aliases_are_measured_once(suite):
    suite.catalogues.append({"endpoint": "lab"})
    for name, alias in (("small-2506", "small-latest"), ("small-latest", "small-2506")):
        suite.serve(name, faulty(listed={"name": "small-2506", "aliases": [alias]}))
    models = record(suite)
    assert len({request.model for request in suite.posts}) == 1
    assert [model.tokenizer for model in models.values()] == ["llama3", "llama3"]


def test_a_catalogues_embedding_models_are_measured_on_their_own_route(suite):
    suite.serve("vectors", LabModel("qwen2", "none", embedding=True))
    suite.serve("text-embedding-3-small", LabModel("cl100k", "none", embedding=True))
    serve_catalogue(suite, listed("a"), listed("vectors", outputs=["embeddings"]), {"id": "text-embedding-3-small"})
    assert suite.run("--measure").ret == 0
    assert by_name(suite, "tokenizer") == {"a": "llama3", "vectors": "qwen2", "text-embedding-3-small": "cl100k"}
    assert {request.status for request in suite.posts} == {200}


def test_only_whole_visible_prose_is_an_essay(suite, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenprint.authorship.attributor", None)  # It is slow to import.
    suite.settings["writing"] = {"attributor": "attributor"}
    essay, thought = "Tea is better than toast, and always was.", "Pondering marmalade."

    def add(name, written, *troubles):
        suite.add(name, faulty(*troubles, reply=lambda _: written), essays=1)

    add("chunks", essay, faults.Thinks(thought, "chunks"))
    add("tags", essay, faults.Thinks(thought, "tags"))
    add("streamed", essay, REQUIRED, faults.Thinks(thought, "tags"))
    add("only-thought", f"<think>\n{thought}")
    add("cut-at-the-cap", "On and on. " * 10_000)
    signals = {name: model.writing for name, model in record(suite).items()}
    assert {name for name, signal in signals.items() if signal.essays} == {"chunks", "tags", "streamed"}
    stored = [(suite.root / file).read_text() for signal in signals.values() for file in signal.cassettes]
    assert [(essay in text, thought in text) for text in stored] == [(True, False)] * 3
