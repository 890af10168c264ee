"""Real servers, with their own tokenizer, template engine and prompt cache, agree with the references."""

import json

import pytest
from llama_server import llama_server as llama_server
from llama_server import serve
from streaming_relay import streaming_relay
from suites import reference_rows

pytestmark = pytest.mark.real

APIS = ("openai", "openai-responses", "anthropic")


def test_three_formats_give_the_offline_rows(suite, llama_server):
    name, suite.settings["echo"] = llama_server.vocabulary, False
    suite.endpoints = {api: {"url": llama_server.url, "api": api, "concurrency": 1} for api in APIS}
    suite.entries = [{"endpoint": api, "model": name} for api in APIS]
    assert suite.run("--measure").ret == 0
    assert [model["rows"] for model in suite.report["models"]] == [reference_rows(name)] * 3
    assert suite.report["spending"]["requests"] == 3 * 55
    cassette = json.loads((suite.root / suite.model(f"anthropic/{name}")["cassette"]).read_text())
    usages = [json.loads(each["response"]["body"]["string"])["usage"] for each in cassette["interactions"]]
    assert any(usage.get("cache_read_input_tokens") for usage in usages)


@pytest.mark.parametrize("llama_server", ["llama3"], indirect=True)
def test_three_formats_give_the_offline_rows_as_streams(suite, llama_server):
    with streaming_relay(llama_server.url) as relay:
        suite.endpoints = {api: {"url": relay.url, "api": api, "concurrency": 1} for api in APIS}
        suite.entries = [{"endpoint": api, "model": "llama3"} for api in APIS]
        assert suite.run("--measure").ret == 0
    assert [model["rows"] for model in suite.report["models"]] == [reference_rows("llama3")] * 3
    assert relay.content_types == {"text/event-stream"}


def test_embeddings_give_the_offline_rows(suite, tmp_path):
    with serve("qwen2", tmp_path, embeddings=True) as server:
        suite.endpoints["lab"] = {"url": server.url, "api": "openai-embeddings", "concurrency": 1}
        assert suite.add("qwen2", None).run("--measure").ret == 0
    assert suite.model("qwen2")["rows"] == reference_rows("qwen2")
