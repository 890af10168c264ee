"""The default attributor's figures, each beside the character n-gram baseline's from the same run.

    python benchmarks/authorship_attributor.py DATA

DATA holds essays.jsonl and paraphrased.jsonl, and perhaps answers.jsonl. Both classifiers learn from the train
and dev prompts and are scored on the test prompts.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from tokenprint.authorship import metrics
from tokenprint.authorship.attributor import Attributor, train
from tokenprint.authorship.corpus import ORIGINAL, Text, labels_of, read_corpus
from tokenprint.authorship.evaluation.baselines import character_ngrams
from tokenprint.errors import TokenprintError

Result = TypeVar("Result")

POOL_SIZE = 10
POOLS_PER_AUTHOR = 25
TIMED_TEXTS = 100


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

    @cached_property
    def baseline(self) -> Pipeline:
        return character_ngrams(contents(self.learnt), labels_of(self.learnt))

    def where(self, name: str, keep: Callable[[Text], bool]) -> "Setting":
        return Setting(f"{self.name} {name}", [text for text in self.texts if keep(text)])


def contents(texts: Sequence[Text]) -> list[str]:
    return [text.text for text in texts]


def pools_of(texts: Sequence[Text]) -> list[list[Text]]:
    """Each pool is one model's, as an endpoint's texts would be."""
    rng = np.random.default_rng(0)
    authors = [[text for text in texts if text.model == model] for model in sorted({*labels_of(texts, "model")})]
    return [
        [own[row] for row in rng.choice(len(own), POOL_SIZE, replace=False)]
        for own in authors
        for _ in range(POOLS_PER_AUTHOR)
    ]


def pooled_verdicts(attributor: Attributor, texts: Sequence[Text]) -> list[tuple[str | None, str | None]]:
    """The true family and the verdict of each pool."""
    return [(pool[0].family, attributor.pool(contents(pool)).family) for pool in pools_of(texts)]


def share(flags: Sequence[bool]) -> str:
    return f"{np.mean(flags):.1%}" if len(flags) else "none"


def wrong_share(verdicts: Sequence[tuple[str | None, str | None]]) -> str:
    return share([verdict not in (None, family) for family, verdict in verdicts])


def compare(source: Setting, target: Setting) -> list[object]:
    texts, truth = contents(target.tested), labels_of(target.tested)
    topics = [text.topic for text in target.tested]
    attributions = source.attributor.attribute(texts)
    ours, theirs = [[each.best for each in attributions]], [list(source.baseline.predict(texts))]
    return [
        source.name if source is target else f"{source.name} -> {target.name}",
        metrics.score(truth, ours, topics),
        metrics.score(truth, theirs, topics),
        metrics.difference(truth, ours, theirs, topics),
        share([each.family is not None for each in attributions]),
        wrong_share([(family, each.family) for family, each in zip(truth, attributions, strict=True)]),
        *([] if source is target else [wrong_share(pooled_verdicts(source.attributor, target.tested))]),
    ]


def abstention(setting: Setting) -> list[object]:
    """Each family is left out in turn, of training and of calibration.

    The baseline cannot abstain, so it is cut at whichever probability answers as many known texts as the
    attributor does. That cut is chosen on the test texts, which favours it.
    """
    texts, truth = contents(setting.tested), np.array(labels_of(setting.tested))
    ours, theirs, named_pools = [], [], []
    for stranger in tqdm(np.unique(truth), desc=setting.name, disable=None, leave=False):
        without = Setting("", [text for text in setting.texts if text.family != stranger])
        known = truth != stranger
        attributions = without.attributor.attribute(texts)
        answered = np.array([each.family is not None for each in attributions])
        ours.append([known, answered, np.array([each.best for each in attributions]) == truth])
        chances = without.baseline.predict_proba(texts)
        cut = np.quantile(chances.max(axis=1)[known], 1 - answered[known].mean())
        guesses = without.baseline.classes_[chances.argmax(axis=1)]
        theirs.append([known, chances.max(axis=1) >= cut, guesses == truth])
        strange = [text for text in setting.tested if text.family == stranger]
        named_pools += pooled_verdicts(without.attributor, strange)
    cells: list[object] = [setting.name]
    for outcomes in (ours, theirs):
        known, answered, right = np.hstack(outcomes)
        cells.append(" / ".join(map(share, (~answered[~known], answered[known], right[known & answered]))))
    return [*cells, wrong_share(named_pools)]


def pooling(setting: Setting) -> list[object]:
    pools = pools_of(setting.tested)
    ours = [setting.attributor.pool(contents(pool)) for pool in pools]
    chances = dict(zip(setting.tested, setting.baseline.predict_log_proba(contents(setting.tested)), strict=True))
    theirs = [setting.baseline.classes_[np.sum([chances[text] for text in pool], axis=0).argmax()] for pool in pools]
    columns = ([each.family for each in ours], [each.best for each in ours], theirs)
    right = ([name == pool[0].family for name, pool in zip(names, pools, strict=True)] for names in columns)
    verdicts = [(pool[0].family, each.family) for pool, each in zip(pools, ours, strict=True)]
    return [setting.name, *map(share, right), wrong_share(verdicts)]


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def speed(texts: Sequence[Text]) -> list[list[object]]:
    """The attributor keeps no cache on disk, so every run is a cold one."""
    attributor, training = timed(lambda: train(texts))
    baseline, baseline_training = timed(lambda: character_ngrams(contents(texts), labels_of(texts)))
    sample = contents(texts[:: max(1, len(texts) // TIMED_TEXTS)])
    _, each = timed(lambda: [attributor.attribute([text]) for text in sample])
    _, baseline_each = timed(lambda: [baseline.predict([text]) for text in sample])
    with tempfile.TemporaryDirectory() as folder:
        attributor.save(folder)
        megabytes = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
        _, loading = timed(lambda: Attributor.load(folder))
    return [
        [f"Train on {len(texts):,} texts", f"{training:.1f} s", f"{baseline_training:.1f} s"],
        ["Attribute a text on its own", f"{each / len(sample):.3f} s", f"{baseline_each / len(sample):.3f} s"],
        [f"Load the model ({megabytes:.0f} MB)", f"{loading:.2f} s", ""],
    ]


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def releases(corpus: Setting) -> list[Setting]:
    return [
        corpus.where("earlier", lambda text: text.version == "earlier"),
        corpus.where("later", lambda text: text.version == "later"),
    ]


def report(data: Path) -> None:
    def read(name: str) -> Setting:
        return Setting(name, read_corpus(data / f"{name}.jsonl"))

    essays, paraphrased = read("essays"), read("paraphrased")
    original = paraphrased.where("original", lambda text: text.variant == ORIGINAL)
    dipper = paraphrased.where("dipper", lambda text: text.variant != ORIGINAL)
    pairs = [releases(essays), *([releases(read("answers"))] if (data / "answers.jsonl").exists() else [])]
    clean = [*pairs[0], essays, original, *(each for pair in pairs[1:] for each in pair)]

    header = ["", "Attributor", "Baseline", "Difference", "Verdicts", "Wrong verdicts", "Wrong, pooled"]
    table("1. Clean text: macro-F1 of the best guess", header[:-1], [compare(each, each) for each in clean])
    table("2. Paraphrased", header, [compare(original, dipper)])
    table("3. Across releases", header, [compare(*way) for pair in pairs for way in (pair, pair[::-1])])
    table(
        "4. A family left out: its texts refused / known texts answered / those answers right",
        ["", "Attributor", "Baseline", "Its pools named"],
        [abstention(each) for each in clean],
    )
    table(
        f"5. Pools of {POOL_SIZE} texts given the right family",
        ["", "As the verdict", "As the best guess", "Baseline's guess", "Wrong verdicts"],
        [pooling(each) for each in clean],
    )
    table("6. Speed", ["", "Attributor", "Baseline"], speed(essays.texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    try:
        report(parser.parse_args().data)
    except TokenprintError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
