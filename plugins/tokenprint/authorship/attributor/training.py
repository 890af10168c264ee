"""Fitting an attributor, and calibrating it on topics, releases and families that it has not seen."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import metadata

import numpy as np
from tqdm import tqdm

from tokenprint.authorship.attributor import paraphrases
from tokenprint.authorship.attributor.analysis import Analyser, Analysis
from tokenprint.authorship.attributor.document import Document
from tokenprint.authorship.attributor.features import Features, Flags, Integers
from tokenprint.authorship.attributor.guessing import Guesser
from tokenprint.authorship.attributor.imitation import imitate_paraphrase
from tokenprint.authorship.attributor.model import Attributor, Description, HeldOut, Weights
from tokenprint.authorship.attributor.releases import Release, releases_of, topics_by_release
from tokenprint.authorship.attributor.rows import joined, selected
from tokenprint.authorship.attributor.style import RECIPES
from tokenprint.authorship.attributor.verification import sample as verification
from tokenprint.authorship.attributor.verification.sample import Sample
from tokenprint.authorship.attributor.verification.scores import Scores, scores_by_known_set
from tokenprint.authorship.attributor.verification.verifier import Verifier
from tokenprint.authorship.cache import digest
from tokenprint.authorship.corpus import Text, labels_of, screen_for_training, visible
from tokenprint.errors import TokenprintError

MAX_TEXTS = 5000
"""Memory grows with the square of the number of texts, and time with the cube."""
# With three topics, a family still has others to be learnt from when one is held out.
MIN_TOPICS = 3

# More folds make each fold's model closer to the final one, and each costs another fit.
_FOLDS = 7
_RECORDED_PACKAGES = ("pytest-tokenprint", "scikit-learn", "sentencex", "markdown-it-py")


def train(texts: Iterable[Text], *, progress: bool = False) -> Attributor:
    """An attributor of the texts' families. What `screen_for_training` sets aside is left out."""
    usable = _usable(texts)
    written_by = releases_of(usable, verification.MIN_TOPICS)
    releases, families = sorted(set(written_by)), tuple(sorted(set(labels_of(usable))))
    folds = _folds(usable, written_by)
    with tqdm(total=folds.max() + 4, desc="Training", unit="step", disable=None if progress else True) as bar:
        documents = [Document.of(text.text) for text in usable]
        imitations = Features.of([Document.of(imitate_paraphrase(each)) for each in documents], paraphrases.VIEWS)
        sample = Sample(
            Features.of(documents),
            labels=np.array([releases.index(release) for release in written_by]),
            topics=np.unique([text.topic for text in usable], return_inverse=True)[1],
            prompts=[text.prompt for text in usable],
            folds=folds,
            family_of=np.array([families.index(release.family) for release in releases]),
            is_mixture=np.array([release.is_mixture for release in releases]),
        )
        bar.update()
        by_fold = []
        for fold in np.unique(folds):
            by_fold.append(_hold_out(folds == fold, sample, imitations))
            bar.update()
        in_order = np.argsort(np.argsort(folds, kind="stable"))
        analysis, *held_out = (selected(joined(parts), in_order) for parts in zip(*by_fold, strict=True))
        analyser, own = Analyser.fit(sample.features, imitations, sample.targets)
        bar.update()
        verifier, passed = None, np.zeros(len(usable), bool)
        if sample.known_sets:
            everything = np.ones(len(usable), bool)
            trained = scores_by_known_set(sample, everything, everything, own, own)
            verifier, passed = Verifier.calibrate(sample, held_out, trained)
        bar.update()
    guesser = Guesser.fit(analysis.evidence, sample.labels, sample.family_of)
    description = Description(
        families=families,
        releases=tuple(releases),
        held_out=_held_out(sample, analysis, guesser, passed),
        made_by=_versions(),
        corpus_sha256=digest([(text.text, *release) for text, release in zip(usable, written_by, strict=True)]),
    )
    return Attributor(description, Weights(analyser, guesser, verifier))


def _usable(texts: Iterable[Text]) -> list[Text]:
    # Repeats are dropped, because a text that is both held out and trained on would inflate every figure.
    distinct = {(visible(text.text), text.family): text for text in texts}
    usable, _ = screen_for_training(replace(text, text=content) for (content, _), text in distinct.items())
    if len(usable) > MAX_TEXTS:
        raise TokenprintError(
            f"Training takes at most {MAX_TEXTS:,} texts, and found {len(usable):,}. Give it a sample."
        )
    return sorted(usable, key=lambda text: (text.text, text.family))


def _folds(texts: Sequence[Text], releases: Sequence[Release]) -> Integers:
    """Each text's fold. A topic stays in one, and each release's topics are spread over several."""
    for family in sorted({release.family for release in releases}):
        if (topics := len({text.topic for text in texts if text.family == family})) < MIN_TOPICS:
            raise TokenprintError(
                f"Training needs {MIN_TOPICS} topics for each family, to test on topics that it has not seen, "
                f'and {family!r} has {topics}. Add texts on other topics, or correct "topic_id".'
            )
    fold_of_topic: dict[str, int] = {}
    for _, own in sorted(topics_by_release(texts, releases).items(), key=lambda item: (len(item[1]), item[0])):
        for topic in sorted(own, key=digest):
            fold_of_topic.setdefault(topic, len(fold_of_topic) % _FOLDS)
    return np.array([fold_of_topic[text.topic] for text in texts])


def _hold_out(tested: Flags, sample: Sample, imitations: Features) -> tuple[Analysis, *tuple[Scores, ...]]:
    """Train without the `tested` texts. Return their analysis, then their scores under each of the known sets."""
    test = sample.features[tested]
    analyser, own = Analyser.fit(sample.features[~tested], imitations[~tested], sample.targets[~tested])
    scores = scores_by_known_set(sample, ~tested, tested, own, analyser.space.compare(test, RECIPES))
    return analyser.analyse(test), *scores


def _held_out(sample: Sample, analysis: Analysis, guesser: Guesser, passed: Flags) -> HeldOut:
    answered = passed & ~analysis.rewritten
    nearest = sample.family_of[analysis.evidence.scores.argmax(axis=1)]
    right = np.where(answered, nearest, guesser.scores(analysis).argmax(axis=1)) == sample.family_of[sample.labels]
    return HeldOut(accuracy=float(right.mean()), answered=float(answered.mean()), texts=len(right))


def _versions() -> dict[str, str]:
    return {each.name: each.version for name in _RECORDED_PACKAGES for each in metadata.distributions(name=name)}
