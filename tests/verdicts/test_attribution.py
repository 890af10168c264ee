"""Groups, claims and confidence."""

import os
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from relatives import without_its_last

from tokenprint.config.schema import Config, Endpoint
from tokenprint.lab import LabModel
from tokenprint.method import get_method
from tokenprint.probes.counts.naming import grouping
from tokenprint.probes.counts.proof.measurement import Measurement
from tokenprint.references import bundled_library
from tokenprint.review import Case, Run, Track
from tokenprint.roster import Roster, Target
from tokenprint.run.live import LiveRun
from tokenprint.run.probes import Probes
from tokenprint.store import Folder
from tokenprint.store.cassettes import RunMetadata
from tokenprint.store.records import Record
from tokenprint.suite import Suite
from tokenprint.verdicts.assess import Evidence, assess

METHOD = get_method()
LLAMA, QWEN = (bundled_library(METHOD).find(name).rows for name in ("llama3", "qwen2"))
CLAIMS, CONFIDENCES = ["observed", "lineage", "family"], ["low", "moderate", "high", "very-high"]


def shifted(rows, *moved, by=1):
    return tuple(cost + by * (row in moved) for row, cost in enumerate(rows))


def without(rows, *lost):
    return tuple(None if row in lost else cost for row, cost in enumerate(rows))


CLOSED = shifted(LLAMA, *range(10, 35))
SIBLING = shifted(CLOSED, 20)


def verdicts(*models):
    """Assess (name, rows, settings of its target) without any endpoint."""
    suite = Suite(Folder(Path(os.devnull)), Config(endpoints={"e": Endpoint()}), in_ci=False)
    probes, cases = Probes(suite), {}
    metadata = RunMetadata(method="", model="", local=True, time=datetime.now(UTC))
    for name, rows, settings in models:
        run = Run("", "", metadata, "measured", found=Measurement("measured", rows=rows, overheads=(3,)))
        tracks = {probes.counts.series: Track(probes.counts, runs=(run,))}
        cases[name] = Case(Target(name, "e", name.partition("@")[0], **settings), Record(model=name), tracks)
    return {model.id: model for model in assess(Evidence(suite, probes, Roster(), cases), LiveRun()).report.models}


def group_vectors(method, seniority):
    return grouping.group_vectors(bundled_library(method), seniority)


ACME, WIDE, NARROW = ({"family": "Acme"}, {"contract": {"context_length": 9}}, {"contract": {"context_length": 1}})


@pytest.mark.parametrize(
    ("models", "claim", "family", "confidence"),
    [
        ([("x", CLOSED, {})], "observed", None, "low"),
        ([("x", CLOSED, ACME)], "observed", None, "low"),
        ([("x", CLOSED, ACME), ("x@host", CLOSED, ACME)], "lineage", None, "high"),
        ([("x", CLOSED, {}), ("x@maker", CLOSED, ACME)], "family", "Acme", "high"),
        ([("x", CLOSED, ACME), ("y", CLOSED, {})], "lineage", None, "high"),
        ([("x", CLOSED, {}), ("y", CLOSED, ACME)], "family", "Acme", "high"),
        ([("x", CLOSED, {}), ("y", CLOSED, ACME), ("z", CLOSED, {"family": "Other"})], "lineage", None, "high"),
        ([("x", CLOSED, {}), ("y", CLOSED, {"family": "llama3"})], "lineage", None, "high"),
        ([("x", without(CLOSED, 3), {}), ("y", CLOSED, ACME)], "family", "Acme", "moderate"),
        ([("x", without(CLOSED, 20), {}), ("y", CLOSED, ACME), ("z", SIBLING, {})], "observed", None, "low"),
        ([("x", CLOSED, WIDE), ("y", CLOSED, ACME | WIDE), ("z", QWEN, NARROW)], "family", "Acme", "very-high"),
        ([("x", CLOSED, WIDE), ("y", CLOSED, ACME | WIDE)], "family", "Acme", "high"),
        (
            [("x", CLOSED, WIDE), ("y", CLOSED, ACME | WIDE), ("z", QWEN, WIDE), ("w", QWEN, NARROW)],
            "family",
            "Acme",
            "high",
        ),
        ([("x", LLAMA, {})], "family", "llama3", "high"),
        (
            [("x", LLAMA, {"label": "Claude"} | WIDE), ("y", LLAMA, WIDE), ("z", QWEN, NARROW)],
            "family",
            "llama3",
            "moderate",
        ),
        ([("x", without(LLAMA, 3), {"family": "qwen2"})], "family", "llama3", "low"),
    ],
)
def test_the_claim_and_confidence(models, claim, family, confidence):
    verdict = verdicts(*models)["x"]
    assert (verdict.claim, verdict.family, verdict.confidence) == (claim, family, confidence)
    assert "%" not in verdict.reason


def test_an_unnamed_model_joins_its_family_and_a_near_relative_gets_its_own_group(suite):
    relative = without_its_last("llama3", 10)
    suite.add("llama").add("declared", LabModel(relative), family="Acme").run("--measure")
    group = suite.model("declared")["group"]
    suite.add("stealth", LabModel(relative, "hidden-prompt")).run("--measure")
    stealth = suite.model("stealth")
    assert (stealth["group"], stealth["tokenizer"], stealth["family"], stealth["confidence"]) == (
        group,
        None,
        "Acme",
        "high",
    )
    assert {"name": "llama3", "equal": 28, "shared": 50} in stealth["neighbours"]
    assert suite.report["resolving_power"] == {
        "measured": 3,
        "fully_clean": 3,
        "signatures": 2,
        "groups": 2,
        "pairs": 3,
        "indistinguishable_pairs": 1,
    }


def test_a_one_token_shift_links_under_bare_only():
    for name, groups in (("bare", 1), ("anchored", 2)):
        found = group_vectors(get_method(name), {CLOSED: "1", SIBLING: "2"})
        assert (len(found.rows_of), len(found.links)) == (groups, 2 - groups)
    uneven = shifted(SIBLING, 21, by=-1)
    assert len(group_vectors(get_method("bare"), {CLOSED: "1", uneven: "2"}).rows_of) == 2


def test_a_partial_vector_never_bridges_two_others():
    ends = without(CLOSED, 1), without(SIBLING, 2)
    found = group_vectors(METHOD, dict.fromkeys((*ends, without(CLOSED, 20)), ""))
    assert found.group_of[ends[0]] != found.group_of[ends[1]]


def test_a_groups_name_survives_a_cleaner_newcomer():
    partial = without(CLOSED, 1)
    name = group_vectors(METHOD, {partial: "1"}).group_of[partial]
    assert set(group_vectors(METHOD, {partial: "1", CLOSED: "2"}).group_of.values()) == {name}


vectors = st.builds(
    lambda rows, lost: without(rows, *lost),
    st.sampled_from([LLAMA, QWEN, CLOSED, SIBLING, shifted(SIBLING, 21)]),
    st.sets(st.sampled_from([1, 20, 21]), max_size=2),
)


@given(st.lists(vectors, max_size=8), st.sampled_from(["anchored", "bare"]), st.randoms())
def test_grouping_does_not_depend_on_order(rows, method, random):
    shuffled = random.sample(rows, len(rows))
    first, second = (group_vectors(get_method(method), dict.fromkeys(each, "")) for each in (rows, shuffled))
    assert first == second


@given(
    st.sampled_from([LLAMA, CLOSED]),
    st.lists(
        st.tuples(st.sets(st.integers(0, 3), max_size=1), st.sampled_from([{}, ACME, WIDE, ACME | WIDE])),
        min_size=1,
        max_size=4,
    ),
    st.data(),
)
def test_removing_evidence_that_agrees_never_raises_a_claim(rows, peers, data):
    models = [(f"m{n}", without(rows, *lost), settings) for n, (lost, settings) in enumerate(peers)]
    subject, other = ("x", rows, WIDE), ("other", QWEN, NARROW)
    before = verdicts(subject, other, *models)["x"]
    fewer = [model for model in models if data.draw(st.booleans())]
    blurred = (
        "x",
        without(rows, *data.draw(st.sets(st.integers(0, 3), max_size=2))),
        data.draw(st.sampled_from([{}, WIDE])),
    )
    after = verdicts(blurred, other, *fewer)["x"]
    assert CLAIMS.index(after.claim) <= CLAIMS.index(before.claim)
    assert after.claim != before.claim or CONFIDENCES.index(after.confidence) <= CONFIDENCES.index(before.confidence)


@pytest.mark.parametrize(
    ("label", "contradicted"),
    [
        *((label, True) for label in ("gpt-4o", "claude-opus", "Llama 3.1", "llama-70b", "Mistral Nemo", "o200k")),
        *((label, False) for label in ("Qwen2.5-72B", "qwen3", "Acme", "deepseek-r1-distill-qwen", "novasky")),
    ],
)
def test_labels_as_people_type_them(label, contradicted):
    assert bool(verdicts(("x", QWEN, {"family": label}))["x"].contradictions) == contradicted


def test_a_label_can_be_narrower_than_its_family():
    rows = bundled_library(METHOD).find("cl100k").rows
    found = verdicts(("old", rows, {"family": "gpt-4"}), ("new", rows, {"family": "GPT-4o"}))
    assert (bool(found["old"].contradictions), bool(found["new"].contradictions)) == (False, True)


def test_a_family_that_nobody_knows_leaves_the_name_checked(suite):
    assert suite.add("gpt-5", "qwen2", family="frontier").run("--measure").ret == 1
    assert suite.model("gpt-5")["sold_as"]["outcome"] == "contradicts"
