"""Training one system on one version with one seed. Finished trials are kept, so an evaluation resumes."""

import multiprocessing
import platform
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from multiprocessing.queues import Queue
from typing import Any, Literal

import numpy as np
import torch
from pydantic import BaseModel

from tokenprint.authorship.cache import cached, digest
from tokenprint.authorship.corpus import Text, labels_of
from tokenprint.authorship.evaluation import baselines
from tokenprint.authorship.evaluation.finetuning import finetune
from tokenprint.authorship.evaluation.study import Study
from tokenprint.authorship.graphs import fitting
from tokenprint.authorship.graphs.builder import Edges, Graph, GraphBuilder
from tokenprint.authorship.graphs.networks import Design

_RECIPE = 1  # Increase this whenever training changes, or the cache will serve outdated outcomes.

Control = Literal["no edges", "shuffled edges", "shuffled labels"]
SURFACE_MODELS = {"character n-grams": baselines.character_ngrams, "length alone": baselines.length_alone}


@dataclass(frozen=True)
class Network:
    design: Design
    control: Control | None = None


@dataclass(frozen=True)
class Transformer:
    name: str
    identity: str


System = Network | Transformer | str
"""A string is one of `SURFACE_MODELS`."""


@dataclass(frozen=True)
class Trial:
    system: System
    version: str
    seed: int


class Outcome(BaseModel):
    guesses: list[str]
    """The guessed label of each of the study's test texts."""
    dev_loss: float = 0.0
    hardware: str


Runner = Callable[[Sequence[Trial]], dict[Trial, Outcome]]


def controlled(graph: Graph, edges: Edges, control: Control | None, rng: np.random.Generator) -> Edges:
    """Apply `control` to the edges. Shuffling keeps the shape and scores, and moves sentences to other nodes."""
    if control == "no edges":
        return Edges(edges.ends[:, :0], edges.features[:0])
    if control == "shuffled edges":
        return Edges(rng.permutation(len(graph.units))[edges.ends], edges.features)
    return edges


@dataclass(frozen=True)
class _Bench:
    study: Study
    graphs: dict[str, Graph]
    progress: bool

    def run_all(self, trials: list[Trial]) -> list[bytes]:
        return list(map(self.run, trials))

    def run(self, trial: Trial) -> bytes:
        train = self.study.train[trial.version]
        texts, labels = [text.text for text in train], labels_of(train, self.study.label)
        unseen = [text.text for text in self.study.test]
        dev_loss = 0.0
        if isinstance(trial.system, Network):
            guesses, dev_loss = self._run_network(trial.system, trial.version, trial.seed)
        elif isinstance(trial.system, Transformer):
            guesses = finetune(trial.system.name, texts, labels, trial.seed, progress=self.progress)(unseen)
        else:
            guesses = SURFACE_MODELS[trial.system](texts, labels).predict(unseen).tolist()
        hardware = torch.cuda.get_device_name() if torch.cuda.is_available() else f"{platform.machine()} CPU"
        return Outcome(guesses=guesses, dev_loss=dev_loss, hardware=hardware).model_dump_json().encode()

    def _run_network(self, system: Network, version: str, seed: int) -> tuple[list[str], float]:
        names, design = self.study.labels(version), system.design
        rng = np.random.default_rng(seed)

        def example(text: Text, label: int = 0) -> Any:
            graph = self.graphs[text.id]
            edges = controlled(graph, graph.edges(design.threshold, design.encoding), system.control, rng)
            return fitting.example(graph, edges, label)

        def labelled(texts: list[Text]) -> list[Any]:
            labels = [names.index(name) for name in labels_of(texts, self.study.label)]
            if system.control == "shuffled labels":
                random.Random(seed).shuffle(labels)
            return list(map(example, texts, labels))

        train, dev = labelled(self.study.train[version]), labelled(self.study.dev[version])
        network, dev_loss = fitting.fit(design, len(names), train, dev, seed, progress=self.progress)
        logits = fitting.logits(network, list(map(example, self.study.test)))
        return [names[index] for index in logits.argmax(dim=1)], dev_loss


@contextmanager
def runner(study: Study, builder: GraphBuilder, jobs: int = 1) -> Iterator[Runner]:
    """Runs trials, `jobs` at a time."""
    graphs = builder.build([text.text for text in study.texts])
    bench = _Bench(study, {text.id: graph for text, graph in zip(study.texts, graphs, strict=True)}, jobs == 1)
    producer = f"trials {digest([_RECIPE, study, builder.encoder.identity, builder.scorer.identity])}"
    with _in_workers(bench, jobs) if jobs > 1 else nullcontext(bench.run_all) as compute:

        def run(trials: Sequence[Trial]) -> dict[Trial, Outcome]:
            chunk = 1 if jobs == 1 else 8 * jobs
            saved = cached(producer, trials, compute, chunk=chunk, activity="Evaluating", unit="trial")
            return dict(zip(trials, map(Outcome.model_validate_json, saved), strict=True))

        yield run


@contextmanager
def _in_workers(bench: _Bench, jobs: int) -> Iterator[Callable[[list[Trial]], list[bytes]]]:
    context = multiprocessing.get_context("spawn")  # A forked process cannot use the GPU.
    # The bench goes through a queue. If it were an argument, each worker could start only after the previous one had
    # finished its imports.
    delivery: Queue[_Bench] = context.Queue()
    delivery.cancel_join_thread()
    for _ in range(jobs):
        delivery.put(bench)
    threads = max(1, torch.get_num_threads() // jobs)
    with ProcessPoolExecutor(jobs, context, _start_worker, (delivery, threads)) as pool:
        yield lambda trials: list(pool.map(_run_in_worker, trials))


_worker_bench: _Bench


def _start_worker(delivery: "Queue[_Bench]", threads: int) -> None:
    global _worker_bench
    _worker_bench = delivery.get()
    torch.set_num_threads(threads)


def _run_in_worker(trial: Trial) -> bytes:
    return _worker_bench.run(trial)
