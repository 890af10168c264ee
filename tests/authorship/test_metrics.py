import random

import pytest
from sklearn.metrics import f1_score

from tokenprint.authorship import metrics


def test_macro_f1_is_scikit_learns_and_an_abstention_is_a_miss():
    rng = random.Random(0)
    truth, guesses = rng.choices("abc", [5, 2, 1], k=200), rng.choices(["a", "b", "c", "d", None], k=200)
    expected = f1_score(truth, [guess or "?" for guess in guesses], labels=list("abc"), average="macro")
    assert metrics.macro_f1(truth, guesses) == pytest.approx(expected)


def test_texts_that_share_a_topic_widen_the_interval():
    truth = ["a", "b"] * 100
    guesses = truth[:140] + truth[140:][::-1]
    apart = metrics.score(truth, [guesses])
    together = metrics.score(truth, [guesses], [str(position // 20) for position in range(200)])
    assert apart.value == together.value == pytest.approx(0.7)
    assert apart.high - apart.low == pytest.approx(2 * 1.96 * (0.7 * 0.3 / 200) ** 0.5, abs=0.015)
    assert together.high - together.low > 3 * (apart.high - apart.low)


def test_a_difference_is_paired():
    truth, guesses = list("aabb") * 10, list("abbb") * 10
    assert metrics.difference(truth, [guesses], [guesses]) == metrics.Score(0, 0, 0)
    assert metrics.difference(truth, [truth], [guesses]).low > 0


def test_confusion_has_a_row_for_each_true_label():
    assert metrics.confusion(list("aab"), ["b", None, "b"]) == metrics.Confusion(["a", "b"], [[0, 1], [0, 1]])
