"""A site replays from its archive to what it shows, or says why it does not."""

import json
import sys
import zipfile
from datetime import timedelta

import pytest
from site_helpers import page_of, text_of

from tokenprint import clock
from tokenprint.lab import LabModel, faults
from tokenprint.scaffold import write_suite

pytestmark = pytest.mark.real


def after_a_swap(suite, monkeypatch):
    suite.serve("c", "tekken")
    suite.run("--measure")


def after_a_swap_within_one_vocabulary(suite, monkeypatch):
    suite.settings["behaviour"] = True
    for weights in ("large", "large", "small", "small"):
        suite.serve("a", LabModel("llama3", "llama3", weights=weights))
        suite.serve("b", LabModel("llama3", "chatml", weights="small"))
        suite.serve("c", LabModel("qwen2", weights="other"))
        suite.run("--measure-quick")
    [change] = suite.model("a")["open_changes"]
    assert (change["probe"], change["time"]) == ("behaviour", suite.model("a")["behaviour"]["points"][1]["time"])
    page = text_of((suite.root / "reports/site" / page_of("a")).read_bytes())
    assert "This model has changed It began to answer differently." in page
    assert "2 of 3 checks were above the threshold" in page


def during_an_outage(suite, monkeypatch):
    suite.serve("a", LabModel("llama3", faults=[faults.Refuses(404, "Gone.")]))
    suite.run("--measure")


def past_the_age_limit(suite, monkeypatch):
    suite.settings["max_age_days"] = 2
    later = clock.now() + timedelta(days=3)
    monkeypatch.setattr(clock, "now", lambda: later)
    suite.run()


def with_a_failing_test_of_its_own(suite, monkeypatch):
    test = "import pytest\n@pytest.mark.tokenprint_gate\ndef test_own(tokenprint_model): assert not tokenprint_model"
    (suite.root / "controls/test_own.py").write_text(test)
    suite.run()


def with_a_lost_cassette(suite, monkeypatch):
    suite.cassettes("a")[-1].unlink()
    suite.run()


def by_a_partial_run(suite, monkeypatch):
    suite.run("-k", "not divergence")


@pytest.mark.parametrize(
    ("write_the_site", "differences", "words"),
    [
        (after_a_swap, {}, None),
        (after_a_swap_within_one_vocabulary, {}, None),
        (during_an_outage, {"outage": ["lab/a"]}, "could not measure lab/a"),
        (past_the_age_limit, {"age": ["lab/a", "lab/b", "lab/c"]}, "A replay has no age limit"),
        (with_a_failing_test_of_its_own, {"own-tests": []}, "a replay does not run that test"),
        (with_a_lost_cassette, {"unreadable-files": ["lab/a"]}, "may pass what this report could not check"),
        (by_a_partial_run, {"partial-run": []}, "A replay runs them all"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_replay_differs_only_where_the_site_says_so(suite, monkeypatch, tmp_path, write_the_site, differences, words):
    write_the_site(suite.open_gate(), monkeypatch)
    shown, site = suite.report, suite.root / "reports/site"
    assert {each["cause"]: each["models"] for each in shown["replay_differences"]} == differences

    with zipfile.ZipFile(site / "evidence.zip") as archive:
        assert [name for name in archive.namelist() if name.endswith(".py")] == []
        for name in set(archive.namelist()) - {"evidence/README.txt"}:
            assert archive.read(name) == (site / name.removeprefix("evidence/")).read_bytes()
        archive.extractall(tmp_path / "reader")
    write_suite(copy := tmp_path / "reader/evidence")
    for text in (
        (site / "index.html").read_bytes(),
        (site / page_of("a")).read_bytes(),
        (copy / "README.txt").read_bytes(),
    ):
        assert words in text_of(text) if words else "will differ" not in text_of(text)

    monkeypatch.chdir(copy)
    for module in (suite.root / "controls").glob("test_*.py"):
        monkeypatch.delitem(sys.modules, module.stem, raising=False)
    suite.pytester.runpytest_inprocess("-p", "no:hypothesispytest")
    replayed = json.loads((copy / "reports/report.json").read_bytes())["models"]
    differing = [ours["id"] for ours, theirs in zip(shown["models"], replayed, strict=True) if ours != theirs]
    assert bool(differing) == bool(differences)
    # Claims and groups rest on all the models together, so a page must warn even where only another model differs.
    assert [id for id in differing if "will differ" not in text_of((site / page_of(id[4:])).read_bytes())] == []
