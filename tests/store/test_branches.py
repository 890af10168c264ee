"""A quiet night decides nothing, and two branches that both measured merge without hiding what either saw."""

import pytest
from faults.fault_helpers import failures_of, faulty, listed, record, serve_catalogue
from store.store_helpers import Repository, accepted_of, files_in, record_file

import tokenprint
from tokenprint.lab import faults


def nights(suite, count):
    for _ in range(count):
        record(suite, quick=True)


def swap_and_accept(suite, vocabulary):
    suite.serve("a", vocabulary)
    nights(suite, 1)
    assert suite.run("--accept-fingerprints").ret == 0


@pytest.fixture
def repository(suite):
    """The branches `main` and `other`, which share three runs of one model."""
    record(suite.add("a"))
    nights(suite, 2)
    repository = Repository(suite.root)
    repository.fork()
    return repository


def test_a_quiet_night_changes_nothing_in_fingerprints(suite):
    serve_catalogue(suite, listed("named"), listed("listed"))
    record(suite.add("named", expect="llama3"))
    before, first_cassettes = files_in(suite.root, "fingerprints", "cassettes/_listings"), suite.cassettes("named")
    assert suite.run("--measure").ret == suite.run("--measure-quick").ret == 0
    nights(suite, 2)
    suite.serve("listed", faulty(faults.Failing(404)))
    nights(suite, 1)
    assert files_in(suite.root, "fingerprints", "cassettes/_listings") == before
    assert len(first_cassettes) < len(suite.cassettes("named")) < 6
    assert accepted_of(suite, "named")["tokenizer"] == "llama3"


@pytest.mark.parametrize(("on_main", "on_other"), [(1, 1), (4, 3)], ids=["one night", "all pruned"])
def test_branches_that_both_measured_merge_and_replay(suite, repository, on_main, on_other):
    shared = set(suite.cassettes("a"))
    nights(suite, on_main)
    repository.switch("other")
    nights(suite, on_other)
    assert repository.merge("main") == []
    assert shared - set(suite.cassettes("a"))
    assert (suite.run().ret, suite.model("a")["change"]) == (0, "unchanged")
    assert record(suite, quick=True)["a"].check == "quick"
    assert len(suite.cassettes("a")) == 3


def test_branches_merge_when_a_catalogue_has_moved_on_both(suite):
    serve_catalogue(suite, listed("a"), listed("b"))
    record(suite)
    repository = Repository(suite.root)
    repository.fork()
    for branch, prices in (("other", "12"), ("main", "34")):
        repository.switch(branch)
        for price in prices:
            serve_catalogue(suite, listed("a", pricing={"prompt": f"{price}e-9", "completion": "0"}), listed("new"))
            nights(suite, 1)
    assert repository.merge("other") == []
    assert suite.run().ret == 0
    statuses = {model["model"]: model["status"] for model in suite.report["models"]}
    assert statuses == {"a": "measured", "new": "measured", "b": "excluded"}
    assert {(item["kind"], item["model"]) for item in suite.report["news"]} == {("appeared", "new"), ("vanished", "b")}


@pytest.mark.parametrize("order", [("qwen2", "llama3"), ("llama3", "qwen2")], ids=["seen first", "seen last"])
def test_a_swap_that_one_branch_saw_fails_the_merge(suite, repository, order):
    for branch, vocabulary in zip(("other", "main"), order, strict=True):
        repository.switch(branch)
        suite.serve("a", vocabulary)
        nights(suite, 3)
    assert repository.merge("other") == []
    status, failures = failures_of(suite)
    assert (status, "lab/a changed: tokenizer" in failures) == (1, True)


def test_branches_that_accepted_the_same_swap_merge(suite, repository):
    swap_and_accept(suite, "qwen2")
    repository.switch("other")
    swap_and_accept(suite, "qwen2")
    assert (repository.merge("main"), suite.run().ret) == ([], 0)


def test_what_a_branch_measured_before_an_accepted_swap_raises_no_alarm(suite, repository):
    nights(suite, 3)
    repository.switch("other")
    swap_and_accept(suite, "qwen2")
    assert (repository.merge("main"), suite.run().ret) == ([], 0)
    assert tokenprint.replay(suite.root / "reports/site").models[0].problems == {}
    before = files_in(suite.root, "fingerprints")
    assert [record(suite, quick=True)["a"].problems for _ in range(3)] == [{}] * 3
    assert files_in(suite.root, "fingerprints") == before


def test_a_change_back_after_an_accepted_swap_stands_though_its_own_branch_passed(suite, repository):
    swap_and_accept(suite, "qwen2")
    repository.switch("other")
    suite.serve("a", "llama3")
    assert record(suite, quick=True)["a"].problems == {}
    assert repository.merge("main") == []
    suite.serve("a", "qwen2")
    assert suite.run("--measure-quick").ret == 1


def test_accepting_one_swap_does_not_excuse_another_that_only_the_other_branch_saw(suite, repository):
    swap_and_accept(suite, "qwen2")
    repository.fork()
    suite.serve("a", "llama3")
    nights(suite, 1)
    repository.switch("other")
    swap_and_accept(suite, "tekken")
    assert repository.merge("main") == []
    status, failures = failures_of(suite)
    assert (status, "llama3" in failures) == (1, True)


def test_branches_that_accepted_different_swaps_conflict_and_accepting_shows_the_difference(suite, repository):
    swap_and_accept(suite, "qwen2")
    repository.switch("other")
    swap_and_accept(suite, "tekken")
    assert repository.merge("main") == [record_file(suite, "a").relative_to(suite.root).as_posix()]
    status, failures = failures_of(suite)
    assert (status, "--accept-fingerprints" in failures) == (1, True)
    status, failures = failures_of(suite, "--accept-fingerprints")
    assert (status, "tekken" in failures, accepted_of(suite, "a")["tokenizer"]) == (1, True, "qwen2")
