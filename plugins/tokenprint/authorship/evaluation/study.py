"""One corpus arranged for the experiments: what each version trains on, and what it is tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tokenprint.authorship.corpora.splits import split_by_topic
from tokenprint.authorship.corpus import ORIGINAL, Skipped, Text, labels_of, screen, screen_for_training
from tokenprint.errors import TokenprintError

_ALL_VERSIONS = "all"


@dataclass(frozen=True)
class Column:
    """A column of the paper's tables."""

    trained_on: str
    tested_on: str
    variant: str


@dataclass(frozen=True)
class Study:
    label: str
    train: dict[str, list[Text]]
    """The original texts to train on, by version. `dev` is arranged in the same way."""
    dev: dict[str, list[Text]]
    test: list[Text]

    @property
    def texts(self) -> list[Text]:
        learnt = (text for split in (self.train, self.dev) for own in split.values() for text in own)
        return list(dict.fromkeys([*learnt, *self.test]))

    def labels(self, version: str) -> list[str]:
        return sorted(set(labels_of(self.train[version], self.label)))

    def columns(self) -> dict[Column, list[int]]:
        """Return each column's positions in `test`. A version is tested only on the labels that it learnt."""
        columns: dict[Column, list[int]] = {}
        for version in self.train:
            learnt = self.labels(version)
            for position, text in enumerate(self.test):
                if getattr(text, self.label) in learnt:
                    columns.setdefault(Column(version, str(text.version), text.variant), []).append(position)
        order = sorted(columns, key=lambda c: (c.trained_on, c.tested_on, c.variant != ORIGINAL, c.variant))
        return {column: columns[column] for column in order}


def arrange(corpus: Sequence[Text], label: str = "family") -> tuple[Study, list[Skipped]]:
    """Return the study, and the texts that were set aside.

    With the label `family`, each version is trained separately. With `model`, all versions are trained together.
    """
    usable, skipped = screen(corpus)
    texts, leaked = split_by_topic(_with_versions(usable, label))
    skipped += leaked
    train, dev = {}, {}
    for version in sorted({str(text.version) for text in texts}):
        learnable, stopping, set_aside = _train_and_dev(texts, version, label)
        skipped += set_aside
        if learnable:
            train[version], dev[version] = learnable, stopping
    study = Study(label, train, dev, [text for text in texts if text.split == "test"])
    if not study.columns():
        cause = f" {len(skipped)} texts were set aside; the last: {skipped[-1].reason}" if skipped else ""
        raise TokenprintError(f"Evaluation needs texts to train on, and texts on other topics to test.{cause}")
    return study, skipped


def _with_versions(texts: list[Text], label: str) -> list[Text]:
    """Check that every text is labelled, and give all one version unless versions are to be trained separately."""
    labels_of(texts, label)
    if label == "family" and any(text.version for text in texts):
        labels_of(texts, "version")
        return texts
    return [replace(text, version=_ALL_VERSIONS) for text in texts]


def _train_and_dev(texts: Sequence[Text], version: str, label: str) -> tuple[list[Text], list[Text], list[Skipped]]:
    """Return a version's training texts, dev texts and skipped texts. The first two are empty if it cannot train."""
    originals = [text for text in texts if text.version == version and text.variant == ORIGINAL]
    training = [text for text in originals if text.split == "train"]
    try:
        learnable, too_few = screen_for_training(training, label)
    except TokenprintError as error:
        return [], [], [Skipped(text.id, f"in the version {version!r}: {error}") for text in training]
    learnt = set(labels_of(learnable, label))
    if dev := [text for text in originals if text.split == "dev" and getattr(text, label) in learnt]:
        return learnable, dev, too_few
    return [], [], too_few + [Skipped(text.id, f"the version {version!r} has no dev texts") for text in learnable]
