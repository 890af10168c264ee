"""The rules that the fifty strings keep. They are frozen, so these guard the loaders and the method too."""

import itertools
import re
import unicodedata
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_vocabularies import vocabulary

from tokenprint.method import anchor, get_method
from tokenprint.method.rewriting import REWRITINGS
from tokenprint.references import bundled_library
from tokenprint.vocabularies import load_named, named_file
from tokenprint.vocabularies.formats import rank_counter, read_ranks
from tokenprint.vocabularies.patterns import PATTERNS

METHOD = get_method("anchored")
LIBRARY = bundled_library(METHOD)
QUICK = {"llama3", "mistral-v1", "gpt2", "t5", "bert"}
each_reference = pytest.mark.parametrize(
    "reference",
    [
        pytest.param(each, id=each.name, marks=() if each.name in QUICK else pytest.mark.real)
        for each in LIBRARY
        if not each.reconstructed
    ],
)


def rows_apart(one, other):
    return sum(a != b for a, b in zip(one, other, strict=True))


def test_there_are_fifty_distinct_strings():
    assert len(METHOD.strings) == len(set(METHOD.ids)) == len(set(METHOD.messages)) == 50


def test_the_strings_never_change():
    """Stored fingerprints are comparable only under one hash. New strings need a new method version."""
    assert (METHOD.hash, get_method("bare").hash) == ("f8070c88984d2490", "903b0394b291ee88")


def test_no_string_invites_masking_or_special_treatment():
    masked = r"\r|\n\n|@|(\d[ -]?){9}|<\||</?\w+>|\[/?[A-Z_]+\]"
    assert [probe.id for probe in METHOD.strings if re.search(masked, probe.text)] == ["digits-thirty"]
    assert [probe.id for probe in METHOD.strings if probe.text != probe.text.strip()] == ["repeated-word"]
    assert all(probe.text and unicodedata.is_normalized("NFC", probe.text) for probe in METHOD.strings)


def test_each_kind_of_rewriting_has_a_few_rows_of_its_own():
    kinds = defaultdict(set)
    for name, rows in METHOD.rewritable.items():
        kinds[REWRITINGS[name].description] |= rows
    assert all(2 <= len(rows) <= 5 for rows in kinds.values())
    assert not any(one & other for one, other in itertools.combinations(kinds.values(), 2))


@each_reference
def test_the_anchor_costs_one_token_and_every_row_at_least_one(reference):
    count = vocabulary(reference.name).count
    assert (count(get_method("bare").baseline), count(METHOD.baseline)) == (1, 2)
    assert min(reference.rows) >= 1


@each_reference
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(order=st.permutations(range(50)), size=st.integers(2, 50))
def test_anchored_costs_add_up_in_any_order(reference, order, size):
    pack = anchor([METHOD.strings[row].text for row in order[:size]])
    assert vocabulary(reference.name).count(pack) == sum(reference.rows[r] for r in order[:size]) + size + 1


def test_references_are_far_apart():
    apart = {(a.name, b.name): rows_apart(a.rows, b.rows) for a, b in itertools.combinations(LIBRARY, 2)}
    # p50k is GPT-2 plus tokens for runs of spaces, so only the whitespace rows can part them.
    assert apart.pop(("p50k", "gpt2")) == 4
    assert apart.pop(("starcoder", "starcoder2")) == 1
    assert min(apart.values()) >= 13


@pytest.mark.real
@pytest.mark.parametrize("name", ["o200k", "cl100k", "llama3", "llama4", "qwen2"])
def test_a_vocabulary_differs_from_itself_less_its_last_three_per_cent(name):
    ranks = read_ranks(named_file(name).read_bytes())
    shorter = rank_counter(dict(itertools.islice(ranks.items(), len(ranks) * 97 // 100)), PATTERNS[name])
    assert rows_apart(METHOD.offline_rows(shorter), METHOD.offline_rows(load_named(name).count)) >= 8
