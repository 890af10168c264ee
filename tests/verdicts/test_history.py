"""When a change was first seen, and what the report keeps of it."""

from datetime import UTC, datetime, timedelta

import tokenprint
from tokenprint import clock
from tokenprint.findings import when
from tokenprint.lab import LabModel, faults

FIRST_NIGHT = datetime(2026, 5, 1, tzinfo=UTC)


def night(number):
    return FIRST_NIGHT + timedelta(days=number)


def nights(suite, monkeypatch, *served):
    """The model's verdict after one run on each of these."""
    suite.add("a").write()
    for number, each in enumerate(served):
        monkeypatch.setattr(clock, "now", lambda number=number: night(number))
        suite.serve("a", each)
        [verdict] = tokenprint.measure(suite.root, quick=True).models
    return verdict


def test_a_change_keeps_its_first_date_through_later_runs_and_an_outage(suite, monkeypatch):
    down = LabModel("qwen2", faults=[faults.Refuses(404, "Gone.")])
    verdict = nights(suite, monkeypatch, "llama3", "llama3", "qwen2", down, "qwen2", "qwen2", "qwen2")
    [change] = verdict.open_changes
    assert (change.last_unchanged, change.time, change.vocabularies) == (night(1), night(2), ("llama3", "qwen2"))
    assert f"It was first seen at {when(night(2))}." in verdict.problems["accepted"]
    assert [((each.result or "").partition(";")[0], each.first, each.runs) for each in verdict.timeline] == [
        ("counts as llama3", night(0), 2),
        ("counts as qwen2", night(2), 1),
        ("", night(3), 1),
        ("counts as qwen2", night(4), 3),
    ]


def test_a_second_swap_is_dated_by_itself_and_compared_with_what_was_accepted(suite, monkeypatch):
    verdict = nights(suite, monkeypatch, "llama3", "qwen2", "tekken", "tekken")
    [change] = verdict.open_changes
    assert (change.time, change.vocabularies) == (night(2), ("llama3", "tekken"))
    assert [each.vocabularies for each in verdict.changes] == [("llama3", "qwen2"), ("qwen2", "tekken")]


def test_another_name_is_told_with_the_name_before_it(suite, monkeypatch):
    verdict = nights(suite, monkeypatch, *(LabModel("llama3", reports_as=name) for name in ("big-70b", "small-8b")))
    [change] = verdict.open_changes
    assert (change.cause, change.rows) == ("model", {})
    assert (change.before.endswith("named big-70b"), change.after.endswith("named small-8b")) == (True, True)
