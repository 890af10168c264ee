"""Real servers, with their own tokenizer, template engine and prompt cache, agree with the references."""

import json
import os
import secrets
import shutil

import pytest
from llama_server import free_port, running, serve
from llama_server import llama_server as llama_server
from suites import reference_rows


def test_three_formats_give_the_offline_rows(suite, llama_server):
    name, apis = llama_server.vocabulary, ("openai", "openai-responses", "anthropic")
    suite.endpoints = {api: {"url": llama_server.url, "api": api, "concurrency": 1} for api in apis}
    suite.entries = [{"endpoint": api, "model": name} for api in apis]
    assert suite.run("--measure").ret == 0
    assert [model["rows"] for model in suite.report["models"]] == [reference_rows(name)] * 3
    assert suite.report["spending"]["requests"] == 3 * 55
    cassette = json.loads((suite.root / suite.model(f"anthropic/{name}")["cassette"]).read_text())
    usages = [json.loads(each["response"]["body"]["string"])["usage"] for each in cassette["interactions"]]
    assert any(usage.get("cache_read_input_tokens") for usage in usages)


@pytest.mark.skipif(not shutil.which("litellm"), reason="the LiteLLM proxy is not on PATH")
def test_a_litellm_proxy_passes_the_rows_on(suite, tmp_path, monkeypatch):
    monkeypatch.setenv("LITELLM_MASTER_KEY", f"sk-{secrets.token_hex(32)}")
    port = free_port()
    url, settings = f"http://127.0.0.1:{port}", tmp_path / "litellm.json"
    # Otherwise LiteLLM fetches these from the internet.
    bundled = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
    offline = os.environ | {f"LITELLM_LOCAL_{name}": "True" for name in bundled} | {"HF_HUB_OFFLINE": "1"}
    command = ["litellm", "--config", settings, "--host", "127.0.0.1", "--port", str(port)]
    with serve("llama3", tmp_path) as server:
        upstream = {"model": "openai/llama3", "api_base": f"{server.url}/v1", "api_key": "none"}
        settings.write_text(json.dumps({"model_list": [{"model_name": "a", "litellm_params": upstream}]}))
        with running(command, f"{url}/health/liveliness", tmp_path / "litellm.log", offline):
            suite.endpoints["lab"] = {"url": url, "key_env": "LITELLM_MASTER_KEY"}
            assert suite.add("a", None).run("--measure").ret == 0
    assert suite.model("a")["rows"] == reference_rows("llama3")
