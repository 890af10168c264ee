"""The paper's classifier: one graph network, with the encoder and scorer that built its graphs.

A network only ranks the families that it knows. Its guess becomes a verdict where the default attributor, trained on
the same texts, verifies a release of that family.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import torch
from pydantic import BaseModel

from tokenprint.authorship import attributor
from tokenprint.authorship.attributor import Attribution, Attributor
from tokenprint.authorship.attributor.decision import TOO_FEW, UNCALIBRATED
from tokenprint.authorship.attributor.training import MAX_TEXTS
from tokenprint.authorship.cache import digest
from tokenprint.authorship.corpora.splits import held_out_topics
from tokenprint.authorship.corpus import Text, labels_of, problem_with
from tokenprint.authorship.defaults import GRAPH_MODEL_FILE
from tokenprint.authorship.graphs import checkpoints, fitting
from tokenprint.authorship.graphs.builder import GraphBuilder
from tokenprint.authorship.graphs.encoder import Encoder
from tokenprint.authorship.graphs.fast_scorer import FastScorer
from tokenprint.authorship.graphs.networks import Design, GraphNetwork
from tokenprint.authorship.graphs.relations import CrossEncoder
from tokenprint.errors import TokenprintError

_ATTRIBUTOR_FOLDER = "attributor"


class ClassifierDescription(BaseModel):
    kind: Literal["graph-classifier"] = "graph-classifier"
    format: Literal[1, 2] = 2
    """Format 1 has no attributor."""
    design: Design
    label: str
    labels: list[str]
    node_size: int
    encoder: checkpoints.Provenance
    scorer: checkpoints.Provenance | Literal["fast"]
    """A cross-encoder, or the fast scorer that is saved in the same folder."""
    attributor_corpus_sha256: str | None = None
    """None where the corpus was too small for an attributor that gives verdicts."""


@dataclass(frozen=True)
class GraphClassifier:
    description: ClassifierDescription
    builder: GraphBuilder
    network: GraphNetwork
    attributor: Attributor | None

    @classmethod
    def train(
        cls, texts: Sequence[Text], builder: GraphBuilder, design: Design, label: str = "family", seed: int = 0
    ) -> Self:
        """Train a classifier. A seventh of the topics is held out, to decide when to stop."""
        truth = labels_of(texts, label)
        labels = sorted(set(truth))
        dev_topics = held_out_topics(texts)
        if not dev_topics:
            raise TokenprintError("Training needs texts on two topics or more from each model.")
        graphs = builder.build([text.text for text in texts])
        train: list[object] = []
        dev: list[object] = []
        for text, graph, name in zip(texts, graphs, truth, strict=True):
            edges = graph.edges(design.threshold, design.encoding)
            (dev if text.topic in dev_topics else train).append(fitting.example(graph, edges, labels.index(name)))
        network, _ = fitting.fit(design, len(labels), train, dev, seed)
        verifying = _attributor_of(texts, label)
        description = ClassifierDescription(
            design=design,
            label=label,
            labels=labels,
            node_size=graphs[0].vectors.shape[1],
            encoder=checkpoints.Provenance.of(builder.encoder.name),
            scorer="fast" if isinstance(builder.scorer, FastScorer) else checkpoints.Provenance.of(builder.scorer.name),
            attributor_corpus_sha256=verifying.description.corpus_sha256 if verifying else None,
        )
        return cls(description, builder, network, verifying)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = checkpoints.load_description(folder / GRAPH_MODEL_FILE, ClassifierDescription)
        network = GraphNetwork(description.design, description.node_size, len(description.labels))
        checkpoints.load_weights(folder / GRAPH_MODEL_FILE, network)
        scorer = (
            FastScorer.load(folder) if description.scorer == "fast" else CrossEncoder(description.scorer.checked_name())
        )
        verifying = Attributor.load(folder / _ATTRIBUTOR_FOLDER) if description.attributor_corpus_sha256 else None
        if verifying and verifying.description.corpus_sha256 != description.attributor_corpus_sha256:
            raise TokenprintError(f"{folder / _ATTRIBUTOR_FOLDER} is another model's. Train again.")
        return cls(description, GraphBuilder(Encoder(description.encoder.checked_name()), scorer), network, verifying)

    def save(self, folder: Path) -> None:
        if isinstance(self.builder.scorer, FastScorer):
            self.builder.scorer.save(folder)
        if self.attributor:
            self.attributor.save(folder / _ATTRIBUTOR_FOLDER)
        checkpoints.save(folder / GRAPH_MODEL_FILE, self.description, self.network)

    @property
    def why_no_verdicts(self) -> str | None:
        """Why this classifier only ever guesses, if it does."""
        if self.attributor:
            return self.attributor.why_no_verdicts
        return UNCALIBRATED if self.description.format == 1 else TOO_FEW

    @property
    def limits(self) -> list[str]:
        return self.attributor.limits if self.attributor else []

    def attribute(self, texts: Sequence[str]) -> list[Attribution]:
        """An attribution for each text, whose `best` is the network's."""
        checked = self.attributor.attribute(texts) if self.attributor else [self._unchecked()] * len(texts)
        rows = iter(self._log_probabilities([text for text in texts if not problem_with(text)]))
        return [
            Attribution("", None, problem) if (problem := problem_with(text)) else self._agreed(next(rows), each)
            for text, each in zip(texts, checked, strict=True)
        ]

    def pool(self, texts: Sequence[str], prompts: Sequence[str | None] | None = None) -> Attribution:
        """One attribution for texts that share an author. A repeated text counts once."""
        if not (usable := sorted({text for text in texts if not problem_with(text)})):
            return Attribution("", None, "no text can be used")
        checked = self.attributor.pool(texts, prompts) if self.attributor else self._unchecked()
        return self._agreed(self._log_probabilities(usable).sum(dim=0), checked)

    def _unchecked(self) -> Attribution:
        return Attribution("", None, str(self.why_no_verdicts))

    def _agreed(self, log_probabilities: torch.Tensor, checked: Attribution) -> Attribution:
        guess = self.description.labels[int(log_probabilities.argmax())]
        if checked.family in (None, guess):
            return replace(checked, best=guess)
        return Attribution(
            guess, None, f"the signs disagree: the graph points to {guess}, the style to {checked.family}"
        )

    def _log_probabilities(self, texts: Sequence[str]) -> torch.Tensor:
        if not texts:
            return torch.empty(0, len(self.description.labels))
        design = self.description.design
        examples = [
            fitting.example(graph, graph.edges(design.threshold, design.encoding))
            for graph in self.builder.build(texts)
        ]
        return fitting.logits(self.network, examples).log_softmax(dim=1)


def _attributor_of(texts: Sequence[Text], label: str) -> Attributor | None:
    """Train the attributor that verifies the guesses. Return None if the corpus is too small for verdicts."""
    # A network can learn from more texts than an attributor, which then takes a sample of the topics.
    sample = sorted(texts, key=lambda text: digest(text.topic))[:MAX_TEXTS]
    try:
        trained = attributor.train((replace(text, family=getattr(text, label)) for text in sample), progress=True)
    except TokenprintError:
        return None
    return None if trained.why_no_verdicts else trained
