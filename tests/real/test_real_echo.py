"""A real model behind a relay that lies about its counts. Set TOKENPRINT_SMOLLM=360M for the larger model."""

import os

import httpx
import pytest
from smollm import serve_smollm

import tokenprint
from tokenprint.lab import LabModel, faults

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    name = f"SmolLM2-{os.environ.get('TOKENPRINT_SMOLLM', '135M')}-Instruct"
    with serve_smollm(name, tmp_path_factory.mktemp("smollm")) as served:
        yield served


@pytest.fixture(autouse=True)
def _fixed_seed(monkeypatch):
    """A model this small sometimes slips too often to be named, so the lists are the same in every run."""
    monkeypatch.setattr("tokenprint.probes.echo.probe.secrets.randbits", lambda bits: 0)


class Relays(faults.Fault):
    """Gives llama.cpp's text in place of the lab's. The counts remain the lab's."""

    def __init__(self, url):
        vars(self).update(share=1.0, after=0, until=None, url=url, bodies=[])

    def admit(self, request):
        self.bodies.append(request.body)

    def annotate(self, answer):
        reply = httpx.post(f"{self.url}/v1/chat/completions", json=self.bodies[-1], timeout=120, trust_env=False)
        choice = reply.json()["choices"][0]
        answer.text, answer.reached_cap = choice["message"]["content"], choice["finish_reason"] == "length"


@pytest.mark.parametrize(
    ("counts", "outcome"), [(faults.GatewayEstimate("o200k"), "disagrees"), (faults.MissingCount(), "undecided")]
)
def test_it_is_exposed_behind_a_relay(url, lab, counts, outcome):
    lab.models["gpt-4o"] = LabModel("o200k", faults=[counts, Relays(url)])
    verdict = tokenprint.identify("gpt-4o", url=lab.url, concurrency=1)
    assert (verdict.echo.tokenizer, verdict.echo.outcome) == ("smollm2", outcome), verdict.echo.detail
    assert verdict.sold_as.outcome == "contradicts"


def test_served_honestly_the_echo_agrees(url):
    verdict = tokenprint.identify("smollm2", url=url, echo=True, concurrency=1)
    assert (verdict.tokenizer, verdict.echo.outcome) == ("smollm2", "agrees"), verdict.echo.detail
