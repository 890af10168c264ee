"""The fast relation scorer beside a cross-encoder: accuracy, speed, and growth with a text's length.

python benchmarks/authorship_graphs.py accuracy SCORER PAIRS.jsonl...
python benchmarks/authorship_graphs.py speed SCORER CORPUS.jsonl...
python benchmarks/authorship_graphs.py length SCORER CORPUS.jsonl

SCORER is a folder from `tokenprint authorship train-scorer`. Times are the CPU time of one thread, which
other load barely moves, from an empty cache with the models loaded. `length` reads /proc, so it needs Linux.
"""

import multiprocessing
import os
import random
import re
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from unittest import mock

import click
import torch

from tokenprint.authorship import pretrained
from tokenprint.authorship.corpus import read_corpus
from tokenprint.authorship.graphs.builder import Graph, GraphBuilder
from tokenprint.authorship.graphs.fast_scorer import FastScorer
from tokenprint.authorship.graphs.relation_pairs import Pair, agreement, read_pairs
from tokenprint.authorship.graphs.relations import CrossEncoder, Scorer
from tokenprint.markdown import table

STAND_IN = "cross-encoder/nli-MiniLM2-L6-H768"
WARM_UP = "This loads the models. It is not timed."

scorer_argument = click.argument("scorer", type=click.Path(exists=True, path_type=Path))
files_argument = click.argument("files", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@scorer_argument
@files_argument
def accuracy(scorer: Path, files: Sequence[Path]) -> None:
    scorers = [FastScorer.load(scorer), CrossEncoder(STAND_IN)]
    tests = {file.stem: [pair for pair in read_pairs(file) if pair.split == "test"] for file in files}
    rows = [[name, len(pairs), *(precise(each, pairs) for each in scorers)] for name, pairs in tests.items()]
    click.echo(table(["Test pairs", "n", *(each.name for each in scorers)], rows))


@main.command()
@scorer_argument
@files_argument
@click.option("--texts", default=5, show_default=True, help="How many to draw from each corpus.")
def speed(scorer: Path, files: Sequence[Path], texts: int) -> None:
    fast = fast_builder(scorer)
    slow = GraphBuilder(fast.encoder, CrossEncoder(STAND_IN, torch.float32))
    timed(slow, WARM_UP)
    with mock.patch.object(pretrained, "fastest_dtype", return_value=torch.float32):
        fast_in_fp32 = fast_builder(scorer)
    rows = []
    for file in files:
        runs = [[timed(each, text) for each in (slow, fast, fast_in_fp32)] for text in sample(file, texts)]
        crossed, *quick = (fmean(seconds for seconds, _ in column) for column in zip(*runs, strict=True))
        size = fmean(len(run[0][1].units) for run in runs)
        rows.append([file.stem, f"{size:.0f}", f"{crossed:.1f} s", *(f"{s:.2f} s, {crossed / s:.0f}x" for s in quick)])
    header = ["Corpus", "Units", "Cross-encoder, fp32", f"Fast, {pretrained.fastest_dtype()}", "Fast, fp32"]
    click.echo(table(header, rows))


@main.command()
@scorer_argument
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
def length(scorer: Path, corpus: Path) -> None:
    texts = sample(corpus, 20)
    rows = []
    for joined in (1, 10, 20):
        long_texts = ["\n\n".join(texts[start : start + joined]) for start in range(0, len(texts), joined)]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            rows.append([joined, *fresh.submit(cost, scorer, long_texts).result()])
    click.echo(table(["Texts joined", "Units", "Pairs", "Time", "Peak memory"], rows))


def precise(scorer: Scorer, pairs: Sequence[Pair]) -> str:
    score = agreement(scorer, pairs)
    return f"{score.value:.3f} ({score.low:.3f} to {score.high:.3f})"


def fast_builder(folder: Path) -> GraphBuilder:
    scorer = FastScorer.load(folder)
    builder = GraphBuilder(scorer.encoder, scorer)
    timed(builder, WARM_UP)
    return builder


def sample(corpus: Path, size: int) -> list[str]:
    return [text.text for text in random.Random(0).sample(read_corpus(corpus), size)]


def timed(builder: GraphBuilder, text: str) -> tuple[float, Graph]:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, TOKENPRINT_CACHE=empty):
        start = time.process_time()
        [graph] = builder.build([text])
        return time.process_time() - start, graph


def cost(scorer: Path, texts: Sequence[str]) -> list[str]:
    builder = fast_builder(scorer)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak, which loading the model has set.
    resting = peak_megabytes()
    runs = [timed(builder, text) for text in texts]
    return [
        f"{fmean(len(graph.units) for _, graph in runs):.0f}",
        f"{fmean(graph.pairs.shape[1] for _, graph in runs):,.0f}",
        f"{fmean(seconds for seconds, _ in runs):.2f} s",
        f"{resting:.0f} + {peak_megabytes() - resting:.0f} MB",
    ]


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


if __name__ == "__main__":
    main()
