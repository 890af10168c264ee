"""An independent tokenizer and template engine agree with the offline references."""

import httpx
from llama_server import llama_server as llama_server

from tokenprint.method import anchor, get_method
from tokenprint.references import find_reference

METHOD = get_method("anchored")


def test_every_anchored_row_equals_the_offline_one(llama_server):
    with httpx.Client(base_url=llama_server.url, timeout=60, trust_env=False) as client:

        def count(text):
            body = {"messages": [{"role": "user", "content": text}], "max_tokens": 1}
            reply = client.post("/v1/chat/completions", json=body).raise_for_status()
            return reply.json()["usage"]["prompt_tokens"]

        rows = METHOD.offline_rows(count)
        all_in_one = count(anchor([probe.text for probe in METHOD.probes])) - count(METHOD.baseline)

    reference = find_reference(llama_server.vocabulary, METHOD)
    assert dict(zip(METHOD.ids, rows, strict=True)) == dict(zip(METHOD.ids, reference.rows, strict=True))
    assert all_in_one == sum(rows) + len(rows) - 1
