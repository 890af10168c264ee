"""Real models behind one name on llama.cpp, with one vocabulary and one template."""

import pytest
from llama_server import free_port
from smollm import DATED_TEMPLATE, serve_smollm

pytestmark = pytest.mark.real
SMALL = "SmolLM2-135M-Instruct"


def test_another_day_and_server_settings_pass_and_a_quantised_copy_fails(suite, tmp_path):
    port = free_port()
    suite.settings["publish"] = False
    # So few requests spare the slow server a full count at first, and a second enrolment at the end.
    suite.endpoints = {"local": {"url": f"http://127.0.0.1:{port}/v1", "timeout": 600, "max_requests": 54}}
    suite.add("smol", None, endpoint="local", behaviour=True)

    def measure(name, *options):
        with serve_smollm(name, tmp_path, "--chat-template", DATED_TEMPLATE, "--alias", "smol", *options, port=port):
            status = suite.run("--measure-quick").ret
        verdict = suite.model("local/smol")
        return status, verdict["change"], verdict["behaviour"]["outcome"], verdict["behaviour"]["evidence"]

    assert measure(SMALL, "--flash-attn", "off") == (0, "new", "enrolled", "log-probabilities")
    otherwise = ("--flash-attn", "on", "--parallel", "4", "--chat-template-kwargs", '{"today": "2 January 2027"}')
    assert measure(SMALL, *otherwise) == (0, "unchanged", "same", "log-probabilities")
    suite.endpoints["local"]["max_requests"] = 26
    assert measure(f"{SMALL}:Q4_0", "--parallel", "4") == (1, "behaviour", "changed", "log-probabilities")
