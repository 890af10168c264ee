"""Simple baselines that use only characters or length. A graph model is useful only if it beats them."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


def character_ngrams(texts: Sequence[str], labels: Sequence[str]) -> Pipeline:
    """Logistic regression on character 2- to 4-grams, fitted. Call `.predict(texts)` on it."""
    ngrams = TfidfVectorizer(analyzer="char", ngram_range=(2, 4), sublinear_tf=True, min_df=2)
    return make_pipeline(ngrams, LogisticRegression(C=10, max_iter=1000)).fit(texts, labels)


def length_alone(texts: Sequence[str], labels: Sequence[str]) -> Pipeline:
    """Logistic regression on the number of words, fitted."""
    length = FunctionTransformer(lambda batch: np.log1p([[len(text.split())] for text in batch]))
    return make_pipeline(length, StandardScaler(), LogisticRegression()).fit(texts, labels)
