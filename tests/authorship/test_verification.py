"""A verdict is a verification: texts must pass as one trained release, to a standard set on releases left out."""

from dataclasses import replace

import numpy as np
import pytest
from test_attributor import corpus, essay, fresh

from tokenprint.authorship.attributor import Attributor, train
from tokenprint.authorship.attributor.verification.profiles import PromptEffects
from tokenprint.authorship.attributor.verification.signs import Centres, HeldOutProfiles
from tokenprint.authorship.attributor.verification.standard import Standard, Trial
from tokenprint.authorship.corpus import Text, read_corpus
from tokenprint.errors import TokenprintError

FAMILY_OF = {"lister": "formal", "header": "formal", "talker": "chatty", "asker": "curious"}
PROMPTS = [f"On {topic}" for topic in range(10)]


def asked_again(author):
    """New texts on the first ten training prompts."""
    return [essay(author, topic, "again") for topic in range(10)]


@pytest.fixture(scope="module")
def attributor():
    """Three families, one of two releases, and a fourth with too few topics to be verified."""
    texts = [replace(text, model=text.family, family=FAMILY_OF[text.family]) for text in corpus(FAMILY_OF)]
    return train([*texts, *corpus(["stranger"], 8)])


@pytest.mark.parametrize("release", FAMILY_OF)
def test_a_verdict_names_the_family_and_the_release(attributor, release):
    pooled = attributor.pool(fresh(release, 10))
    assert (pooled.family, pooled.release) == (FAMILY_OF[release], release)
    assert f"passes as the trained release {release}" in pooled.reason


def test_a_new_release_that_resembles_a_trained_one_is_only_guessed():
    attributor, texts = train(corpus()), fresh("mimic", 40)
    pools = [attributor.pool(texts[start : start + size]) for size in (2, 5, 10) for start in (0, 10, 20)]
    on_training_prompts = [attributor.pool(asked_again("mimic"), prompts) for prompts in (PROMPTS, None)]
    for each in [*attributor.attribute(texts + asked_again("mimic")), *pools, *on_training_prompts]:
        assert (each.best, each.family, each.release) == ("lister", None, None)
        assert "does not pass as lister" in each.reason


def test_a_blend_of_two_releases_passes_as_neither(attributor):
    assert attributor.pool(fresh("lister", 5) + fresh("header", 5)).family is None


def test_a_release_with_few_topics_is_only_guessed(attributor):
    pooled = attributor.pool(fresh("stranger", 10))
    assert (pooled.best, pooled.family, "needs 20 topics" in pooled.reason) == ("stranger", None, True)
    assert attributor.limits[-1] == "No verdicts, as a release needs 20 topics: stranger."


def test_with_few_families_only_a_full_pool_gets_a_verdict(attributor):
    texts = fresh("talker", 10)
    for each in [*attributor.attribute(texts), attributor.pool(texts[:9]), attributor.pool([*texts[:9], texts[0]])]:
        assert (each.best, each.family, "needs a pool of 10 texts" in each.reason) == ("chatty", None, True)
    assert (attributor.held_out.answered, "needs a pool of 10" in attributor.limits[0]) == (0, True)


@pytest.mark.parametrize("texts", [corpus(["header", "lister"]), corpus(topics=19)], ids=["two families", "few topics"])
def test_a_corpus_too_small_to_calibrate_on_gives_guesses_and_says_why(texts, tmp_path):
    train(texts).save(tmp_path)
    small = Attributor.load(tmp_path)
    assert small.held_out.answered == 0
    for each in [*small.attribute(fresh("lister", 5)), small.pool(fresh("lister", 10))]:
        assert (each.best, each.family, "train on 3 families or more" in each.reason) == ("lister", None, True)


def test_look_alikes_in_two_families_get_no_verdict():
    twins = [Text(f"twin/{topic}", essay("talker", topic, "twin"), "twin", topic_id=str(topic)) for topic in range(28)]
    attributor = train([*corpus(), *twins])
    assert attributor.pool(fresh("talker", 10)).family is None
    assert "other families' releases came as near" in attributor.pool(fresh("talker", 10)).reason
    [limit] = attributor.limits
    assert (limit.startswith("Few verdicts"), limit.endswith("talker, twin.")) == (True, True)


def test_a_pool_is_paired_only_if_all_its_prompts_were_trained_on(attributor, tmp_path):
    attributor.save(tmp_path)
    texts = asked_again("talker")
    paired = Attributor.load(tmp_path).pool(texts, PROMPTS)
    assert (paired.family, "paired by prompt" in paired.reason) == ("chatty", True)
    assert paired == attributor.pool(texts[::-1], PROMPTS[::-1])
    for prompts in (None, [None, *PROMPTS[1:]], ["On something else", *PROMPTS[1:]]):
        assert "paired" not in attributor.pool(texts, prompts).reason
    assert not any(b"On 1" in file.read_bytes() for file in tmp_path.iterdir())
    with pytest.raises(TokenprintError, match="one prompt for each text"):
        attributor.pool(texts, PROMPTS[1:])


def test_a_prompts_effect_is_learnt_from_the_other_texts_on_it():
    effects, by_others = PromptEffects.fit(np.array([[3.0], [9.0], [-4.0], [0.0]]), ["a", "a", "b", "b"])
    assert effects.of(["b", "a"]).tolist() == [[-1], [3]]
    assert by_others[:2].tolist() == [[3], [1]]
    assert PromptEffects.fit(np.zeros((4, 1)), ["a", "a", "b", None]) is None


def test_a_pool_of_training_texts_scatters_as_a_new_pool_would():
    rng = np.random.default_rng(0)
    targets = np.repeat(np.eye(40), 20, axis=0)
    profiles = rng.normal(size=(800, 30))
    centres = Centres.fit(profiles, targets)
    held_out = HeldOutProfiles.of(centres, profiles, targets, np.arange(800) % 7)
    own = held_out.scatter(np.arange(800).reshape(80, 10))[np.arange(80), np.arange(80) // 2]
    new = [centres.scatter(rng.normal(size=(10, 30)), release) for release in range(40)]
    # A new pool shares the error of its release's mean, which is one part in eleven, or in twenty-one.
    assert (own.mean(), np.mean(new)) == pytest.approx((-1 / 11, -1 / 21), abs=0.015)


def trial(known, likeness):
    """Four families of one release. Release 3, when left out, scores `likeness` as much as release 0's own texts."""
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(4), 500)
    known = np.isin(np.arange(4), known)
    signal = np.eye(4)[truth] * known + np.outer((truth == 3) & ~known[3], [likeness, 0, 0, 0])
    scores = np.where(known, signal + rng.normal(0, 0.05, signal.shape), -1)
    return Trial(scores, signal[:, :, None] + rng.normal(0, 0.1, (*signal.shape, 3)), truth, known)


@pytest.mark.parametrize(("likeness", "raised"), [(0.3, []), (0.9, [0, 3])])
def test_a_stranger_that_nearly_passes_raises_every_bar_and_its_own_pair_most(likeness, raised):
    partial = [trial(np.delete(np.arange(4), left_out), likeness) for left_out in range(4)]
    standard = Standard.calibrate(trial(range(4), likeness), partial, np.arange(4), 10)
    assert np.flatnonzero(standard.bars > standard.bars.min()).tolist() == raised
    assert (standard.bars.min() > standard.floor) == bool(raised)


def test_real_later_releases_are_not_taken_for_other_families(shared_data):
    texts = [text for text in read_corpus(shared_data / "authorship" / "essays.jsonl") if text.split != "test"]
    topics = sorted({text.topic for text in texts})[::7]
    attributor = train(text for text in texts if text.version == "earlier" and text.topic not in topics)
    verified = 0
    for model in sorted({text.model for text in texts}):
        own = [text for text in texts if text.model == model and text.topic in topics]
        pooled, singly = attributor.pool([text.text for text in own]), attributor.attribute([text.text for text in own])
        assert pooled.family in (None, own[0].family)
        assert sum(each.family not in (None, own[0].family) for each in singly) <= 2
        verified += pooled.release == model
    assert verified >= 4
