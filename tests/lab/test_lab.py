"""The lab counts as the references do, and misbehaves only as it is told to."""

import asyncio
import datetime
import json
import os
import subprocess
import sys
import time
from collections import Counter

import httpx
import pytest
from shared_vocabularies import FROM_MAKERS

from tokenprint.errors import TokenprintError
from tokenprint.lab import TEMPLATES, Hosts, Lab, LabModel, example_lab, faults
from tokenprint.method import get_method
from tokenprint.references import bundled_library

METHOD = get_method("anchored")
KEY = "lab-key-0123456789abcdef"
TEXT = METHOD.messages[0]
NAME = "acme/Model:v1~x"
BEARER = {"authorization": f"Bearer {KEY}"}
ANTHROPIC = {"x-api-key": KEY, "anthropic-version": "2023-06-01"}
GOOGLE = {"x-goog-api-key": KEY}
MESSAGES = [{"role": "user", "content": TEXT}]
CHAT = {"model": NAME, "messages": MESSAGES}
CONTENTS = {"contents": [{"role": "user", "parts": [{"text": TEXT}]}]}
CONVERSE = {"messages": [{"role": "user", "content": [{"text": TEXT}]}]}

# Path, headers, body, the fields that add up to the count, and the status of a bad key.
ROUTES = {
    "chat": ("/v1/chat/completions", BEARER, CHAT, ["usage.prompt_tokens"], 401),
    "responses": ("/v1/responses", BEARER, {"model": NAME, "input": MESSAGES}, ["usage.input_tokens"], 401),
    "responses-count": ("/v1/responses/input_tokens", BEARER, {"model": NAME, "input": TEXT}, ["input_tokens"], 401),
    "anthropic": (
        "/v1/messages",
        ANTHROPIC,
        CHAT | {"max_tokens": 16},
        ["usage.input_tokens", "usage.cache_read_input_tokens"],
        401,
    ),
    "anthropic-count": ("/v1/messages/count_tokens", ANTHROPIC, CHAT, ["input_tokens"], 401),
    "gemini": (f"/v1beta/models/{NAME}:generateContent", GOOGLE, CONTENTS, ["usageMetadata.promptTokenCount"], 400),
    "gemini-count": (f"/v1beta/models/{NAME}:countTokens?key={KEY}", {}, CONTENTS, ["totalTokens"], 400),
    "ollama": ("/api/chat", BEARER, CHAT | {"stream": False}, ["prompt_eval_count"], 401),
    "bedrock": (
        "/model/acme%2FModel%3Av1~x/converse",
        BEARER,
        CONVERSE,
        ["usage.inputTokens", "usage.cacheReadInputTokens"],
        403,
    ),
    "bedrock-count": (f"/model/{NAME}/count-tokens", BEARER, {"input": {"converse": CONVERSE}}, ["inputTokens"], 403),
}


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def lab():
    with Lab({NAME: LabModel("llama3")}, key=KEY) as lab:
        yield lab


@pytest.fixture
def ask(lab, client):
    def ask(*model_faults, route="chat", **fields):
        if model_faults:
            lab.models[NAME] = LabModel("llama3", faults=model_faults)
        path, headers, body, *_ = ROUTES[route]
        return client.post(lab.url + path, headers=headers, json=body | fields)

    return ask


@pytest.fixture(scope="module")
def honest():
    return LabModel("llama3").count(TEXT)


def errors_of(fault, honest, requests=200, seed=0):
    model = LabModel("llama3", faults=[fault], seed=seed)
    return [model.count(TEXT) - honest for _ in range(requests)]


def at(document, path):
    for name in path.split("."):
        document = document[name]
    return document


@pytest.mark.parametrize(
    "reference", [bundled_library(METHOD).find(name) for name in FROM_MAKERS], ids=lambda each: each.name
)
def test_anchored_rows_equal_the_reference_behind_every_template(reference):
    for template in TEMPLATES:
        assert METHOD.offline_rows(LabModel(reference.name, template).count) == reference.rows, template


def test_templates_trim_glue_and_tell_the_date():
    bare = get_method("bare")
    buffalo = bare.ids.index("repeated-word")
    assert bare.offline_rows(LabModel("llama3", "chatml").count)[buffalo] == 22
    assert bare.offline_rows(LabModel("llama3", "llama3").count)[buffalo] == 21
    assert bare.offline_rows(LabModel("llama3", "mistral").count) != bundled_library(bare).find("llama3").rows
    assert LabModel("llama3", "dated").count("the") == 36
    assert LabModel("o200k", "harmony").count("the") == 7
    assert LabModel("llama3", "hidden-prompt").count("the") > 200
    months = [datetime.date(2025, month, 1) for month in range(1, 13)]
    assert len({LabModel("whisper", "dated", date=date).count("the") for date in months}) > 1


@pytest.mark.parametrize("route", ROUTES)
def test_every_route_reports_the_whole_count_and_checks_the_key(lab, ask, honest, route):
    *_, fields, bad_key_status = ROUTES[route]
    reply = ask(faults.CachedTokens(8), route=route).raise_for_status().json()
    assert sum(at(reply, field) for field in fields) == honest
    assert (lab.requests[-1].model, lab.requests[-1].text) == (NAME, TEXT)
    lab.key = "another"
    assert ask(route=route).status_code == bad_key_status


def test_bad_requests_get_each_formats_own_error(lab, client, ask):
    assert ask(model="other").status_code == 404
    assert ask(route="responses", model="other").json()["error"]["code"] == "model_not_found"
    assert ask(route="responses", max_output_tokens=1).json()["error"]["code"] == "integer_below_min_value"
    assert ask(route="anthropic", max_tokens=None).json()["error"]["type"] == "invalid_request_error"
    assert ask(route="ollama", model="other").json() == {"error": "The model other does not exist."}
    assert ask(messages=[]).status_code == 400
    assert client.post(f"{lab.url}/v1/chat/completions", content=b"{").status_code == 400
    assert client.post(f"{lab.url}/chat/completions", json=CHAT).status_code == 404


def test_a_reply_hook_supplies_the_text(lab, ask):
    lab.models[NAME] = LabModel("llama3", reply=str.upper)
    assert ask().json()["choices"][0]["message"]["content"] == TEXT.upper()


def test_model_lists_are_paged_where_the_real_ones_are(client):
    with Lab({name: LabModel("llama3") for name in "abc"}, page_limit=2) as lab:

        def get(path, **options):
            return client.get(lab.url + path, **options).json()

        assert [model["id"] for model in get("/v1/models")["data"]] == ["a", "b", "c"]
        assert [model["name"] for model in get("/api/tags")["models"]] == ["a", "b", "c"]
        first = get("/v1/models", headers=ANTHROPIC)
        last = get("/v1/models", headers=ANTHROPIC, params={"after_id": first["last_id"]})
        assert (first["has_more"], last["has_more"], last["first_id"]) == (True, False, "c")
        last = get("/v1beta/models", params={"pageToken": get("/v1beta/models")["nextPageToken"]})
        assert ([model["name"] for model in last["models"]], list(last)) == (["models/c"], ["models"])


def test_a_catalogue_lists_hosts_and_serves_aliases_but_not_batch_variants(lab, client, ask):
    lab.catalogue = [{"id": "a/b"}, {"id": "a/b:batch"}, {"id": "~a/new", "alias_target": {"slug": "a/b"}}]
    lab.models["a/b"] = LabModel("llama3", provider="North Star", tag="north/fp8")
    lab.page_limit = 2
    first = client.get(f"{lab.url}/v1/models").json()
    assert first["data"] + client.get(first["links"]["next"]).json()["data"] == lab.catalogue
    [host] = client.get(f"{lab.url}/v1/models/a/b/endpoints").json()["data"]["endpoints"]
    assert (host["provider_name"], host["tag"]) == ("North Star", "north/fp8")
    assert [ask(model=name).status_code for name in ["~a/new", "a/b:free", "a/b:batch", "a/c"]] == [200, 200, 404, 400]


def test_a_pin_holds_unless_the_hosts_ignore_it(lab, ask):
    def served(**preferences):
        return {ask(provider=preferences).json().get("provider") for _ in range(20)}

    north = LabModel("llama3", provider="North", tag="north/fp8")
    lab.models[NAME] = hosts = Hosts([north, LabModel("llama3", "plain", provider="South")])
    assert served() == {"North", "South"}
    assert served(order=["north"], allow_fallbacks=False) == {"North"}
    assert ask(provider={"order": ["west"], "allow_fallbacks": False}).status_code == 404
    hosts.ignores_pin = 0.3
    assert served(order=["north/fp8"], allow_fallbacks=False) == {"North", "South"}
    hosts.ignores_pin, north.faults = 0, [faults.Failing(503)]
    assert served(order=["north"]) == {"South"}
    assert served(order=["north"], allow_fallbacks=False) == {None}


def test_faults_strike_when_they_are_told_to_and_repeat_for_one_seed(honest):
    assert errors_of(faults.OverheadStep(3, after=2, until=4), honest, 5) == [0, 0, 3, 3, 0]
    flips = errors_of(faults.FlippingOverhead((5, 84), share=0.2), honest)
    assert set(flips) == {5, 84}
    assert 20 < flips.count(84) < 60
    assert 40 < errors_of(faults.ZeroCount(share=1 / 3), honest).count(-honest) < 90
    jitter = errors_of(faults.Jitter(), honest)
    assert set(jitter) == {-1, 0, 1}
    assert jitter == errors_of(faults.Jitter(), honest) != errors_of(faults.Jitter(), honest, seed=1)
    mixed = Counter(errors_of(faults.SecondBackend("qwen2", share=0.2), honest))
    assert [error for error, _ in mixed.most_common()] == [0, LabModel("qwen2").count(TEXT) - honest]


def test_counting_faults_change_the_count_as_described():
    def counts(fault, *texts):
        model = LabModel("llama3", "none", [fault])
        return [model.count(text) for text in texts]

    twenty = " ".join(["the"] * 20)
    assert counts(faults.MissingOnRepeat(), "the", "a", "the") == [1, 1, None]
    assert counts(faults.MissingOnRepeat(0), "the", "the") == [1, 0]
    assert counts(faults.MissingCount(), "the") == [None]
    assert counts(faults.Padded(), twenty) == [22]
    assert counts(faults.Rounded(8), twenty) == [24]
    assert counts(faults.LengthEstimator(), "x" * 40) == [10]
    assert counts(faults.Miscounts("cat", 2), "the cat", "the dog") == [4, 2]
    assert counts(faults.ReplacesBlank(twenty), " \t", "the") == [20, 1]
    uneven = counts(faults.NonAdditive(), *METHOD.messages)
    assert uneven == counts(faults.NonAdditive(), *METHOD.messages) != counts(faults.Fault(), *METHOD.messages)


@pytest.mark.parametrize("rewriting", METHOD.rewritable)
def test_a_rewriting_moves_the_rows_that_the_reference_says(rewriting):
    reference = bundled_library(METHOD).find("qwen2")
    rows = METHOD.offline_rows(LabModel("qwen2", faults=[faults.Rewrites(rewriting)]).count)
    assert {n: cost for n, cost in enumerate(rows) if cost != reference.rows[n]} == reference.rewritten[rewriting]


def test_retry_hints_take_each_providers_form(lab, ask):
    busy = faults.Failing(429, retry_after=1.5)
    assert ask(busy).headers["retry-after-ms"] == "1500"
    assert ask(busy, route="anthropic").headers["retry-after"] == "1.5"
    assert ask(busy, route="gemini").json()["error"]["details"][0]["retryDelay"] == "1.5s"
    assert ask(busy, route="bedrock").headers["x-amzn-errortype"].startswith("ThrottlingException:")
    assert [ask(faults.Failing(until=1)).status_code, ask().status_code] == [500, 200]
    assert ask(faults.EmptyBalance()).json()["error"]["code"] == "insufficient_quota"
    lab.catalogue = []
    assert ask(faults.EmptyBalance()).status_code == 402
    assert int(ask(busy).headers["x-ratelimit-reset"]) > time.time() * 1000


def test_refusals_name_their_cause(ask):
    nested = ask(faults.MinimumCap(nested=True), max_tokens=1).json()["error"]
    assert json.loads(nested["metadata"]["raw"])["error"]["param"] == "max_tokens"
    assert ask(max_tokens=16).is_success
    assert ask(faults.RefusesCapName(), max_tokens=16).json()["error"]["code"] == "unsupported_parameter"
    assert ask(max_completion_tokens=16).is_success
    assert "output limit was reached" in ask(faults.OutputLimitReached(), max_tokens=16).text
    assert ask(faults.RefusesBlank(), messages=[{"role": "user", "content": " "}]).status_code == 400
    assert ask(faults.Filtered(TEXT)).json()["error"]["code"] == "content_filter"
    assert KEY in ask(faults.EchoesKey()).text


def test_awkward_replies_still_hold_the_count(ask, honest):
    reply = ask(faults.LeadingWhitespace(), faults.Huge(1), faults.Compressed(), faults.LeaksAccount())
    assert reply.num_bytes_downloaded < 1 << 20 < len(reply.content)
    assert (reply.text[0], "set-cookie" in reply.headers) == ("\n", True)
    assert reply.json()["usage"]["prompt_tokens"] == honest
    assert ask(faults.Drip(0.001, times=3)).json()["usage"]["prompt_tokens"] == honest
    assert ask(faults.NullDetails()).json()["usage"]["prompt_tokens_details"] is None
    assert ask(faults.CachedTokens(150)).json()["usage"]["prompt_tokens_details"] == {"cached_tokens": 150}


def test_broken_replies_hold_none(lab, ask):
    assert ask(faults.ErrorIn200()).raise_for_status().json()["error"]["code"] == 502
    assert ask(faults.WhitespaceOnly()).raise_for_status().text.isspace()
    assert ask(faults.Redirect(f"{lab.url}/moved")).next_request.url.path == "/moved"
    assert b"[" * 100_000 in ask(faults.DeeplyNested()).content
    with pytest.raises(httpx.RemoteProtocolError):
        ask(faults.HangsUp())


def test_the_lab_stops_in_the_middle_of_an_endless_reply(client):
    with Lab({NAME: LabModel("llama3", faults=[faults.Drip(0.001)])}) as lab:
        reply = client.send(client.build_request("POST", f"{lab.url}/v1/chat/completions", json=CHAT), stream=True)
        chunks = reply.iter_bytes()
        assert all(next(chunks).isspace() for _ in range(20))
    with pytest.raises(httpx.RemoteProtocolError):
        list(chunks)
    with pytest.raises(httpx.ConnectError):
        client.get(lab.url)


def test_many_requests_wait_at_once():
    async def ask_all(url):
        async with httpx.AsyncClient(limits=httpx.Limits(max_connections=None), trust_env=False) as client:
            return await asyncio.gather(*(client.post(url, json=CHAT) for _ in range(128)))

    with Lab({NAME: LabModel("llama3")}, latency=1.5) as lab:
        assert all(reply.is_success for reply in asyncio.run(ask_all(f"{lab.url}/v1/chat/completions")))
    assert lab.peak_in_flight == 128


def test_a_busy_port_is_reported(lab):
    with pytest.raises(TokenprintError, match="cannot listen on port"), Lab({}, port=httpx.URL(lab.url).port):
        pass


def test_the_example_lab_swaps_a_model_on_request(monkeypatch):
    monkeypatch.setenv("TOKENPRINT_LAB_SWAP", "llama-3=tekken")
    assert METHOD.offline_rows(example_lab().models["llama-3"].count) == bundled_library(METHOD).find("tekken").rows
    for mistake, cure in [("llama=tekken", "mystery"), ("qwen", "model=vocabulary"), ("qwen=x", "llama4")]:
        monkeypatch.setenv("TOKENPRINT_LAB_SWAP", mistake)
        with pytest.raises(TokenprintError, match=cure):
            example_lab()


def test_nothing_is_fetched_until_the_lab_starts(tmp_path):
    code = "import tokenprint.lab; tokenprint.lab.example_lab()"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"TOKENPRINT_CACHE": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


def test_the_lab_runs_as_its_own_process(client):
    command = [sys.executable, "-m", "tokenprint.lab", "--models", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            listed = client.get(f"{process.stdout.readline().strip()}/v1/models").json()["data"]
        finally:
            process.kill()
    assert [model["id"] for model in listed] == ["model-0", "model-1"]
