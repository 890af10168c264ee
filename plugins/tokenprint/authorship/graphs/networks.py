"""The paper's four graph networks."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch_geometric.nn import AttentionalAggregation, GATConv, GCNConv, GINEConv, GPSConv, TransformerConv

from tokenprint.authorship import defaults
from tokenprint.authorship.graphs.relations import RELATIONS

# These are moderate sizes. A larger network trains more slowly and overfits a small corpus sooner.
_WIDTH = 256
_HEADS = 4
_DROPOUT = 0.2


@dataclass(frozen=True)
class Design:
    architecture: str = "transformer"
    layers: int = 1
    threshold: str = "none"
    encoding: str = "probs"

    def __post_init__(self) -> None:
        if not (
            self.architecture in defaults.ARCHITECTURES
            and 1 <= self.layers <= defaults.MAX_LAYERS
            and self.threshold in defaults.THRESHOLDS
            and self.encoding in defaults.EDGE_ENCODINGS
        ):
            raise ValueError(f"{self} is not one of the paper's designs")

    @property
    def reads_edge_features(self) -> bool:
        """GCN sees only which edges exist, so both encodings give it the same graph."""
        return self.architecture != "gcn"


class GraphNetwork(nn.Module):
    """Graph layers, global attention pooling, and a two-layer head."""

    def __init__(self, design: Design, node_size: int, labels: int) -> None:
        super().__init__()
        self._design = design
        edge_size = len(RELATIONS) - (design.encoding == "argmax")
        self.project = nn.Linear(node_size, _WIDTH)
        self.layers = nn.ModuleList(_layer(design.architecture, edge_size) for _ in range(design.layers))
        self.pool = AttentionalAggregation(nn.Linear(_WIDTH, 1))
        self.head = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.GELU(), nn.Dropout(_DROPOUT), nn.Linear(_WIDTH, labels)
        )

    def forward(self, graphs: Any) -> torch.Tensor:
        # The embeddings have unit length, so they are scaled to the unit variance that the initial weights expect.
        nodes = self.project(self._dropped(graphs.x * graphs.x.shape[1] ** 0.5))
        inputs = {"edge_attr": graphs.edge_attr} if self._design.reads_edge_features else {}
        if self._design.architecture == "gps":
            inputs["batch"] = graphs.batch
        for layer in self.layers:
            nodes = self._dropped(nn.functional.gelu(layer(nodes, graphs.edge_index, **inputs)))
        logits: torch.Tensor = self.head(self.pool(nodes, graphs.batch, dim_size=graphs.num_graphs))
        return logits

    def _dropped(self, nodes: torch.Tensor) -> torch.Tensor:
        return nn.functional.dropout(nodes, _DROPOUT, self.training)


def _layer(architecture: str, edge_size: int) -> Any:
    if architecture == "gcn":
        return GCNConv(_WIDTH, _WIDTH)
    if architecture == "gat":
        return GATConv(_WIDTH, _WIDTH // _HEADS, heads=_HEADS, edge_dim=edge_size)
    if architecture == "transformer":
        return TransformerConv(_WIDTH, _WIDTH // _HEADS, heads=_HEADS, edge_dim=edge_size)
    update = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, _WIDTH))
    return GPSConv(_WIDTH, GINEConv(update, edge_dim=edge_size), heads=_HEADS, dropout=_DROPOUT)
