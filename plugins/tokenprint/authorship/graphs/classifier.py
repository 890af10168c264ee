"""The paper's classifier: one graph network, with the encoder and scorer that built its graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import torch
from pydantic import BaseModel

from tokenprint.authorship.corpora.splits import held_out_topics
from tokenprint.authorship.corpus import Text, labels_of
from tokenprint.authorship.defaults import GRAPH_MODEL_FILE
from tokenprint.authorship.graphs import checkpoints, fitting
from tokenprint.authorship.graphs.builder import GraphBuilder
from tokenprint.authorship.graphs.encoder import Encoder
from tokenprint.authorship.graphs.fast_scorer import FastScorer
from tokenprint.authorship.graphs.networks import Design, GraphNetwork
from tokenprint.authorship.graphs.relations import CrossEncoder
from tokenprint.errors import TokenprintError


class ClassifierDescription(BaseModel):
    kind: Literal["graph-classifier"] = "graph-classifier"
    format: Literal[1] = 1
    design: Design
    label: str
    labels: list[str]
    node_size: int
    encoder: checkpoints.Provenance
    scorer: checkpoints.Provenance | Literal["fast"]
    """A cross-encoder, or the fast scorer that is saved in the same folder."""


@dataclass(frozen=True)
class GraphClassifier:
    description: ClassifierDescription
    builder: GraphBuilder
    network: GraphNetwork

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
        description = ClassifierDescription(
            design=design,
            label=label,
            labels=labels,
            node_size=graphs[0].vectors.shape[1],
            encoder=checkpoints.Provenance.of(builder.encoder.name),
            scorer="fast" if isinstance(builder.scorer, FastScorer) else checkpoints.Provenance.of(builder.scorer.name),
        )
        return cls(description, builder, network)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = checkpoints.load_description(folder / GRAPH_MODEL_FILE, ClassifierDescription)
        network = GraphNetwork(description.design, description.node_size, len(description.labels))
        checkpoints.load_weights(folder / GRAPH_MODEL_FILE, network)
        scorer = (
            FastScorer.load(folder) if description.scorer == "fast" else CrossEncoder(description.scorer.checked_name())
        )
        return cls(description, GraphBuilder(Encoder(description.encoder.checked_name()), scorer), network)

    def save(self, folder: Path) -> None:
        if isinstance(self.builder.scorer, FastScorer):
            self.builder.scorer.save(folder)
        checkpoints.save(folder / GRAPH_MODEL_FILE, self.description, self.network)

    def attribute(self, texts: Sequence[Text]) -> list[str]:
        """The likeliest label of each text. As in the paper, it is never "unknown"."""
        return [self.description.labels[int(row.argmax())] for row in self._log_probabilities(texts)]

    def pool(self, texts: Sequence[Text]) -> str:
        """The likeliest label of texts that have one author."""
        return self.description.labels[int(self._log_probabilities(texts).sum(dim=0).argmax())]

    def _log_probabilities(self, texts: Sequence[Text]) -> torch.Tensor:
        if not texts:
            return torch.empty(0, len(self.description.labels))
        design = self.description.design
        examples = [
            fitting.example(graph, graph.edges(design.threshold, design.encoding))
            for graph in self.builder.build([text.text for text in texts])
        ]
        return fitting.logits(self.network, examples).log_softmax(dim=1)
