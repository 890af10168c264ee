"""The default attributor's figures, with the character n-gram baseline's from the same run.

    python benchmarks/authorship_attributor.py DATA [TABLE...] [--development]

DATA holds essays.jsonl, releases.jsonl, answers.jsonl and paraphrased.jsonl. Both classifiers learn from the train and
dev prompts and are scored on the test prompts. With --development the test prompts are not read, and some of the others
take their place: use that to choose a configuration.
"""

import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import click
import numpy as np
from scipy.sparse import vstack

from tokenprint.authorship import metrics
from tokenprint.authorship.attributor import Attribution, Attributor, train, training
from tokenprint.authorship.attributor.decision import POOL_TOO_SMALL, TOO_FEW
from tokenprint.authorship.attributor.document import Document
from tokenprint.authorship.attributor.features import TERM_VIEWS, Features
from tokenprint.authorship.attributor.rows import selected
from tokenprint.authorship.attributor.verification.sample import MIN_TOPICS
from tokenprint.authorship.corpora.splits import held_out_topics
from tokenprint.authorship.corpus import ORIGINAL, Text, labels_of, read_corpus
from tokenprint.authorship.evaluation.baselines import character_ngrams
from tokenprint.markdown import table

SIZES = (1, 5, 10, 20)
POOLS_PER_RELEASE = 100
MIXED_POOLS_PER_PAIR = 20
TIMED_TEXTS = 100
DEVELOPMENT_SHARE = 0.25
# For each group of corpora drawn at random: how many families are drawn, and how many releases in all.
DRAWN_CORPORA = {
    "3 or 4 releases": [(3, 3), (4, 4)] * 6,
    "5 to 10 releases": [(5, 5), (5, 5), (6, 6), (7, 7), (5, 8), (5, 10)] * 5,
}

Outcomes = list[tuple[Text, Attribution]]
"""Each text, or the first of each pool, with its attribution."""
Row = list[object]


@dataclass
class Setting:
    name: str
    texts: list[Text]

    @cached_property
    def learnt(self) -> list[Text]:
        return [text for text in self.texts if text.split != "test"]

    @cached_property
    def tested(self) -> list[Text]:
        return [text for text in self.texts if text.split == "test"]

    @cached_property
    def attributor(self) -> Attributor:
        return train(self.learnt)

    def baseline_guesses(self, texts: Sequence[Text]) -> list[str]:
        return list(character_ngrams(contents(self.learnt), labels_of(self.learnt)).predict(contents(texts)))

    def where(self, name: str, keep: Callable[[Text], bool]) -> "Setting":
        return Setting(name, [text for text in self.texts if keep(text)])

    def without(self, field: str, *values: str) -> tuple["Setting", "Setting"]:
        """The rest of the corpus, and the part that is left out."""
        return (
            self.where("", lambda text: getattr(text, field) not in values),
            self.where("", lambda text: getattr(text, field) in values),
        )


class Judged:
    """Some texts as one attributor sees them."""

    def __init__(self, attributor: Attributor, texts: Sequence[Text]) -> None:
        self._attributor, self._texts, self._findings = attributor, texts, attributor.examine(contents(texts))

    def singly(self) -> Outcomes:
        return [self._outcome(np.array([row])) for row in range(len(self._texts))]

    def pooled(self, size: int) -> Outcomes:
        """Each pool is one release's, as an endpoint's texts would be. A release with too few texts has none."""
        rng, models = np.random.default_rng(0), np.array(labels_of(self._texts, "model"))
        releases = [rows for model in np.unique(models) if len(rows := np.flatnonzero(models == model)) >= size]
        return [self._outcome(rng.choice(rows, size, False)) for rows in releases for _ in range(POOLS_PER_RELEASE)]

    def mixed(self, minority: int, trained: Sequence[str]) -> Outcomes:
        """Pools of ten. A trained release wrote the first few texts, and another family's release the rest."""
        rng, models, outcomes = np.random.default_rng(0), np.array(labels_of(self._texts, "model")), []
        rows_of = {model: rows for model in np.unique(models) if len(rows := np.flatnonzero(models == model)) >= 10}
        for few, many in product((rows_of[model] for model in trained), rows_of.values()):
            for _ in range(MIXED_POOLS_PER_PAIR if self._texts[few[0]].family != self._texts[many[0]].family else 0):
                first = rng.choice(few, minority, False)
                topics = {self._texts[row].topic for row in first}
                others = [row for row in rng.permutation(many) if self._texts[row].topic not in topics]
                outcomes.append(self._outcome(np.array([*first, *others[: 10 - minority]])))
        return outcomes

    def _outcome(self, rows: np.ndarray) -> tuple[Text, Attribution]:
        prompts = [self._texts[row].prompt for row in rows]
        return self._texts[rows[0]], self._attributor.judge(selected(self._findings, rows), prompts)[0]


class Corpora(NamedTuple):
    essays: Setting
    releases: Setting
    answers: Setting
    originals: Setting
    dipper: Setting
    joined: Setting
    versions: list[Setting]
    """The earlier and later essays, then the earlier and later answers."""

    @classmethod
    def read(cls, data: Path, development: bool) -> "Corpora":
        def read(*names: str) -> list[Text]:
            texts = [text for name in names for text in read_corpus(data / f"{name}.jsonl")]
            if not development:
                return texts
            texts = [text for text in texts if text.split != "test"]
            tested = held_out_topics(texts, DEVELOPMENT_SHARE)
            return [replace(text, split="test") if text.topic in tested else text for text in texts]

        joined = Setting("essays and releases", read("essays", "releases"))
        essays = joined.where("essays", lambda text: text.version != "other")
        answers, paraphrased = Setting("answers", read("answers")), Setting("", read("paraphrased"))
        return cls(
            essays,
            joined.where("releases", lambda text: text.version == "other"),
            answers,
            paraphrased.where("paraphrased, originals", lambda text: text.variant == ORIGINAL),
            paraphrased.where("DIPPER", lambda text: text.variant != ORIGINAL),
            joined,
            [
                Setting(f"{corpus.name}, {version}", corpus.without("version", version)[1].texts)
                for corpus in (essays, answers)
                for version in ("earlier", "later")
            ],
        )

    @property
    def clean(self) -> list[Setting]:
        return [*self.versions[:2], self.essays, self.joined, *self.versions[2:], self.originals]


def contents(texts: Sequence[Text]) -> list[str]:
    return [text.text for text in texts]


def right(outcomes: Outcomes) -> str:
    return f"{np.mean([each.family == text.family for text, each in outcomes]):.1%}" if outcomes else ""


def wrong(outcomes: Outcomes) -> str:
    if not outcomes or any(each.reason in (TOO_FEW, POOL_TOO_SMALL) for _, each in outcomes):
        return "none"
    return f"{np.mean([each.family not in (None, text.family) for text, each in outcomes]):.1%}"


def worst(outcomes: Outcomes) -> str:
    """The release that gets a wrong verdict most often."""
    by_model = defaultdict(list)
    for text, each in outcomes:
        by_model[text.model].append(each.family not in (None, text.family))
    share, model = max(((np.mean(each), model) for model, each in by_model.items()), default=(0, ""))
    return f"{model}, {share:.0%}" if share else ""


def scores(outcomes: Outcomes, baseline: list[str]) -> Row:
    truth, topics = [str(text.family) for text, _ in outcomes], [text.topic for text, _ in outcomes]
    ours = [[each.best for _, each in outcomes]]
    gain = metrics.difference(truth, ours, [baseline], topics)
    return [f"{metrics.score(truth, each, topics).value:.3f}" for each in (ours, [baseline])] + [gain]


def stranger_outcomes(source: Setting, strangers: Setting) -> list[Outcomes]:
    """Single texts and pools of each size: on the test prompts, then on the training prompts."""
    judged = [Judged(source.attributor, texts) for texts in (strangers.tested, strangers.learnt)]
    return [outcomes for each in judged for outcomes in (each.singly(), *map(each.pooled, SIZES[1:]))]


def summed(parts: Iterable[list[Outcomes]]) -> list[Outcomes]:
    return [[outcome for part in column for outcome in part] for column in zip(*parts, strict=True)]


def trained_releases(corpora: Corpora) -> Iterator[Row]:
    yield ["Trained on", "Tested on", "Macro-F1", "Baseline", "Gain", *(f"{size}, right / wrong" for size in SIZES)]
    for source, target in [*((each, each) for each in corpora.clean), (corpora.originals, corpora.dipper)]:
        judged = Judged(source.attributor, target.tested)
        outcomes = [judged.singly(), *map(judged.pooled, SIZES[1:])]
        guesses = scores(outcomes[0], source.baseline_guesses(target.tested))
        yield [source.name, target.name, *guesses, *(f"{right(each)} / {wrong(each)}" for each in outcomes)]


def paired_pools(corpora: Corpora) -> Iterator[Row]:
    """Half of the releases are tested, while the other half's texts on the test prompts are trained on.

    The corpora hold one text for each release and prompt, so a tested text's release cannot have trained on its prompt.
    """
    yield ["Corpus", "Paired pools right", "Wrong"]
    for setting in (corpora.essays, *corpora.versions[2:]):
        models, outcomes = sorted(set(labels_of(setting.texts, "model"))), []
        for half in (models[::2], models[1::2]):
            tested = [text for text in setting.tested if text.model in half]
            outcomes += Judged(train(text for text in setting.texts if text not in tested), tested).pooled(10)
        yield [setting.name, right(outcomes), wrong(outcomes)]


STRANGER_COLUMNS = [f"{prompts} prompts, {size}" for prompts in ("New", "Training") for size in SIZES]


def untrained_releases(corpora: Corpora) -> Iterator[Row]:
    yield ["Trained on", "Tested on", *STRANGER_COLUMNS, "Macro-F1", "Baseline", "Gain"]
    pairs = [way for pair in (corpora.versions[:2], corpora.versions[2:]) for way in (pair, pair[::-1])]
    for source, target in [*pairs, (corpora.essays, corpora.releases)]:
        outcomes = stranger_outcomes(source, target)
        guesses = scores(outcomes[0], source.baseline_guesses(target.tested))
        yield [source.name, target.name, *map(wrong, outcomes), *guesses]


def other_genres(corpora: Corpora) -> Iterator[Row]:
    yield ["Trained on", "Tested on", *STRANGER_COLUMNS[: len(SIZES)]]
    for source in (corpora.essays, corpora.versions[3]):
        for target in (corpora.answers if source is corpora.essays else corpora.essays, corpora.originals):
            # GPT-3.5 and text-davinci-003 are of the family that the other corpora call gpt.
            texts = [replace(t, family="gpt") if t.family in ("chatgpt", "davinci") else t for t in target.tested]
            judged = Judged(source.attributor, texts)
            yield [source.name, target.name, *map(wrong, (judged.singly(), *map(judged.pooled, SIZES[1:])))]


def untrained_families(corpora: Corpora) -> Iterator[Row]:
    yield ["Each family left out of", *STRANGER_COLUMNS, "Worst release, pools of ten"]
    for setting in corpora.clean:
        families = sorted(set(labels_of(setting.texts)))
        outcomes = summed(stranger_outcomes(*setting.without("family", family)) for family in families)
        yield [setting.name, *map(wrong, outcomes), worst(outcomes[SIZES.index(10)])]


def drawn_corpora(corpora: Corpora) -> Iterator[Row]:
    """A few releases are drawn at random and trained on, as a user's corpus might be. All the others are strangers."""
    yield ["Trained on", *(f"{size}, right" for size in SIZES), *STRANGER_COLUMNS, "Worst of ten", "Worst of twenty"]
    rng, learnt = np.random.default_rng(0), Counter((text.family, text.model) for text in corpora.joined.learnt)
    releases = sorted(release for release, texts in learnt.items() if texts >= MIN_TOPICS)
    for name, shapes in DRAWN_CORPORA.items():
        parts = []
        for families, size in shapes:
            rest, drawn = corpora.joined.without("model", *draw_releases(releases, families, size, rng))
            own = Judged(drawn.attributor, drawn.tested)
            parts.append([own.singly(), *map(own.pooled, SIZES[1:]), *stranger_outcomes(drawn, rest)])
            yield drawn_row(" ".join(sorted(set(labels_of(drawn.texts, "model")))), parts[-1])
        yield drawn_row(name, summed(parts))


def draw_releases(releases: Sequence[tuple[str, str]], families: int, size: int, rng: np.random.Generator) -> list[str]:
    """One release of each of some families, then any others until there are `size`."""
    chosen = rng.choice(sorted({family for family, _ in releases}), families, False)
    models = [rng.choice([model for family, model in releases if family == each]) for each in chosen]
    return [*models, *rng.choice([model for _, model in releases if model not in models], size - families, False)]


def drawn_row(name: str, outcomes: list[Outcomes]) -> Row:
    own, strangers = outcomes[: len(SIZES)], outcomes[len(SIZES) :]
    return [name, *map(right, own), *map(wrong, strangers), *(worst(strangers[SIZES.index(size)]) for size in (10, 20))]


def mixed_pools(corpora: Corpora) -> Iterator[Row]:
    """The share of pools of ten that are named after the author of a few of their texts."""
    yield ["Trained on", "2 texts", "3 texts"]
    for setting in (*corpora.versions[:2], corpora.essays):
        judged, trained = Judged(setting.attributor, corpora.joined.tested), set(labels_of(setting.texts, "model"))
        yield [setting.name, *(right(judged.mixed(minority, sorted(trained))) for minority in (2, 3))]


def release_left_out(corpora: Corpora) -> Iterator[Row]:
    yield ["Left out", *STRANGER_COLUMNS, "Right guesses", "Baseline's"]
    family_of = {str(text.model): text.family for text in corpora.joined.texts}
    parts, baseline = [], []
    for release, family in sorted(family_of.items()):
        if list(family_of.values()).count(family) > 1:
            rest, left_out = corpora.joined.without("model", release)
            parts.append(outcomes := stranger_outcomes(rest, left_out))
            baseline += (theirs := rest.baseline_guesses(left_out.tested))
            guessed = ([each.best for _, each in outcomes[0]], theirs)
            yield [release, *map(wrong, outcomes), *(f"{each.count(family) / len(each):.0%}" for each in guessed)]
    outcomes = summed(parts)
    ours, theirs, gain = scores(outcomes[0], baseline)
    yield ["all, with macro-F1", *map(wrong, outcomes), ours, f"{theirs}, a gain of {gain}"]


def speed(corpora: Corpora) -> Iterator[Row]:
    """The CPU time of one thread, with nothing remembered. Answers fill the essays up to 2,000 texts."""
    texts = corpora.joined.texts + corpora.versions[2].without("family", "yi")[1].texts
    texts, sample = texts[:2000], contents(corpora.essays.texts[:: len(corpora.essays.texts) // TIMED_TEXTS])
    yield ["", "Seconds"]
    start = time.process_time()
    attributor = train(texts)
    yield [f"Train on {len(texts):,} texts", f"{time.process_time() - start:.0f}"]
    with tempfile.TemporaryDirectory() as folder:
        attributor.save(folder)
        megabytes, start = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6, time.process_time()
        attributor = Attributor.load(folder)
    attributor.attribute(sample[:1])
    yield [f"Load the model ({megabytes:.0f} MB) and attribute a first text", f"{time.process_time() - start:.1f}"]
    start = time.process_time()
    for text in sample:
        attributor.attribute([text])
    yield ["Attribute each further text on its own", f"{(time.process_time() - start) / len(sample):.3f}"]


@contextmanager
def remembering_features() -> Iterator[None]:
    """Compute each text's features once, since over a hundred models are trained on the same texts."""
    extract = Features.of
    features_of = cache(lambda text, views: extract([Document.of(text)], views))

    def stacked(documents: Sequence[Document], views: Iterable[str] = TERM_VIEWS) -> Features:
        rows = [features_of(document.text, tuple(views)) for document in documents]
        return Features(
            {view: vstack([row.counts[view] for row in rows]) for view in rows[0].counts},
            {view: np.vstack([row.measures[view] for row in rows]) for view in rows[0].measures},
            np.concatenate([row.unbroken for row in rows]),
        )

    imitate = training.imitate_paraphrase
    imitation_of = cache(lambda text: imitate(Document.of(text)))
    with (
        mock.patch.object(Features, "of", stacked),
        mock.patch.object(Document, "of", cache(Document.of)),
        mock.patch.object(training, "imitate_paraphrase", lambda document: imitation_of(document.text)),
    ):
        yield


TABLES = {
    each.__name__: each
    for each in (
        trained_releases,
        untrained_releases,
        other_genres,
        paired_pools,
        mixed_pools,
        drawn_corpora,
        release_left_out,
        untrained_families,
    )
}


def show(name: str, rows: Iterator[Row]) -> None:
    """Print each row as it comes, since a table takes minutes."""
    header = list(map(str, next(rows)))
    click.echo(f"\n{name}\n\n{table(header, [])}")
    for row in rows:
        click.echo(table(header, [row]).splitlines()[-1])


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("tables", nargs=-1, type=click.Choice([*TABLES, "speed"]))
@click.option("--development", is_flag=True, help="Leave the test prompts unread.")
def main(data: Path, tables: Sequence[str], development: bool) -> None:
    corpora, wanted = Corpora.read(data, development), tables or [*TABLES, "speed"]
    with remembering_features():
        for name in (name for name in wanted if name in TABLES):
            show(name, TABLES[name](corpora))
    if "speed" in wanted:
        show("speed", speed(corpora))


if __name__ == "__main__":
    main()
