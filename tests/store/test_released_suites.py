"""Suites that a release stored open whole. Replay leaves them as they are, and measuring or accepting migrates them."""

import json
import shutil
from pathlib import Path

import pytest
from faults.fault_helpers import cli, faulty
from store.store_helpers import Repository, accepted_of, files_in, record_file

import tokenprint
from tokenprint.lab import LabModel, faults

RELEASED = Path(__file__).parents[1] / "released"
FAILING = {
    "0.1.0": set(),
    "0.1.0-changes": {"pending", "reverted"},
    "0.2.0": {"pending", "reverted"},
    "0.2.0-behaviour": {"logprobs"},
}
SERVED = {"essayist": "llama3", "accepted": "qwen2", "pending": "qwen2", "reverted": "llama3"}
with_changes = pytest.mark.parametrize("release", ["0.1.0-changes", "0.2.0"])


@pytest.fixture
def opened(suite, release, monkeypatch):
    """The stored suite, with its own models.toml and with the lab serving what it served then."""
    shutil.copytree(RELEASED / release, suite.root, dirs_exist_ok=True)
    monkeypatch.setattr(suite, "write", lambda: None)
    monkeypatch.setenv("LAB_URL", f"{suite.lab.url}/v1")
    for name, vocabulary in SERVED.items():
        suite.serve(name, LabModel(vocabulary, reply=lambda prompt: f"On {prompt[:60]}"))
    return suite


def failing(models):
    return {model["model"] for model in models if model["strict"] and model["problems"]}


def replayed(suite):
    return {model["model"]: model for model in tokenprint.replay(suite.root).model_dump(mode="json")["models"]}


def format_of(suite, name):
    return json.loads(record_file(suite, name).read_bytes())["format"]


def runs_of(model):
    return sum(line["runs"] for line in model["history"])


@pytest.mark.parametrize("release", sorted(path.name for path in RELEASED.glob("*/")))
def test_replay_gives_the_releases_verdicts_and_writes_nothing(opened, release):
    before = files_in(opened.root, "cassettes", "fingerprints")
    assert opened.run().ret == 1  # Each holds an unaccepted change, or too many models that cannot be measured.
    recorded = json.loads((RELEASED / release / "verdicts.json").read_bytes())
    assert [{field: model[field] for field in recorded[0]} for model in opened.report["models"]] == recorded
    assert failing(opened.report["models"]) == FAILING[release]
    assert files_in(opened.root, "cassettes", "fingerprints") == before


def test_each_kind_of_enrolment_still_knows_its_model():
    models = tokenprint.replay(RELEASED / "0.2.0-behaviour").models
    assert [(model.behaviour.evidence, model.behaviour.outcome) for model in models] == [
        ("log-probabilities", "changed"),
        ("greedy text", "same"),
        ("sampled answers", "same"),
    ]


@with_changes
def test_measuring_keeps_every_decision_and_every_unaccepted_change(opened):
    before = replayed(opened)
    assert opened.run("--measure-quick").ret == 1
    after = replayed(opened)
    assert failing(opened.report["models"]) == failing(after.values()) == {"pending", "reverted"}
    assert {format_of(opened, name) for name in SERVED} == {2}
    assert [accepted_of(opened, name)["hash"] for name in SERVED] == [
        before[name]["history"][line]["fingerprint"] for name, line in zip(SERVED, (0, -1, 0, 0), strict=True)
    ]
    assert {runs_of(after[name]) - runs_of(before[name]) for name in SERVED} == {1}
    assert [after[name]["changes"] for name in SERVED] == [before[name]["changes"] for name in SERVED]
    assert before["essayist"]["writing"]["essays"] == after["essayist"]["writing"]["essays"] == 2

    opened.cassettes("accepted")[0].unlink()
    assert "damaged-cassette" in replayed(opened)["accepted"]["codes"]


@with_changes
def test_accepting_settles_the_changes_and_keeps_the_history(opened):
    before = replayed(opened)
    assert opened.run("--accept-fingerprints").ret == 0
    after = replayed(opened)
    assert failing(after.values()) == set()
    assert [after[name]["history"] for name in SERVED] == [before[name]["history"] for name in SERVED]
    assert (format_of(opened, "pending"), accepted_of(opened, "pending")["tokenizer"]) == (2, "qwen2")
    assert accepted_of(opened, "reverted")["hash"] == before["reverted"]["history"][0]["fingerprint"]


@with_changes
def test_new_essays_take_the_place_of_the_stored_ones(opened):
    stored = replayed(opened)["essayist"]["writing"]["cassettes"]
    tokenprint.measure(opened.root, "lab/essayist")
    writing = replayed(opened)["essayist"]["writing"]
    assert (writing["essays"], set(writing["cassettes"]) & set(stored)) == (2, set())


@with_changes
def test_renaming_carries_the_whole_suite_over(opened):
    before = replayed(opened)
    assert cli("rename", "lab", "work", "--suite", opened.root).exit_code == 0
    after = replayed(opened)
    assert [(each["endpoint"], each["change"], each["history"]) for each in after.values()] == [
        ("work", each["change"], each["history"]) for each in before.values()
    ]
    assert (failing(after.values()), after["essayist"]["writing"]["essays"]) == ({"pending", "reverted"}, 2)


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_catalogue_and_a_pin_survive_the_migration(opened):
    before = replayed(opened)
    opened.lab.models = {"steady": LabModel("llama3", provider="North"), "steps": LabModel("qwen2", provider="Lab")}
    tokenprint.measure(opened.root, "lab/steady", quick=True)
    steady = replayed(opened)["steady"]
    assert (format_of(opened, "steady"), accepted_of(opened, "steady")["provider"]) == (2, "North")
    assert (steady["problems"], steady["expect"]) == ({}, before["steady"]["expect"])
    assert [line["runs"] for line in steady["history"]] == [6]
    assert "north" in str(opened.posts[0].body)


@pytest.mark.parametrize("release", ["0.1.0-changes"])
def test_a_cassette_that_was_lost_before_the_migration_is_still_missed_after_it(opened):
    opened.cassettes("pending")[-1].unlink()
    opened.serve("pending", faulty(faults.Failing(404)))
    tokenprint.measure(opened.root, "lab/pending")
    assert (format_of(opened, "pending"), "damaged-cassette" in replayed(opened)["pending"]["codes"]) == (2, True)


@pytest.mark.parametrize("release", ["0.1.0-changes"])
def test_branches_that_each_migrated_merge_and_replay(opened):
    repository = Repository(opened.root)
    repository.fork()
    for branch, nights in (("other", 1), ("main", 3)):
        repository.switch(branch)
        for _ in range(nights):
            tokenprint.measure(opened.root, "lab/essayist", quick=True)
    assert repository.merge("other") == []
    assert replayed(opened)["essayist"]["problems"] == {}
