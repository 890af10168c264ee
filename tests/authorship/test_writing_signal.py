"""Writing as a third signal in a suite: it can lower confidence, and nothing more."""

import json
import shutil
import zlib
from pathlib import Path

import pytest
from test_attributor import corpus, essay

from tokenprint.authorship.attributor import DESCRIPTION_FILE, train
from tokenprint.authorship.corpus import Text
from tokenprint.lab import LabModel
from tokenprint.probes.essays.prompts import essay_prompts


@pytest.fixture(scope="module")
def attributor():
    """Trained on the suite's own prompts, as on a corpus from `generate`."""
    return train(
        Text(f"{author}/{place}", written(author, each.prompt), author, topic_id=each.topic_id, prompt=each.prompt)
        for author in ("header", "lister", "talker")
        for place, each in enumerate(essay_prompts(48))
    )


@pytest.fixture
def suite(suite, attributor):
    attributor.save(suite.root / "attributor")
    suite.settings["writing"] = {"attributor": "attributor"}
    return suite


def written(author, prompt, draw=""):
    return essay(author, zlib.crc32(prompt.encode()), draw)


def writer(author):
    return LabModel("llama3", reply=lambda prompt: written(author, prompt, "again"))


@pytest.mark.parametrize(
    ("author", "verdict", "confidence"),
    [("lister", "lister", "high"), ("talker", "talker", "moderate"), ("mimic", None, "high")],
)
def test_only_a_confident_contradiction_moves_confidence(suite, author, verdict, confidence):
    suite.add("a", writer(author), family="Talker" if author == "mimic" else "Lister", essays=10).run("--measure")
    assert (suite.run().ret, suite.lab.requests) == (0, [])
    model = suite.model("a")
    assert (model["writing"]["family"], model["confidence"]) == (verdict, confidence)
    assert ("writing is attributed to talker" in model["reason"]) == (author == "talker")
    [page] = (suite.root / "reports/site/models").glob("*.html")
    assert "pool of 10, paired by prompt" in page.read_text()


def test_the_signal_is_withheld_when_its_control_fails(suite):
    path = suite.root / "attributor" / DESCRIPTION_FILE
    description = json.loads(path.read_text())
    description["held_out"]["accuracy"] = 0.5
    path.write_text(json.dumps(description))
    assert suite.add("a", writer("talker"), family="Lister", essays=6).run("--measure").ret == 0
    assert (suite.model("a")["writing"]["family"], suite.model("a")["confidence"]) == (None, "high")
    assert {control["name"]: control["state"] for control in suite.report["controls"]}["writing"] == "fail"


@pytest.mark.parametrize("cause", ["train it again", "train on 3 families"])
def test_an_attributor_that_cannot_verify_counts_against_nobody_and_says_why(suite, cause):
    if cause == "train it again":
        shutil.copytree(Path(__file__).parent / "released/0.1.0", suite.root / "attributor", dirs_exist_ok=True)
    else:
        train(corpus(["lister", "talker"], 6)).save(suite.root / "attributor")
    result = suite.add("a", writer("talker"), family="Lister", essays=10).run("--measure")
    assert (result.ret, suite.model("a")["writing"]["family"], suite.model("a")["confidence"]) == (0, None, "high")
    assert {control["name"]: control["state"] for control in suite.report["controls"]}["writing"] == "pending"
    assert cause in suite.model("a")["writing"]["reason"]
