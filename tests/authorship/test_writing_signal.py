"""Writing as a third signal in a suite: it can lower confidence, and nothing more."""

import json
import zlib

import pytest
from test_attributor import corpus, essay

from tokenprint.authorship.attributor import DESCRIPTION_FILE, train
from tokenprint.lab import LabModel


@pytest.fixture(scope="module")
def attributor():
    return train(corpus())


@pytest.fixture
def suite(suite, attributor):
    attributor.save(suite.root / "attributor")
    suite.settings["writing"] = {"attributor": "attributor"}
    return suite


def writer(author):
    return LabModel("llama3", reply=lambda prompt: essay(author, zlib.crc32(prompt.encode())))


@pytest.mark.parametrize(
    ("author", "written", "confidence"),
    [("lister", "lister", "high"), ("talker", "talker", "moderate"), ("stranger", None, "high")],
)
def test_only_a_confident_contradiction_moves_confidence(suite, author, written, confidence):
    suite.add("a", writer(author), family="Lister", essays=6).run("--measure")
    assert (suite.run().ret, suite.lab.requests) == (0, [])
    model = suite.model("a")
    assert (model["writing"]["family"], model["confidence"]) == (written, confidence)
    assert ("writing is attributed to talker" in model["reason"]) == (author == "talker")
    [page] = (suite.root / "reports/site/models").glob("*.html")
    assert "6 of 6 texts pooled" in page.read_text()


def test_the_signal_is_withheld_when_its_control_fails(suite):
    path = suite.root / "attributor" / DESCRIPTION_FILE
    description = json.loads(path.read_text())
    description["held_out"]["accuracy"] = 0.5
    path.write_text(json.dumps(description))
    assert suite.add("a", writer("talker"), family="Lister", essays=6).run("--measure").ret == 0
    assert (suite.model("a")["writing"]["family"], suite.model("a")["confidence"]) == (None, "high")
    assert {control["name"]: control["state"] for control in suite.report["controls"]}["writing"] == "fail"
