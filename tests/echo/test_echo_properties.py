"""Properties of the real echo, without HTTP."""

import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_vocabularies import vocabulary

from tokenprint.lab import LabModel, faults
from tokenprint.lab.simulation import simulate_echo
from tokenprint.method import get_method
from tokenprint.method.echo import OPENING, WORDS, boundaries_in, items
from tokenprint.references import bundled_library

LIBRARY = bundled_library(get_method())
COMMON = ["o200k", "cl100k", "llama3", "llama4", "qwen2", "tekken", "mistral-v1", "smollm2"]
vocabularies, seeds, shares = st.sampled_from(COMMON), st.integers(0, 2**32), st.floats(0.1, 1)
troubles = st.one_of(
    st.builds(faults.Preamble, st.sampled_from(["Sure:\n", '"', "Here is the list, as asked.\n\n"]), share=shares),
    st.builds(faults.HiddenOpening, st.integers(0, 30), st.integers(0, 8), share=shares),
    st.builds(faults.Slips, share=shares),
    st.builds(faults.Declines, share=shares),
    st.builds(faults.IgnoresCap, share=shares),
    st.builds(faults.CutsItself, st.none(), st.floats(1.5, 4), st.booleans(), share=shares),
)


def named(model, seed, references=()):
    return [each.name for each in simulate_echo(model, seed, references)[0].references]


@settings(max_examples=150)
@given(vocabularies, st.lists(troubles, max_size=2), seeds)
def test_a_name_is_right_or_absent(name, troubles, seed):
    names = named(LabModel(name, faults=troubles, seed=seed), seed)
    assert name in names or (troubles and not names)


@given(st.sampled_from(["o200k", "llama4", "tekken", "mistral-v1", "smollm2"]), seeds)
def test_a_vocabulary_that_the_library_lacks_gets_no_name(name, seed):
    assert named(LabModel(name), seed, [each for each in LIBRARY if each.name != name]) == []


@given(vocabularies, st.permutations(WORDS))
def test_the_stored_boundaries_hold_in_any_order(name, words):
    stored = dict(zip(WORDS, LIBRARY.find(name).boundaries, strict=True))
    assert boundaries_in(vocabulary(name).token_ends, words) == tuple(stored[word] for word in words)
    assert vocabulary(name).token_ends(text := OPENING + items(words))[-1] == len(text)


@pytest.mark.real
def test_every_chat_vocabulary_is_named_in_five_requests_or_so():
    chat = [each.name for each in LIBRARY if each.boundaries]
    assert len(chat) == 44
    for name in chat:
        trials = [simulate_echo(LabModel(vocabulary(name)), seed) for seed in range(15)]
        assert all(name in [each.name for each in naming.references] for naming, _ in trials), name
        assert statistics.median(requests for _, requests in trials) <= 5, name
