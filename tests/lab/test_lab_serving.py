"""The lab streams, embeds, bills and limits as real endpoints do."""

import asyncio
import json
import socket
import time

import httpx
import pytest
from httpx_sse import EventSource

from tokenprint.lab import Bill, Hosts, Lab, LabModel, faults

TEXT = "Tea, or toast?"
REPLY = " ".join(["word"] * 40)
CHAT = {"model": "a", "messages": [{"role": "user", "content": TEXT}]}
CONTENTS = {"contents": [{"parts": [{"text": TEXT}]}]}
STREAMS = {
    "chat": ("/v1/chat/completions", CHAT | {"stream": True, "stream_options": {"include_usage": True}}),
    "responses": ("/v1/responses", {"model": "a", "input": TEXT, "stream": True}),
    "anthropic": ("/v1/messages", CHAT | {"stream": True, "max_tokens": 99}),
    "gemini": ("/v1beta/models/a:streamGenerateContent?alt=sse", CONTENTS),
    "ollama": ("/api/chat", CHAT),
}


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def ask(lab, client):
    def ask(*troubles, path="/v1/chat/completions", body=CHAT, **fields):
        if troubles or "a" not in lab.models:
            lab.models["a"] = LabModel("llama3", faults=troubles, reply=lambda _: REPLY)
        return client.post(lab.url + path, json=body | fields, headers={"anthropic-version": "2023-06-01"})

    return ask


@pytest.fixture(scope="module")
def honest():
    return LabModel("llama3").count(TEXT)


def documents(reply):
    if reply.headers["content-type"] == "application/x-ndjson":
        return [json.loads(line) for line in reply.iter_lines()]
    return [event.json() for event in EventSource(reply).iter_sse() if event.data != "[DONE]"]


def values(document, name):
    """Every value under a key of this name, at any depth."""
    if isinstance(document, dict):
        return [document[name]] if name in document else values(list(document.values()), name)
    return [value for item in document for value in values(item, name)] if isinstance(document, list) else []


@pytest.mark.parametrize(
    ("api", "text_field", "count_field"),
    [
        ("chat", "content", "prompt_tokens"),
        ("responses", "delta", "input_tokens"),
        ("anthropic", "text", "input_tokens"),
        ("gemini", "text", "promptTokenCount"),
        ("ollama", "content", "prompt_eval_count"),
    ],
)
def test_a_stream_holds_the_text_and_the_count_or_ends_in_an_error(ask, honest, api, text_field, count_field):
    path, body = STREAMS[api]
    events = documents(ask(path=path, body=body))
    assert ("".join(values(events, text_field)), values(events, count_field)) == (REPLY, [honest])
    broken = ask(faults.StreamError("It broke."), path=path, body=body).raise_for_status()
    assert "It broke." in str(values(documents(broken)[-1], "error"))


def test_a_chat_stream_holds_usage_only_on_request(ask):
    reply = ask(stream=True)
    assert ("usage" in reply.text, reply.text.endswith("data: [DONE]\n\n")) == (False, True)
    assert "prompt_tokens" in ask(faults.Streams(unasked_usage=True)).text


@pytest.mark.parametrize(
    ("when", "outcomes"),
    [("by-default", [True, False, True]), ("always", [True, True, True]), ("required", [400, 400, True])],
)
def test_an_endpoint_can_insist_on_streaming(ask, when, outcomes):
    replies = [ask(faults.Streams(when), **fields) for fields in ({}, {"stream": False}, {"stream": True})]
    assert [each.text.startswith("data:") if each.is_success else each.status_code for each in replies] == outcomes


def test_a_stream_can_be_cut_off(ask):
    assert "[DONE]" not in ask(faults.CutOff(cleanly=True), stream=True).text
    with pytest.raises(httpx.RemoteProtocolError):
        ask(faults.CutOff(), stream=True)


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("/v1/chat/completions", CHAT | {"max_tokens": 16}, "length"),
        ("/v1/responses", {"model": "a", "input": TEXT, "max_output_tokens": 16}, "max_output_tokens"),
        ("/v1/messages", CHAT | {"max_tokens": 16}, "max_tokens"),
        ("/v1beta/models/a:generateContent", CONTENTS | {"generationConfig": {"maxOutputTokens": 16}}, "MAX_TOKENS"),
        ("/api/chat", CHAT | {"options": {"num_predict": 16}}, "length"),
        ("/model/a/converse", CHAT | {"inferenceConfig": {"maxTokens": 16}}, "max_tokens"),
    ],
)
def test_a_reply_says_when_it_was_cut_at_the_cap(lab, ask, path, body, reason):
    cut = ask(path=path, body=body).text
    assert (f'"{reason}"' in cut, REPLY in cut, lab.billed.output_tokens) == (True, False, 16)
    assert f'"{reason}"' not in ask(faults.IgnoresCap(), path=path, body=body).text


def test_an_embedding_model_is_listed_as_one_and_does_not_chat(lab, client, ask, honest):
    lab.models["a"] = LabModel("llama3", embedding=True, listed={"aliases": ["b"]}, reports_as="a-v2")
    for given in (TEXT, [TEXT]):
        reply = ask(path="/v1/embeddings", body={"model": "a", "input": given}).json()
        assert (reply["usage"]["prompt_tokens"], reply["model"]) == (honest, "a-v2")
    assert (ask().status_code, lab.billed) == (400, Bill(2 * honest, 0))
    for path in ("/v1/models", "/api/tags", "/v1beta/models"):
        listing = client.get(lab.url + path)
        assert ("embed" in listing.text, values(listing.json(), "aliases")) == (True, [["b"]])


def test_hidden_output_and_stated_costs_are_reported_and_totalled(lab, ask, honest):
    assert ask(faults.HiddenOutput(200), max_tokens=1).json()["usage"]["completion_tokens"] == 201
    usage = ask(faults.HiddenOutput(200, in_total_only=True), max_tokens=1).json()["usage"]
    assert (usage["completion_tokens"], usage["total_tokens"]) == (1, honest + 201)
    assert ask(faults.StatesCost(0.5)).json()["usage"]["cost"] == 0.5
    assert ask(faults.StatesCost(0.5, "ticks")).json()["usage"]["cost_in_usd_ticks"] == 5_000_000_000
    assert ask(faults.StatesCost(0.5, "object")).json()["usage"]["cost"]["total_cost"] == 0.5
    ask(path="/v1/messages/count_tokens")
    ask(faults.Failing())
    assert lab.billed == Bill(5 * honest, 2 * 201 + 3 * 40, 1.5)


def test_a_refusal_can_have_any_shape_and_condition(ask):
    page = ask(faults.Refuses(200, body="<html>Hello</html>", headers={"server": "wall"}))
    assert (page.text, page.headers["server"], "html" in page.headers["content-type"]) == (
        "<html>Hello</html>",
        "wall",
        True,
    )
    assert ask(faults.Refuses(400, body=[{"error": "no"}])).json() == [{"error": "no"}]
    assert [ask(faults.Refuses(403, containing=text)).status_code for text in ("toast", "jam")] == [403, 200]
    assert [ask(faults.Refuses(400, when=lambda r: r.stream), stream=on).status_code for on in (True, False)] == [
        400,
        200,
    ]
    assert [ask(faults.ThinkingBudget(), max_tokens=cap).status_code for cap in (1024, 1025)] == [400, 200]
    assert [ask(faults.RefusesAnyCap(), max_tokens=16).status_code, ask().status_code] == [400, 200]
    assert [ask(faults.NeedsThinkingOff()).status_code, ask(enable_thinking=False).status_code] == [400, 200]


def test_a_reply_can_be_reshaped(ask, honest):
    reply = ask(faults.ReportsName("b"), faults.AddsFields({"tier": 1}), faults.AddsHeaders({"via": "c"}))
    assert (reply.json()["model"], reply.json()["tier"], reply.headers["via"]) == ("b", 1, "c")
    assert ask(faults.UsageAsInputTokens(), faults.WrappedInData()).json()["data"]["usage"]["input_tokens"] == honest
    assert ask(faults.Reshaped(lambda reply: reply["model"])).json() == "a"
    assert values(ask(faults.Thinks("Hm.")).json(), "content") == [f"<think>\nHm.\n</think>\n\n{REPLY}"]
    assert values(ask(faults.Thinks("Hm.", "chunks")).json(), "text") == ["Hm.", REPLY]
    estimate = ask(faults.GatewayEstimate(marked=True)).json()
    assert estimate["usage"]["prompt_tokens"] == LabModel("cl100k", "none").count(TEXT) + 7
    assert estimate["litellm_count_source"] == "local_estimate"


def test_an_opt_in_host_serves_only_those_who_name_it(lab, ask):
    flex = LabModel("llama3", provider="North", tag="north/flex", opt_in=True, reports_as="flex")
    lab.models["a"] = Hosts([flex, LabModel("llama3", provider="North", tag="north")])
    assert {ask(provider=pin).json()["model"] for pin in [{}, {"order": ["north"]}] * 5} == {"a"}
    assert ask(provider={"order": ["north/flex"]}).json()["model"] == "flex"


@pytest.mark.parametrize(("queue", "statuses", "least"), [(False, [200, 503, 503], 0.2), (True, [200] * 3, 0.6)])
def test_a_full_server_refuses_or_queues(queue, statuses, least):
    async def ask_all(url):
        async with httpx.AsyncClient(trust_env=False) as client:
            return await asyncio.gather(*(client.post(url, json=CHAT | {"model": name}) for name in "abc"))

    with Lab({name: LabModel("llama3") for name in "abc"}, faults=[faults.Slots(1, 0.2, queue)]) as lab:
        replies = asyncio.run(ask_all(f"{lab.url}/v1/chat/completions"))
    assert sorted(reply.status_code for reply in replies) == statuses
    assert max(reply.elapsed.total_seconds() for reply in replies) > least - 0.1


def test_limits_in_time_pass(lab, ask):
    ask()
    assert [ask(faults.RateLimit(2, 0.3)).status_code, ask().status_code, ask().status_code] == [200, 200, 429]
    time.sleep(0.3)
    assert ask().is_success
    assert [ask(faults.Outage(0.3, after=1)).status_code, ask().status_code, ask().status_code] == [200, 503, 503]
    time.sleep(0.3)
    assert ask().is_success
    daily = faults.DailyLimit(1)
    assert [ask(daily).status_code, ask().status_code] == [200, 429]
    daily.reset()
    assert (ask().is_success, lab.requests[-1].status) == (True, 200)


def test_the_server_reads_chunked_bodies_and_survives_what_is_not_http(lab, client, ask):
    with socket.create_connection(("127.0.0.1", httpx.URL(lab.url).port)) as connection:
        connection.sendall(b"\x16\x03 not http\r\n\r\n")
        assert connection.recv(100) == b""
    assert (client.head(lab.url).status_code, ask().status_code) == (404, 200)
    assert client.post(f"{lab.url}/v1/chat/completions", content=iter([json.dumps(CHAT).encode()])).is_success
