"""A real LiteLLM proxy in front of real llama.cpp servers. It is slow to start, so the tests share one."""

import json
import os
import secrets

import pytest
from llama_server import free_port, running, serve
from streaming_relay import streaming_relay
from suites import reference_rows
from tools import required_program

import tokenprint

pytestmark = pytest.mark.real

KEY = f"sk-{secrets.token_hex(32)}"
# LiteLLM fetches these from the internet unless it is told to use its own copies.
BUNDLED = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")


def deployment(alias, model, server, **settings):
    upstream = {"model": f"openai/{model}", "api_base": f"{server.url}/v1", "api_key": "none"}
    return {"model_name": alias, "litellm_params": upstream | settings}


@pytest.fixture(scope="module")
def proxy_url(tmp_path_factory):
    program, folder, port = required_program("litellm"), tmp_path_factory.mktemp("litellm"), free_port()
    url, settings = f"http://127.0.0.1:{port}", folder / "litellm.json"
    offline = {f"LITELLM_LOCAL_{name}": "True" for name in BUNDLED} | {"HF_HUB_OFFLINE": "1"}
    environment = os.environ | offline | {"LITELLM_MASTER_KEY": KEY}
    command = [program, "--config", settings, "--host", "127.0.0.1", "--port", str(port)]
    with serve("llama3", folder) as chat, serve("qwen2", folder, embeddings=True) as embedder:
        deployments = [
            deployment("chat", "llama3", chat),
            deployment("llama-3.1-8b", "llama3", chat),
            deployment("gpt-5", "llama3", chat),
            deployment("vectors", "qwen2", embedder),
            # Routing by tag lets a test point this alias at another model without a restart.
            deployment("alias", "big-70b", chat, tags=["before"]),
            deployment("alias", "small-8b", chat, tags=["after"]),
        ]
        settings.write_text(json.dumps({"model_list": deployments, "router_settings": {"enable_tag_filtering": True}}))
        with running(command, f"{url}/health/liveliness", folder / "litellm.log", environment):
            yield url


@pytest.fixture
def endpoint(suite, proxy_url, monkeypatch):
    """The suite's table for the proxy."""
    monkeypatch.setenv("LITELLM_MASTER_KEY", KEY)
    suite.endpoints["lab"] = {"url": proxy_url, "key_env": "LITELLM_MASTER_KEY", "concurrency": 2}
    return suite.endpoints["lab"]


@pytest.mark.parametrize(
    ("model", "api", "vocabulary"), [("chat", "openai", "llama3"), ("vectors", "openai-embeddings", "qwen2")]
)
def test_the_proxy_passes_the_rows_on(suite, endpoint, model, api, vocabulary):
    endpoint["api"] = api
    assert suite.add(model, None).run("--measure").ret == 0
    assert suite.model(model)["rows"] == reference_rows(vocabulary)


def test_an_audit_through_the_proxy_exposes_the_fake(endpoint, tmp_path):
    audit = tokenprint.audit(include=["gpt-*", "llama-*"], out=tmp_path / "audit", **endpoint)
    verdicts = {model.model: (model.tokenizer, model.sold_as.outcome) for model in audit.summary.asked}
    assert verdicts == {"gpt-5": ("llama3", "contradicts"), "llama-3.1-8b": ("llama3", "fits")}
    assert not audit.passed
    assert "chatcmpl-" in audit.page.read_text(encoding="utf-8")


def test_the_proxy_passes_the_rows_on_in_a_stream(suite, endpoint, proxy_url):
    with streaming_relay(proxy_url) as relay:
        endpoint["url"] = relay.url
        assert suite.add("chat", None).run("--measure").ret == 0
    assert (suite.model("chat")["rows"], relay.content_types) == (reference_rows("llama3"), {"text/event-stream"})


def test_an_alias_pointed_at_another_model_of_one_vocabulary_fails_the_quick_check(suite, endpoint, monkeypatch):
    endpoint["headers_env"] = {"x-litellm-tags": "ROUTING_TAG"}
    monkeypatch.setenv("ROUTING_TAG", "before")
    assert suite.add("alias", None).run("--measure").ret == 0
    assert suite.run("--measure-quick").ret == 0
    monkeypatch.setenv("ROUTING_TAG", "after")
    result = suite.run("--measure-quick")
    assert (result.ret, suite.model("alias")["change"], suite.model("alias")["tokenizer"]) == (1, "model", "llama3")
    assert ("big-70b" in result.stdout.str(), "small-8b" in result.stdout.str()) == (True, True)
