"""Properties of the arithmetic, on the real strategy."""

import statistics
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokenprint
from tokenprint.lab import TEMPLATES, Lab, LabModel, faults
from tokenprint.lab.simulation import simulate
from tokenprint.method import get_method
from tokenprint.probes.counts.asking.packs import (
    has_a_rewritten_lookalike,
    random_split,
    separating_splits,
    telling_split,
)
from tokenprint.probes.counts.asking.strategy import Strategy
from tokenprint.probes.counts.proof.measurement import derive, moved_rows
from tokenprint.probes.counts.proof.readings import Ask, Reading, pack_cost
from tokenprint.references import bundled_library

METHOD = get_method()
REFERENCES = {reference.name: reference.rows for reference in bundled_library(METHOD)}
vocabularies, templates = (st.sampled_from(["llama3", "qwen2", "tekken", "o200k"]), st.sampled_from(list(TEMPLATES)))
seeds, shares = st.integers(0, 2**32), st.floats(0.01, 0.9)
troubles = st.one_of(
    st.builds(faults.FlippingOverhead, st.tuples(st.just(0), st.integers(1, 90)), share=shares),
    st.builds(faults.OverheadStep, st.integers(1, 90), after=st.integers(0, 120)),
    st.builds(faults.Jitter, st.integers(1, 3), share=shares),
    st.builds(faults.ZeroCount, share=shares),
    st.builds(faults.Rounded, st.integers(2, 16)),
    st.builds(faults.NonAdditive, st.integers(1, 4)),
)


@given(st.lists(st.integers(6, 9), min_size=50, max_size=50), st.integers(0, 5000), seeds)
def test_rows_are_counts_less_the_baseline_whatever_the_overhead(rows, overhead, seed):
    keys = [(), *((row,) for row in range(50)), *random_split(rows, np.random.default_rng(seed)), ()]
    readings = [Reading(Ask(key), overhead + 2 + pack_cost(key, rows)) for key in keys]
    measurement = derive(METHOD, readings)
    assert (measurement.rows, measurement.overheads) == (tuple(rows), (overhead,))
    wrong = seed % len(keys)
    readings[wrong] = readings[wrong]._replace(tokens=readings[wrong].tokens + 1)
    assert derive(METHOD, readings).status == "unmeasurable"


@given(vocabularies, templates, st.lists(st.integers(0, 49), unique=True), st.integers(0, 5))
def test_a_pack_costs_its_rows_and_its_anchors(name, template, key, padding):
    model = LabModel(name, template)
    added = model.count(Ask(tuple(key), padding).message(METHOD)) - model.count(METHOD.baseline)
    assert added == pack_cost(key, REFERENCES[name]) + padding


@settings(max_examples=150)
@given(vocabularies, templates, st.lists(troubles, max_size=2), seeds, st.booleans())
def test_a_fingerprint_is_right_or_absent(name, template, troubles, seed, quick):
    model = LabModel(name, template, troubles, seed)
    measurement = simulate(model, seed, quick=list(REFERENCES.values()) if quick else ()).measurement
    assert measurement.status == "unmeasurable" or not moved_rows(measurement.rows, REFERENCES[name])
    assert troubles or measurement.rows == REFERENCES[name]


@pytest.mark.parametrize("method", ["anchored", "bare"])
@given(name=vocabularies, template=templates, seed=seeds)
def test_an_honest_model_is_always_measured(method, name, template, seed):
    measurement = simulate(LabModel(name, template), seed, method=method).measurement
    assert (measurement.status, None in measurement.rows) == ("measured", False)


@pytest.mark.parametrize(
    "trouble",
    [faults.FlippingOverhead(), faults.OverheadStep(9, after=3), faults.ZeroCount(share=0.3), faults.MissingOnRepeat()],
    ids=lambda trouble: type(trouble).__name__,
)
@pytest.mark.parametrize("quick", [(), list(REFERENCES.values())], ids=["full", "quick"])
def test_a_passing_trouble_rarely_costs_the_fingerprint(trouble, quick):
    """The properties that say "right or absent" would hold for an analysis that always gave up. This would not."""
    trials = [simulate(LabModel("llama3", faults=[trouble], seed=seed), seed, quick=quick) for seed in range(20)]
    assert sum(trial.measurement.rows == REFERENCES["llama3"] for trial in trials) >= 19


@pytest.mark.parametrize(
    "trouble", [faults.FlippingOverhead(), faults.OverheadStep(9, after=3)], ids=["flips", "steps"]
)
def test_packs_alone_confirm_a_known_vocabulary_behind_a_moving_overhead(trouble):
    known = list(REFERENCES.values())
    trials = [simulate(LabModel("qwen2", faults=[trouble], seed=seed), seed, quick=known) for seed in range(20)]
    assert {trial.measurement.rows for trial in trials} == {REFERENCES["qwen2"]}
    assert statistics.median(trial.requests for trial in trials) <= 50


@pytest.mark.parametrize("share", [0.03, 0.06])
def test_rare_jitter_in_both_directions_is_not_taken_for_a_flip(share):
    models = [LabModel("llama3", faults=[faults.Jitter(share=share)], seed=seed) for seed in range(100)]
    assert {simulate(model, model.seed).measurement.rows for model in models} - {()} == {REFERENCES["llama3"]}


@given(vocabularies, st.lists(troubles, max_size=1), seeds)
def test_a_bare_fingerprint_is_right_or_absent(name, troubles, seed):
    honest = simulate(LabModel(name), method="bare").measurement.rows
    measurement = simulate(LabModel(name, faults=troubles, seed=seed), seed, method="bare").measurement
    assert measurement.status == "unmeasurable" or not moved_rows(measurement.rows, honest)
    assert len(honest) == 50


@given(st.floats(0.2, 0.8), templates, seeds)
def test_a_second_backend_is_never_voted_away(share, template, seed):
    model = LabModel("llama3", faults=[faults.SecondBackend("cl100k", template, share=share)], seed=seed)
    assert simulate(model, seed).measurement.status == "unmeasurable"
    assert simulate(LabModel("llama3"), seed).measurement.rows == REFERENCES["llama3"]


@given(seeds)
def test_a_telling_split_parts_every_two_references_by_two_different_amounts(seed):
    vectors = list(REFERENCES.values())
    split = telling_split(vectors, vectors, np.random.default_rng(seed))
    assert sorted({row for pack in split for row in pack}) == list(range(50))
    for one, other in combinations(vectors, 2):
        assert len({pack_cost(pack, one) - pack_cost(pack, other) for pack in split} - {0}) >= 2


@given(seeds)
def test_no_two_rows_share_all_their_separating_packs(seed):
    packs = separating_splits(REFERENCES["llama3"], np.random.default_rng(seed))
    assert len({tuple(row in pack for pack in packs) for row in range(50)}) == 50


@settings(max_examples=12)
@given(vocabularies, templates, st.lists(troubles, max_size=1), seeds)
def test_live_equals_replay(name, template, troubles, seed):
    with tempfile.TemporaryDirectory() as folder:
        with Lab({"a": LabModel(name, template, troubles, seed)}) as lab:
            models = f'[endpoints.e]\nurl = "{lab.url}"\n[[models]]\nendpoint = "e"\nmodel = "a"\n'
            (Path(folder) / "models.toml").write_text(models)
            live = tokenprint.measure(folder)
        assert tokenprint.replay(folder) == live.model_copy(update={"spending": None})
    assert troubles or live.models[0].tokenizer == name


def test_a_pack_whose_count_is_all_padding_is_unmeasurable():
    rows, pack = REFERENCES["llama3"], tuple(range(50))
    readings = [Reading(Ask(key), 12 + pack_cost(key, rows)) for key in [(), *((row,) for row in pack), ()]]
    assert derive(METHOD, [*readings, Reading(Ask(pack), 12 + pack_cost(pack, rows))]).rows == rows
    readings += [Reading(Ask(pack), 5), Reading(Ask(pack, padding=1), 1)]
    assert derive(METHOD, readings).status == "unmeasurable"


def test_packs_that_a_rewritten_reference_would_also_explain_are_not_enough():
    rows = REFERENCES["llama3"]
    rewritten = next(iter(bundled_library(METHOD).find("llama3").rewritten.values()))
    assert has_a_rewritten_lookalike(METHOD, rows, [tuple(row for row in range(50) if row not in rewritten)])
    assert not has_a_rewritten_lookalike(METHOD, rows, [(row,) for row in range(50)])


def test_a_few_rows_from_another_providers_vocabulary_never_pass_for_a_second_overhead():
    """The other provider happens to serve only rows that it counts the same, or one token higher."""
    hosts = {"North": LabModel("llama3"), "South": LabModel("qwen2", "hidden-prompt")}
    gaps = [other - own for own, other in zip(REFERENCES["llama3"], REFERENCES["qwen2"], strict=True)]
    rows = [[(row,) for row, each in enumerate(gaps) if each == gap][:most] for gap, most in ((0, 5), (1, 4))]
    strays = {*rows[0], *rows[1]}
    assert len(rows[1]) >= 3
    strategy = Strategy(METHOD, np.random.default_rng(0), list(REFERENCES.values()))
    for asks in strategy.steps(()):
        for ask in asks:
            name = "South" if ask.key in strays else "North"
            strays.discard(ask.key)
            strategy.readings.append(Reading(ask, hosts[name].count(ask.message(METHOD)), name))
    assert derive(METHOD, strategy.readings).status == "unmeasurable"
