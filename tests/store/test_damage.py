"""Lost and damaged files never pass, and what a newer release wrote is left alone."""

import json
import shutil

import pytest
from faults.fault_helpers import cli, failures_of, faulty, listed, record, serve_catalogue
from store.store_helpers import accepted_of, edit_json, files_in, record_file

import tokenprint
from tokenprint.lab import LabModel, faults

NEWER = "written by a newer tokenprint"


def add_conflict_markers(suite):
    path = record_file(suite, "a")
    path.write_text(f"<<<<<<< HEAD\n{path.read_text()}=======\n>>>>>>> other\n")


def rename_endpoint_by_hand(suite):
    suite.endpoints = {"work": suite.endpoints["lab"]}
    suite.entries[0]["endpoint"] = "work"


def write_newer_cassette(suite):
    edit_json(suite.cassettes("a")[-1], lambda cassette: cassette["metadata"].update(format=99))


def write_newer_record(suite):
    edit_json(record_file(suite, "a"), lambda stored: stored.update(format=99, accepted=["another shape"]))


def codes_in_replay(suite):
    return tokenprint.replay(suite.root).models[0].codes


def test_losing_any_one_cassette_is_noticed(suite):
    suite.add("a")
    for _ in range(4):
        record(suite, quick=True)
    assert len(suite.cassettes("a")) == 3
    for path in suite.cassettes("a"):
        content = path.read_bytes()
        path.unlink()
        assert path.name in tokenprint.replay(suite.root).models[0].problems["measurable"]
        path.write_bytes(content)
    shutil.rmtree(suite.root / "cassettes")
    assert (suite.run().ret, codes_in_replay(suite)) == (1, ["no-cassette"])


def test_a_lost_cassette_counts_until_the_model_answers_again(suite):
    record(suite.add("a"))
    suite.cassettes("a")[0].unlink()
    suite.serve("a", faulty(faults.Failing(404)))
    record(suite)
    assert "damaged-cassette" in codes_in_replay(suite)
    suite.serve("a", "llama3")
    assert record(suite, quick=True)["a"].check == "full"
    assert "damaged-cassette" not in codes_in_replay(suite)


@pytest.mark.parametrize("found", ["while the record was damaged", "by the accepting run"])
def test_mending_a_record_accepts_no_swap_that_no_failure_has_shown(suite, found):
    record(suite.add("a"))
    add_conflict_markers(suite)
    suite.serve("a", "qwen2")
    measuring = ["--measure"] if found == "by the accepting run" else []
    if not measuring:
        assert "damaged" in record(suite)["a"].problems["measurable"]
    status, failures = failures_of(suite, *measuring, "--accept-fingerprints")
    assert (status, "qwen2" in failures, accepted_of(suite, "a")["tokenizer"]) == (1, True, "llama3")
    assert (suite.run("--accept-fingerprints").ret, accepted_of(suite, "a")["tokenizer"]) == (0, "qwen2")


@pytest.mark.parametrize(
    ("damage", "words"), [(add_conflict_markers, "changed: tokenizer"), (write_newer_record, NEWER)]
)
def test_renaming_by_hand_does_not_make_a_model_with_an_unreadable_record_new(suite, damage, words):
    record(suite.add("a"))
    damage(suite)
    suite.serve("a", "qwen2")
    rename_endpoint_by_hand(suite)
    status, failures = failures_of(suite, "--measure")
    assert (status, words in failures, suite.report["orphans"]) == (1, True, ["lab/a"])


def test_unknown_fields_outlive_an_acceptance(suite):
    def add_fields(stored):
        stored["owner"] = "platform"
        stored["accepted"]["anchored-1"]["comment"] = "by contract"
        stored["accepted"]["future-1"] = {"signal": [1, 2]}

    record(suite.add("a"))
    edit_json(record_file(suite, "a"), add_fields)
    suite.serve("a", "qwen2")
    record(suite)
    assert suite.run("--accept-fingerprints").ret == 0
    assert json.loads(record_file(suite, "a").read_bytes())["owner"] == "platform"
    assert [accepted_of(suite, "a")[field] for field in ("tokenizer", "comment")] == ["qwen2", "by contract"]
    assert accepted_of(suite, "a", "future-1") == {"signal": [1, 2]}


@pytest.mark.parametrize("write_newer", [write_newer_cassette, write_newer_record])
def test_a_model_with_a_newer_file_fails_and_nothing_of_it_is_touched(suite, write_newer):
    record(suite.add("a"))
    write_newer(suite)
    before = files_in(suite.root, "cassettes", "fingerprints")
    status, failures = failures_of(suite, "--measure", "--accept-fingerprints")
    assert (status, NEWER in failures, "damaged" in failures, suite.posts) == (1, True, False, [])
    for old, new in (("lab", "work"), ("lab/a", "lab/b")):
        result = cli("rename", old, new, "--suite", suite.root)
        assert (result.exit_code, NEWER in result.output) == (2, True)
    assert files_in(suite.root, "cassettes", "fingerprints") == before


def test_a_newer_listing_is_left_alone(suite):
    serve_catalogue(suite, listed("a"))
    record(suite)
    [listing] = suite.root.glob("cassettes/_listings/*/*.json")
    edit_json(listing, lambda cassette: cassette["metadata"].update(format=99))
    before = files_in(suite.root, "cassettes", "fingerprints")
    serve_catalogue(suite, listed("b"))
    result = suite.run("--measure")
    assert (result.ret != 0, NEWER in result.stderr.str()) == (True, True)
    assert files_in(suite.root, "cassettes", "fingerprints") == before


def test_cassettes_of_an_unknown_probe_are_noted_and_never_pruned(suite):
    record(suite.add("a"))
    [first] = suite.cassettes("a")
    foreign = shutil.copy(first, first.with_suffix(".future.json"))
    edit_json(foreign, lambda cassette: cassette["metadata"].update(method="future-1"))
    for _ in range(3):
        model = record(suite, quick=True)["a"]
    assert (model.problems, "unknown-probe" in model.codes, foreign.exists()) == ({}, True, True)


def test_measuring_under_the_other_method_keeps_the_first_methods_evidence(suite):
    record(suite.add("a"))
    [first], accepted = suite.cassettes("a"), accepted_of(suite, "a")
    suite.settings["method"] = "bare"
    assert [record(suite)["a"].problems for _ in range(3)] == [{}] * 3
    assert (accepted_of(suite, "a"), accepted_of(suite, "a", "bare-1")["tokenizer"]) == (accepted, "llama3")
    del suite.settings["method"]
    suite.write()
    assert tokenprint.replay(suite.root).models[0].cassette.endswith(first.name)
    first.unlink()
    assert "damaged-cassette" in codes_in_replay(suite)


def test_essays_leave_no_growing_history(suite):
    suite.settings["writing"] = {"attributor": "absent"}
    suite.add("a", None, essays=1)
    for night in range(3):
        suite.serve("a", LabModel("llama3", reply=lambda _, night=night: f"Essay {night}"))
        record(suite)
    essays = [json.loads(path.read_bytes()) for path in suite.cassettes("a") if ".essays" in path.name]
    assert [each.get("history") for each in essays] == [None, None]
