"""Fitting an attributor, and calibrating it on topics and families that it has not seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import metadata

import numpy as np
from tqdm import tqdm

from tokenprint.authorship.attributor import rewriting
from tokenprint.authorship.attributor.confidence import LARGEST_POOL, Bar, Trial, singly
from tokenprint.authorship.attributor.document import Document
from tokenprint.authorship.attributor.features import Features, Flags, Floats, Integers
from tokenprint.authorship.attributor.imitation import imitate_paraphrase
from tokenprint.authorship.attributor.model import Attributor, Description, HeldOut, Weights
from tokenprint.authorship.attributor.reading import Reader, Reading
from tokenprint.authorship.attributor.style import RECIPES, Evidence, Style
from tokenprint.authorship.attributor.verdicts import decide
from tokenprint.authorship.cache import digest
from tokenprint.authorship.corpus import Text, canonical, labels_of, screen_for_training
from tokenprint.errors import TokenprintError

MAX_TEXTS = 5000
"""Memory grows with the square of the number of texts, and time with the cube."""
MIN_TOPICS = 3

_FOLDS = 7
_MOST_PARTIAL_MODELS = 6
_RECORDED_PACKAGES = ("pytest-tokenprint", "scikit-learn", "sentencex", "markdown-it-py")


def train(texts: Iterable[Text], *, progress: bool = False) -> Attributor:
    """An attributor of the texts' families. What `screen_for_training` sets aside is left out."""
    usable = _usable(texts)
    families, labels = np.unique(labels_of(usable), return_inverse=True)
    names = tuple(map(str, families))
    folds = _folds(usable)
    with tqdm(total=folds.max() + 3, desc="Training", unit="step", disable=None if progress else True) as bar:
        documents = [Document.of(text.text) for text in usable]
        originals = Features.of(documents)
        imitations = Features.of(
            [Document.of(imitate_paraphrase(each)) for each in documents], rewriting.VIEWS
        )
        targets = np.eye(len(names))[labels]
        groups = np.arange(len(names)) % _MOST_PARTIAL_MODELS
        known_sets = [groups != group for group in np.unique(groups)]
        bar.update()
        results = []
        for fold in np.unique(folds):
            results.append(_hold_out(folds == fold, originals, imitations, targets, known_sets))
            bar.update()
        reader, _ = Reader.fit(originals, imitations, targets)
        bar.update()
    truth = labels[np.argsort(folds, kind="stable")]
    reading = Reading.joined([whole for whole, _ in results])
    whole = Trial(reading.evidence, truth, np.ones(len(names), bool))
    partial = [
        Trial(Evidence.joined([parts[place] for _, parts in results]), truth, known)
        for place, known in enumerate(known_sets)
    ]
    bars = {size: Bar.calibrate(whole, partial, size) for size in range(1, LARGEST_POOL + 1)}
    description = Description(
        families=names,
        held_out=_held_out(reading, truth, bars[1], names),
        made_by=_versions(),
        corpus_sha256=digest([(text.text, text.family) for text in usable]),
    )
    return Attributor(description, Weights(reader, bars))


def _usable(texts: Iterable[Text]) -> list[Text]:
    # A repeated text would be held out and trained on at once, and flatter every figure.
    distinct = {(canonical(text.text), text.family): text for text in texts}
    usable, _ = screen_for_training(replace(text, text=content) for (content, _), text in distinct.items())
    if len(usable) > MAX_TEXTS:
        raise TokenprintError(
            f"Training takes at most {MAX_TEXTS:,} texts, and found {len(usable):,}. Give it a sample."
        )
    return sorted(usable, key=lambda text: (text.text, text.family))


def _folds(texts: Sequence[Text]) -> Integers:
    """Each text's fold. A topic stays in one, and each family's topics are spread over several."""
    topics_of_family = defaultdict(set)
    for text in texts:
        topics_of_family[str(text.family)].add(text.topic)
    fold_of_topic: dict[str, int] = {}
    for family, topics in sorted(topics_of_family.items(), key=lambda item: (len(item[1]), item[0])):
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
) -> tuple[Reading, list[Evidence]]:
    """What the other texts say about the tested ones: all of them, and those of each set of families."""
    learnt, test = originals[~tested], originals[tested]
    reader, own = Reader.fit(learnt, imitations[~tested], targets[~tested])
    similarities = reader.space.compare(test, RECIPES)
    partial = []
    for known in known_sets:
        kept = targets[~tested] @ known > 0
        among_kept = {name: each.among(kept) for name, each in own.items()}
        to_kept = {name: each.to(kept) for name, each in similarities.items()}
        style = Style.fit(among_kept, learnt.measures["habits"][kept], targets[~tested][kept])
        partial.append(style.evidence(to_kept, test.measures["habits"]))
    return reader.read(test), partial


def _held_out(reading: Reading, truth: Integers, bar: Bar, families: Sequence[str]) -> HeldOut:
    decided = decide(reading, singly(len(truth)), bar, families)
    right = [each.best == families[label] for each, label in zip(decided, truth, strict=True)]
    answered = [each.family is not None for each in decided]
    return HeldOut(accuracy=float(np.mean(right)), answered=float(np.mean(answered)), texts=len(truth))


def _versions() -> dict[str, str]:
    return {
        each.name: each.version for name in _RECORDED_PACKAGES for each in metadata.distributions(name=name)
    }
