"""A pass means that every named model was checked and found fine."""

import html
import re

import pytest
from fault_helpers import by_name, failures_of, faulty, listed, move_clock, notes, record, serve_catalogue

from tokenprint.lab import faults


def words(text):
    """Reduce a page, Markdown or terminal text to its words, so that one sentence can be found in each."""
    return " ".join(re.findall(r"[^\W_]+", html.unescape(re.sub(r"</?\w[^>]*>", " ", text))))


def test_rerunning_only_the_last_failures_still_fails_on_a_swap(suite):
    record(suite.add("a"))
    suite.serve("a", faulty(faults.Failing(404)))
    assert suite.run("--measure").ret == 1
    suite.serve("a", "qwen2")
    status, failures = failures_of(suite, "--measure-quick", "--lf")
    assert status == 1
    assert "lab/a" in failures
    assert re.search("tokenizer|qwen2", failures)


def test_no_selection_of_tests_passes_while_a_swap_is_unaccepted(suite):
    record(suite.add("a").add("b"))
    suite.serve("a", "qwen2")
    record(suite)
    for selection in ("controls/test_corruption_control.py", "--tokenprint-model=lab/b"):
        status, failures = failures_of(suite, selection)
        assert (status, "lab/a" in failures) == (1, True), selection


def test_models_that_contradict_their_family_fail_and_are_not_accepted(suite):
    suite.add("a", "qwen2", family="llama3").add("b", "qwen2", family="llama3")
    status, failures = failures_of(suite, "--measure")
    assert (status, "lab/a" in failures, "lab/b" in failures) == (1, True, True)
    assert suite.gate["controls"]["family"] != "pass"
    assert not (suite.root / "fingerprints").exists()
    suite.serve("a", "llama3")
    assert record(suite, "lab/a")["a"].problems == {}


@pytest.mark.parametrize("cause", ["outage", "budget"])
def test_the_gate_waits_while_a_named_models_latest_attempt_failed(suite, cause):
    suite.endpoints["lab"]["price"] = {"input": 1, "output": 1}
    record(suite.add_controlled_trio())
    record(suite, quick=True)
    healthy = suite.lab.models["c"]
    if cause == "outage":
        suite.serve("c", faulty(faults.Failing(404)))
    record(suite, "lab/c", budget=0 if cause == "budget" else None)

    result = suite.run()
    assert (result.ret, suite.gate["state"]) == (0, "pending")
    reason = next(reason for reason in suite.gate["reasons"] if "lab/c" in reason)
    pages = [(suite.root / "reports" / name).read_text() for name in ("report.md", "site/index.html")]
    assert [words(reason) in words(output) for output in (result.stdout.str(), *pages)] == [True] * 3
    assert not (suite.root / "reports/published").exists()
    status, failures = failures_of(suite, "--require-gate")
    assert (status, "lab/c" in failures) == (1, True)

    suite.serve("c", healthy)
    assert suite.run("--measure-quick", "--require-gate").ret == 0


@pytest.mark.parametrize("ahead", [{"hours": 8}, {"days": 365}], ids=["hours", "a year"])
def test_a_run_dated_in_the_future_hides_no_later_run(suite, monkeypatch, ahead):
    move_clock(monkeypatch, **ahead)
    record(suite.add("a"))
    move_clock(monkeypatch)
    suite.serve("a", "qwen2")
    record(suite)
    assert suite.run().ret == 1
    assert (suite.model("a")["change"], suite.model("a")["tokenizer"]) == ("tokenizer", "qwen2")
    assert "future" in notes(suite, "a")


def test_a_run_dated_in_the_future_is_not_fresh_for_ever(suite, monkeypatch):
    suite.settings["max_age_days"] = 7
    move_clock(monkeypatch, days=365)
    record(suite.add("a"))
    move_clock(monkeypatch, days=30)
    assert suite.run().ret == 1
    assert record(suite, quick=True)["a"].check == "full"


def test_a_catalogue_swap_fails_the_run_that_finds_it_and_stays_in_the_history(suite):
    serve_catalogue(suite, listed("a"))
    record(suite)
    suite.serve("a", "qwen2")
    status, failures = failures_of(suite, "--measure-quick")
    assert (status, "lab/a" in failures) == (1, True)
    assert suite.run("--measure-quick").ret == 0
    for _ in range(3):
        model = record(suite)["a"]
    assert model.change == "unchanged"
    [change] = model.changes
    assert (change.cause, "llama3" in change.before, "qwen2" in change.after) == ("tokenizer", True, True)


@pytest.mark.parametrize("lost", ["other", "acme@2024"])
def test_a_strict_catalogue_that_loses_a_model_fails_a_test_until_that_is_accepted(suite, lost):
    serve_catalogue(suite, listed("acme"), listed(lost), strict=True)
    record(suite)
    suite.lab.catalogue.pop()
    status, failures = failures_of(suite, "--measure-quick")
    assert (status, lost in failures) == (1, True)
    suite.run("--accept-fingerprints")
    assert suite.run("--measure-quick").ret == 0


def test_each_model_on_a_deployment_url_gets_its_own_deployment(suite):
    suite.endpoints["lab"]["url"] = f"{suite.lab.url}/openai/deployments/first"
    assert suite.add("first").add("second", "qwen2").add("absent", None).run("--measure").ret == 1
    assert by_name(suite, "tokenizer") == {"first": "llama3", "second": "qwen2", "absent": None}


@pytest.mark.parametrize(
    ("name", "selection", "state"),
    [('"other"', [], "failed"), ('name="other"', [], "failed"), ('"other"', ["-k", "not other"], "pending")],
    ids=["failing", "named by keyword", "left out"],
)
def test_a_control_of_the_users_own_holds_the_gate(suite, name, selection, state):
    record(suite.add_controlled_trio())
    record(suite, quick=True)
    control = f"import pytest\n\n@pytest.mark.tokenprint_control({name})\ndef test_other():\n    assert False\n"
    (suite.root / "controls/test_other.py").write_text(control)
    assert (suite.run("--require-gate", *selection).ret, suite.gate["state"]) == (1, state)
    assert [control for control, outcome in suite.gate["controls"].items() if outcome != "pass"] == ["other"]
    assert not (suite.root / "reports/published").exists()
