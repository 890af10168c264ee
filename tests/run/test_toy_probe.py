"""A new signal needs no change to the package."""

import shutil

from tokenprint.lab import LabModel

TOY_PROBE = """
from pydantic import BaseModel

from tokenprint.client.meter import Estimate
from tokenprint.client.questions import Question
from tokenprint.findings import Control
from tokenprint.probes import Assessment, Derived, Inquiry, Plan, Probe, Signal
from tokenprint.review import Comparison


class Word(BaseModel):
    word: str


class AskOnce(Inquiry):
    def batches(self):
        yield [Question("Say hello.", keeps_text=True, output_tokens=16)]


class Greeting(Probe):
    name, series, accepted_type, gating_controls = "greeting", "greeting-1", Word, ["manners"]

    def is_on(self, target):
        return True

    def plan(self, case, occasion):
        return Plan("full", Estimate(1, 3, 16), AskOnce)

    def derive(self, cassette):
        return Derived("measured", cassette.replies[0]["text"])

    def to_accept(self, run, previous):
        return Word(word=run.result)

    def compare(self, accepted, run):
        return Comparison("same") if run.result == accepted.word else Comparison("changed", "greeting")

    def assess(self, cases):
        words = {case.target.id: run.result for case in cases for run in case.track(self).runs if run.valid}
        state = "fail" if "Go away." in words.values() else "pass"
        control = Control(name="manners", requirement="No model is rude.", state=state, summary="Read each greeting.")
        return Assessment({id: Signal(f"It says {word}") for id, word in words.items()}, [control])


def pytest_tokenprint_probes():
    return [Greeting]
"""


def test_a_toy_probe_is_recorded_replayed_compared_gated_and_reported(suite):
    (suite.root / "conftest.py").write_text(TOY_PROBE)
    suite.add_controlled_trio()
    for _ in range(2):
        suite.run("--measure")
    assert (len(suite.posts), suite.gate["state"]) == (3 * 56, "failed"), "its control has no test yet"
    family = (suite.root / "controls/test_family_control.py").read_text()
    (suite.root / "controls/test_manners_control.py").write_text(family.replace("family", "manners"))

    assert (suite.run().ret, suite.posts, suite.gate["state"]) == (0, [], "open")
    assert any(path.name.endswith(".greeting.json") for path in suite.cassettes("a"))
    assert "It says Noted." in str(suite.model("a")["probes"]["greeting"])
    published = shutil.copytree(suite.root / "reports/published", suite.root / "before")
    assert any("It says Noted." in page.read_text() for page in published.rglob("models/*.html"))

    suite.serve("a", LabModel("llama3", "llama3", reply=lambda _: "Go away."))
    result = suite.run("--measure")
    assert (result.ret, suite.model("a")["change"], suite.model("b")["change"]) == (1, "greeting", "unchanged")
    assert "Go away." in result.stdout.str()

    assert suite.run("--accept-fingerprints").ret == 1
    assert (suite.model("a")["change"], suite.gate["state"]) == ("unchanged", "failed")
    assert suite.gate["controls"]["manners"] == "fail"
    assert (suite.root / "reports/published/report.json").read_bytes() == (published / "report.json").read_bytes()
