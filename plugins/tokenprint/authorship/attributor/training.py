"""Fitting an attributor, and calibrating it on topics and families that it has not seen."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import metadata
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from tokenprint.authorship.attributor import paraphrases
from tokenprint.authorship.attributor.analysis import Analyser, Analysis
from tokenprint.authorship.attributor.confidence import LARGEST_POOL, Bar, Validation, singly
from tokenprint.authorship.attributor.decision import decide
from tokenprint.authorship.attributor.document import Document
from tokenprint.authorship.attributor.features import Features, Flags, Floats, Integers
from tokenprint.authorship.attributor.imitation import imitate_paraphrase
from tokenprint.authorship.attributor.model import Attributor, Description, HeldOut, Weights
from tokenprint.authorship.attributor.quirks import Quirks
from tokenprint.authorship.attributor.style import RECIPES, Evidence, Style
from tokenprint.authorship.cache import digest
from tokenprint.authorship.corpus import Text, canonical, labels_of, screen_for_training
from tokenprint.errors import TokenprintError

MAX_TEXTS = 5000
"""Memory grows with the square of the number of texts, and time with the cube."""
# With three topics, a family still has others to be learnt from when one is held out.
MIN_TOPICS = 3

# More folds make each fold's model closer to the final one, and each costs another fit.
_FOLDS = 7
# A family's releases are learnt separately only if each has this many topics. With fewer, each would be poorly learnt.
_MIN_TOPICS_PER_RELEASE = 20
# Calibration leaves families out in at most this many groups, since each group costs another fit in every fold.
_MOST_PARTIAL_MODELS = 6
_RECORDED_PACKAGES = ("pytest-tokenprint", "scikit-learn", "sentencex", "markdown-it-py")


class _Author(NamedTuple):
    family: str
    release: str
    """Empty where the family is learnt as a whole."""


def train(texts: Iterable[Text], *, progress: bool = False) -> Attributor:
    """An attributor of the texts' families. What `screen_for_training` sets aside is left out."""
    usable = _usable(texts)
    written_by = _authors(usable)
    authors, names = sorted(set(written_by)), tuple(sorted(set(labels_of(usable))))
    labels = np.array([authors.index(author) for author in written_by])
    family_of = np.array([names.index(author.family) for author in authors])
    folds = _folds(usable, written_by)
    with tqdm(total=folds.max() + 3, desc="Training", unit="step", disable=None if progress else True) as bar:
        documents = [Document.of(text.text) for text in usable]
        originals = Features.of(documents)
        imitations = Features.of([Document.of(imitate_paraphrase(each)) for each in documents], paraphrases.VIEWS)
        targets = np.eye(len(authors))[labels]
        groups = family_of % _MOST_PARTIAL_MODELS
        known_sets = [groups != group for group in np.unique(groups)]
        bar.update()
        results = []
        for fold in np.unique(folds):
            results.append(_hold_out(folds == fold, originals, imitations, targets, known_sets))
            bar.update()
        analyser, _ = Analyser.fit(originals, imitations, targets)
        bar.update()
    truth = labels[np.argsort(folds, kind="stable")]
    analysis = Analysis.joined([whole for whole, _, _ in results])
    whole = Validation(analysis.evidence, truth, np.ones(len(authors), bool), family_of)
    partial = [
        Validation(Evidence.joined([parts[place] for _, parts, _ in results]), truth, known, family_of)
        for place, known in enumerate(known_sets)
    ]
    bars = {size: Bar.calibrate(whole, partial, size) for size in range(1, LARGEST_POOL + 1)}
    quirks = Quirks.fit((overlaps, labels[folds == fold]) for fold, (_, _, overlaps) in enumerate(results))
    description = Description(
        families=names,
        held_out=_held_out(analysis, family_of[truth], bars[1], names),
        made_by=_versions(),
        corpus_sha256=digest([(text.text, *author) for text, author in zip(usable, written_by, strict=True)]),
    )
    return Attributor(description, Weights(analyser, bars, quirks))


def _usable(texts: Iterable[Text]) -> list[Text]:
    # Repeats are dropped, because a text that is both held out and trained on would inflate every figure.
    distinct = {(canonical(text.text), text.family): text for text in texts}
    usable, _ = screen_for_training(replace(text, text=content) for (content, _), text in distinct.items())
    if len(usable) > MAX_TEXTS:
        raise TokenprintError(
            f"Training takes at most {MAX_TEXTS:,} texts, and found {len(usable):,}. Give it a sample."
        )
    return sorted(usable, key=lambda text: (text.text, text.family))


def _authors(texts: Sequence[Text]) -> list[_Author]:
    """Return each text's author.

    Releases are learnt separately where there are enough texts, because an unknown family can resemble the average of
    two releases while resembling neither.
    """
    releases = [_Author(str(text.family), text.model or "") for text in texts]
    topics = _topics_by_author(texts, releases)
    whole = {author.family for author in topics if len(topics[author]) < _MIN_TOPICS_PER_RELEASE}
    split = Counter(author.family for author in topics if author.family not in whole)
    return [author if split[author.family] > 1 else _Author(author.family, "") for author in releases]


def _topics_by_author(texts: Sequence[Text], authors: Sequence[_Author]) -> dict[_Author, set[str]]:
    topics = defaultdict(set)
    for text, author in zip(texts, authors, strict=True):
        topics[author].add(text.topic)
    return topics


def _folds(texts: Sequence[Text], authors: Sequence[_Author]) -> Integers:
    """Each text's fold. A topic stays in one, and each author's topics are spread over several."""
    fold_of_topic: dict[str, int] = {}
    by_author = _topics_by_author(texts, authors)
    for (family, _), topics in sorted(by_author.items(), key=lambda item: (len(item[1]), item[0])):
        if len(topics) < MIN_TOPICS:
            raise TokenprintError(
                f"Training needs {MIN_TOPICS} topics for each family, to test on topics that it has not seen, "
                f'and {family!r} has {len(topics)}. Add texts on other topics, or correct "topic_id".'
            )
        for topic in sorted(topics, key=digest):
            fold_of_topic.setdefault(topic, len(fold_of_topic) % _FOLDS)
    return np.array([fold_of_topic[text.topic] for text in texts])


def _hold_out(
    tested: Flags, originals: Features, imitations: Features, targets: Floats, known_sets: Sequence[Flags]
) -> tuple[Analysis, list[Evidence], Floats]:
    """Train without the `tested` texts, then apply the result to them.

    Return their analysis, their evidence when only each of `known_sets` is trained on, and their overlaps.
    """
    learnt, test = originals[~tested], originals[tested]
    analyser, own = Analyser.fit(learnt, imitations[~tested], targets[~tested])
    similarities = analyser.space.compare(test, RECIPES)
    partial = []
    for known in known_sets:
        kept = targets[~tested] @ known > 0
        among_kept = {name: each.among(kept) for name, each in own.items()}
        to_kept = {name: each.to(kept) for name, each in similarities.items()}
        style = Style.fit(among_kept, learnt.measures["habits"][kept], targets[~tested][kept])
        partial.append(style.evidence(to_kept, test.measures["habits"]))
    return analyser.analyse(test), partial, analyser.overlaps(test)


def _held_out(analysis: Analysis, truth: Integers, bar: Bar, families: Sequence[str]) -> HeldOut:
    decided = decide(analysis, singly(len(truth)), bar, families)
    right = [each.best == families[label] for each, label in zip(decided, truth, strict=True)]
    answered = [each.family is not None for each in decided]
    return HeldOut(accuracy=float(np.mean(right)), answered=float(np.mean(answered)), texts=len(truth))


def _versions() -> dict[str, str]:
    return {each.name: each.version for name in _RECORDED_PACKAGES for each in metadata.distributions(name=name)}
