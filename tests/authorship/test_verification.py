"""A verdict is a verification: texts must pass as one trained release, to a standard set on releases left out."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from test_attributor import KNOWN, corpus, essay, fresh

from tokenprint.authorship.attributor import Attributor, train
from tokenprint.authorship.attributor.verification.bars import Stranger, calibrated_bars, lowest_bar
from tokenprint.authorship.attributor.verification.geometry import Geometry, cosine_spread
from tokenprint.authorship.attributor.verification.profiles import PromptEffects
from tokenprint.authorship.attributor.verification.sample import Sample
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
    pooled = attributor.pool(fresh(release, 20))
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


def test_a_release_trained_on_prompts_of_its_own_needs_a_full_pool(tmp_path):
    """What sets its texts apart may be their genre, which any model would show on such prompts."""
    train(replace(t, topic_id=t.id) if t.family == "talker" else t for t in corpus()).save(tmp_path)
    attributor, texts = Attributor.load(tmp_path), fresh("talker", 20)
    for each in [*attributor.attribute(texts), attributor.pool(texts[:9])]:
        assert (each.best, each.family, "not trained on the same prompts" in each.reason) == ("talker", None, True)
    assert attributor.pool(texts).family == "talker"
    assert any(each.family == "lister" for each in attributor.attribute(fresh("lister", 20)))
    assert [limit.endswith("the same prompts: talker.") for limit in attributor.limits] == [True]


@pytest.mark.parametrize("form", ["<think>\n{}\n</think>\n\n{}", "{}</think>{}", "<Thinking>{}</Thinking> {}"])
def test_reasoning_left_in_a_text_does_not_count(attributor, form):
    texts, reasoning = fresh("lister", 20), essay("talker", 0)
    assert attributor.pool([form.format(reasoning, text) for text in texts]) == attributor.pool(texts)
    assert "empty" in attributor.attribute([form.format(reasoning, "")])[0].reason


def test_reasoning_and_refusals_are_not_learnt_as_a_familys_style():
    clean = corpus(["header", "lister"], 6)
    refusal = Text("no", "I’m sorry, but I can’t help with that. " + "It is a sensitive matter. " * 12, "lister")
    thinking = [replace(text, text=f"<think>Hm.</think>{text.text}") for text in clean[:6]]
    assert train([*thinking, *clean[6:], refusal]).description == train(clean).description


def test_look_alikes_in_two_families_get_no_verdict_and_the_other_families_keep_theirs():
    twins = [Text(f"twin/{topic}", essay("talker", topic, "twin"), "twin", topic_id=str(topic)) for topic in range(28)]
    attributor = train([*corpus(), *twins])
    assert [attributor.pool(fresh("talker", size)).family for size in (10, 20)] == [None, None]
    assert [attributor.pool(fresh(author, 20)).family for author in ("lister", "header")] == ["lister", "header"]
    [limit] = attributor.limits
    assert (limit.startswith("Few verdicts"), limit.endswith("talker, twin.")) == (True, True)


def test_more_texts_part_a_release_from_one_that_differs_only_slightly():
    """The stranger writes as a trained release does, but adds a word to a few of its sentences."""
    attributor, rng = train(corpus(topics=40)), random.Random(0)
    texts = [
        re.sub(" the ", lambda _: " the very " if rng.random() < 0.2 else " the ", text) for text in fresh("talker", 90)
    ]
    verdicts = {size: [attributor.pool(texts[at : at + size]).family for at in range(0, 90, size)] for size in (10, 30)}
    assert ("talker" in verdicts[10], verdicts[30]) == (True, [None] * 3)
    assert attributor.pool(fresh("talker", 30)).family == "talker"


def test_answering_the_training_prompts_again_costs_a_release_no_verdicts():
    """A trained topic's own words must not lower the scores."""
    attributor = train(corpus())
    assert [attributor.pool(asked_again(author), PROMPTS).family for author in KNOWN] == list(KNOWN)


def test_a_pool_is_paired_only_if_all_its_prompts_were_trained_on(attributor, tmp_path):
    attributor.save(tmp_path)
    texts = asked_again("asker")
    paired = Attributor.load(tmp_path).pool(texts, PROMPTS)
    assert (paired.family, "paired by prompt" in paired.reason) == ("curious", True)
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


def test_a_releases_own_pools_agree_only_by_the_error_of_its_centre():
    """The scatter is given in standard errors, so its mean and spread on a release's own pools have to be known."""
    rng, releases = np.random.default_rng(0), 40
    targets, mixing = np.repeat(np.eye(releases), 30, axis=0), rng.normal(size=(60, 60))
    measures = rng.normal(size=(len(targets), 60)) @ mixing
    geometry = Geometry.fit(measures, targets)
    spread = cosine_spread(measures, targets, np.ones(60), np.arange(len(targets)) % 7)
    points, pools = geometry.points(rng.normal(size=(4000, 60)) @ mixing), np.arange(4000).reshape(400, 10)
    own = geometry.agreement(points, pools, np.arange(400) % releases)
    assert own.mean() == pytest.approx(1 / 31, abs=0.005)
    assert own.std() == pytest.approx(np.sqrt(2) * spread * (1 / 10 + 1 / 30), rel=0.15)
    assert geometry.agreement(points + points.std(axis=0), pools, np.arange(400) % releases).min() > own.max()


def bars_after(fits_of_release_0, families=6, releases=6, size=10):
    """The bars where the left-out release 0 has these fits to release 1, and no other comes near."""
    labels, family_of = np.repeat(np.arange(releases), 20), np.arange(releases) % families
    sample = Sample(None, labels, np.arange(len(labels)) % 20, [], labels, family_of, np.zeros(releases, bool))
    fits = [np.resize(fits_of_release_0, 100), *[np.full(100, -30.0)] * (releases - 1)]
    strangers = [Stranger(at, False, np.full(100, (at + 1) % releases), each) for at, each in enumerate(fits)]
    return calibrated_bars(strangers, sample, size)


def test_a_look_alike_raises_the_bars_of_its_own_pair():
    assert set(bars_after([-30.0])) == {lowest_bar(10)}
    assert bars_after([-1.0]).tolist() == [-1, -1, *[lowest_bar(10)] * 4]


def test_the_floor_is_higher_with_few_families_or_many_releases():
    assert min(bars_after([-30.0], families=4).min(), bars_after([-30.0], releases=18).min()) > lowest_bar(10) + 1


def test_with_few_releases_fewer_single_texts_of_a_stranger_may_pass():
    """Six texts in a hundred are too few to raise the bars of one pair, so only the share of all texts counts."""
    fits = [1.0] * 6 + [-30.0] * 94
    assert [set(bars_after(fits, 5, releases, size=1)) for releases in (5, 10)] == [{1.0}, {lowest_bar(1)}]


def test_with_three_families_every_bar_keeps_clear_of_the_nearest_stranger():
    assert bars_after([-5.0], families=3).min() > bars_after([-5.0], families=4).max() + 1


@pytest.fixture(scope="module")
def real_essays(shared_data):
    files = (shared_data / "authorship" / f"{name}.jsonl" for name in ("essays", "releases"))
    return [text for file in files for text in read_corpus(file) if text.split != "test"]


def test_a_real_look_alike_seldom_passes_on_a_small_corpus(real_essays):
    """Qwen2.5-7B writes much as Grok 2 does, and no other release here is near either."""
    trained = ("grok-2-1212", "mai-ds-r1-fp8", "llama-4-scout", "gpt-4.1-2025-04-14")
    attributor = train(text for text in real_essays if text.model in trained)
    texts = [text for text in real_essays if text.model == "qwen-2.5-7b-instruct"]

    def wrong_verdicts(size):
        pools = [texts[start : start + size] for start in range(0, len(texts) - size + 1, size)]
        found = [attributor.pool([text.text for text in pool], [text.prompt for text in pool]) for pool in pools]
        return [each.family for each in found if each.family]

    assert (len(wrong_verdicts(10)) <= 1, wrong_verdicts(30)) == (True, [])


def test_real_later_releases_are_not_taken_for_other_families(real_essays):
    texts = [text for text in real_essays if text.version != "other"]
    topics = sorted({text.topic for text in texts})[:60:3]
    attributor = train(text for text in texts if text.version == "earlier" and text.topic not in topics)
    verified = 0
    for model in sorted({text.model for text in texts}):
        own = [text for text in texts if text.model == model and text.topic in topics]
        twenty, not_wrong = [text.text for text in own], (None, own[0].family)
        for ten in (twenty[:10], twenty[10:]):
            assert attributor.pool(ten).family in not_wrong
            assert sum(each.family not in not_wrong for each in attributor.attribute(ten)) <= 2
        pooled = attributor.pool(twenty)
        assert pooled.family in not_wrong
        verified += pooled.release == model
    assert verified >= 3
