"""Wire formats, URLs, manners and limits."""

import json
import time
from email.utils import formatdate

import pytest
from suites import SHARED, SPEED, reference_rows

from tokenprint.client import clock
from tokenprint.lab import Lab, LabModel, faults
from tokenprint.wire import BUILT_IN_FORMATS
from tokenprint.wire.decoding import decode
from tokenprint.wire.retry_hints import retry_delay

REPLIES = SHARED / "data/providers/responses"
FORMAT_BY_ROUTE = {
    "/messages": "anthropic",
    "/responses": "openai-responses",
    "/api/chat": "ollama",
    "/converse": "bedrock",
    "/models/gemini": "gemini",
}
REAL_ERRORS = {
    "anthropic-401": ("key", "invalid x-api-key"),
    "azure-429": ("throttled", "exceeded rate limit"),
    "bedrock-403": ("key", "security token"),
    "gemini-400-bad-key": ("key", "API key not valid"),
    "gemini-429-retryinfo": ("throttled", "exceeded your current quota"),
    "mistral-400-model": ("model", "Invalid model"),
    "mistral-401": ("key", "Invalid API Key"),
    "openai-401-key-echo": ("key", "Incorrect API key"),
    "openai-404-model": ("model", "does not exist"),
    "openrouter-400-model": ("model", "not a valid model ID"),
    "openrouter-429-upstream": ("throttled", "rate-limited upstream"),
    "vertex-200-blocked-no-count": ("refused", "MODEL_ARMOR"),
    "xai-400-bad-key": ("key", "Incorrect API key"),
}


def failure_in(status, headers, body, wire=None):
    return decode(status, headers, json.dumps(body).encode(), wire).failure


@pytest.mark.skipif(not REPLIES.exists(), reason="the recorded provider replies are not beside this checkout")
def test_real_replies_give_their_count_or_the_providers_own_cause():
    from tokenprint.redaction import Redactor

    paths = sorted(REPLIES.glob("*.json"))
    assert len(paths) == 40
    for path in paths:
        reply = json.loads(path.read_text())
        wire = BUILT_IN_FORMATS[
            next((api for route, api in FORMAT_BY_ROUTE.items() if route in reply["url"]), "openai")
        ]
        counting = any(route in reply["url"] for route in ("count_tokens", "countTokens", "input_tokens"))
        failure = failure_in(reply["status"], reply["headers"], reply["body"], None if counting else wire)
        if reply["expected_prompt_tokens"]:
            assert failure is None, path
            assert wire.prompt_tokens(wire.recordable(reply["body"])) == reply["expected_prompt_tokens"], path
        else:
            kind, cause = REAL_ERRORS[path.stem]
            assert (failure.kind, cause in Redactor().message(failure.words)) == (kind, True), path


@pytest.mark.parametrize("count", [0, None, -3, True, "12", 1.5, 1e30, [12]])
def test_only_a_positive_whole_number_is_a_count(count):
    assert BUILT_IN_FORMATS["openai"].prompt_tokens({"usage": {"prompt_tokens": count}}) is None


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "1", "retry-after-ms": "0"}, None, 1),
        ({"retry-after": "9", "retry-after-ms": "250"}, None, 0.25),
        ({"x-ratelimit-reset-requests": "1m30.5s"}, None, 90.5),
        ({}, {"error": {"details": [{"@type": "RetryInfo", "retryDelay": "48s"}]}}, 48),
        ({"retry-after": "nan", "retry-after-ms": "inf", "x-ratelimit-reset": "-1"}, None, None),
    ],
)
def test_retry_hints(headers, body, seconds):
    assert retry_delay(headers, body, throttled=True) == seconds


def test_retry_hints_that_name_a_time():
    due = time.time() + 100
    for headers in ({"retry-after": formatdate(due, usegmt=True)}, {"x-ratelimit-reset": str(due * 1000)}):
        assert retry_delay(headers, None, throttled=True) == pytest.approx(100, abs=10)


@pytest.mark.parametrize("api", BUILT_IN_FORMATS)
def test_each_format_sends_its_key_lists_its_models_and_counts(suite, monkeypatch, api):
    monkeypatch.setenv("LAB_KEY", "right-key")
    with Lab({name: LabModel("qwen2") for name in ("x", "y:8b", "z")}, key="right-key", page_limit=2) as lab:
        suite.endpoints["lab"] = {"url": lab.url, "api": api, "key_env": "LAB_KEY"}
        if api in ("bedrock", "openai-embeddings"):
            suite.entries += [{"endpoint": "lab", "model": name} for name in lab.models]
        else:
            suite.catalogues.append({"endpoint": "lab"})
        assert suite.run("--measure").ret == 0
    assert [model["rows"] for model in suite.report["models"]] == [reference_rows("qwen2")] * 3


@pytest.mark.parametrize("api", ["openai-responses", "anthropic", "gemini", "bedrock"])
def test_the_counting_route_is_never_mixed_with_generating(suite, api):
    suite.endpoints["lab"] = {"url": suite.lab.url, "api": api, "count_only": True}
    assert suite.add("a", expect="llama3").run("--measure").ret == 0
    [path] = {request.path for request in suite.posts}
    assert "tokens" in path.lower()


@pytest.mark.parametrize(
    ("api", "pasted"),
    [
        ("openai", ""),
        ("openai", "/v1/"),
        ("openai", "/v1/chat/completions?api-version=2"),
        ("anthropic", "/v1"),
        ("anthropic", "/v1/messages"),
        ("gemini", "/v1beta/models/a:generateContent"),
        ("ollama", "/api/chat"),
    ],
)
def test_urls_as_people_paste_them(suite, api, pasted):
    suite.endpoints["lab"] = {"url": f" {suite.lab.url}{pasted}", "api": api}
    assert suite.add("a").run("--measure").ret == 0
    assert ("api-version" in pasted) == bool(suite.posts[0].query)


def test_a_third_party_adds_a_format_through_the_hook(suite):
    suite.pytester.makeconftest(
        """
        from tokenprint.wire import Call, WireFormat

        class Mine(WireFormat):
            name = "mine"
            prompt_fields = ("prompt_eval_count",)

            def generate(self, model, text, cap):
                messages = [{"role": "user", "content": text}]
                return Call("/api/chat", {"model": model, "messages": messages, "stream": False})

        def pytest_tokenprint_wire_formats():
            return [Mine()]
        """
    )
    suite.endpoints["lab"] = {"url": suite.lab.url, "api": "mine"}
    assert suite.add("a", expect="llama3").run("--measure").ret == suite.run().ret == 0


def test_concurrency_is_a_limit_per_endpoint(suite):
    suite.lab.latency, suite.endpoints["lab"]["concurrency"] = 0.005, 5
    suite.add("a").add("b").add("c").run("--measure")
    assert suite.lab.peak_in_flight == 5


def test_the_rate_limit_and_a_retry_hint_are_obeyed(suite):
    sent = []

    class Clock(faults.Fault):
        def admit(self, request):
            sent.append(time.monotonic())

    suite.endpoints["lab"]["requests_per_minute"] = 600
    model = LabModel("llama3", faults=[Clock(), faults.Failing(429, retry_after=2, until=1)])
    assert suite.add("a", model).run("--measure").ret == 0
    assert sent[1] - sent[0] >= 2 / SPEED  # Lower bounds only: a slow machine cannot fail them.
    assert sent[-1] - sent[0] >= (2 + 54 * 0.1) / SPEED


def test_a_wait_of_an_hour_is_declined(suite):
    suite.add("a", LabModel("llama3", faults=[faults.Failing(429, retry_after=3600)])).add("b").run("--measure")
    assert "asked to wait 3600 s" in suite.model("a")["reason"]
    assert suite.model("b")["status"] == "measured"


@pytest.mark.parametrize("trouble", [faults.Failing(401), faults.Failing(403), faults.EmptyBalance()])
@pytest.mark.parametrize("api", ["openai", "anthropic", "gemini"])
def test_a_refused_key_or_an_empty_balance_stops_after_twelve_models(suite, trouble, api):
    suite.endpoints["lab"] = {"url": suite.lab.url, "api": api}
    for number in range(30):
        suite.add(f"m{number}", LabModel("llama3", faults=[trouble]))
    assert suite.run("--measure").ret == 1
    assert len(suite.posts) == 12
    assert {model["status"] for model in suite.report["models"]} == {"unreachable"}


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (faults.Huge(8), "over the limit of 2 MB"),
        (faults.DeeplyNested(), "nested deeper"),
        (faults.Drip(), "within 1 s"),
    ],
)
def test_a_reply_past_a_limit_fails_that_model_alone(suite, trouble, cause):
    suite.endpoints["lab"]["timeout"] = 1
    suite.add("b").add("a", LabModel("llama3", faults=[trouble])).run("--measure")
    assert cause in suite.model("a")["reason"]
    assert sum(request.model == "a" for request in suite.posts) <= 2
    assert suite.model("b")["status"] == "measured"


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (401, {"message": "key not allowed to access model", "type": "key_model_access_denied"}, "model"),
        (402, {"message": "You requested up to 16 tokens, but can only afford 3"}, "model"),
        (400, {"message": "Budget has been exceeded!", "type": "budget_exceeded"}, "balance"),
        (403, {"message": "Your input was flagged", "metadata": {"provider_name": "North"}}, "refused"),
    ],
)
def test_a_refusal_stops_no_more_than_it_must(status, error, kind):
    assert failure_in(status, {}, {"error": error}).kind == kind


def test_the_limit_that_was_hit_gives_the_wait():
    limits = {"remaining-requests": "9000", "reset-requests": "7h3m2s", "remaining-tokens": "0", "reset-tokens": "2s"}
    assert retry_delay({f"x-ratelimit-{name}": value for name, value in limits.items()}, None, throttled=True) == 2


def test_errors_that_come_by_chance_do_not_slow_the_run(suite, monkeypatch):
    waits, sleep = [], clock.sleep
    monkeypatch.setattr(clock, "sleep", lambda seconds: waits.append(seconds) or sleep(seconds))
    for seed in range(8):
        suite.add(f"m{seed}", LabModel("llama3", faults=[faults.Failing(503, share=0.1)], seed=seed))
    assert suite.run("--measure").ret == 0
    assert (len(suite.posts) > 8 * 58, sum(waits) < 3) == (True, True)
