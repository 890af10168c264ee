"""Training a graph network on the paper's schedule."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from tqdm import trange

from tokenprint.authorship.graphs.builder import Edges, Graph
from tokenprint.authorship.graphs.networks import Design, GraphNetwork
from tokenprint.authorship.pretrained import best_device

# Training stops after EPOCHS, or sooner once the dev loss has not improved for PATIENCE epochs.
EPOCHS = 30
PATIENCE = 5

# The paper gives no batch size or learning rate. These are usual values for a small network trained with AdamW.
_BATCH = 32
_LEARNING_RATE = 5e-4


def example(graph: Graph, edges: Edges, label: int = 0) -> Any:
    """Convert a graph to the form that PyTorch Geometric takes."""
    return Data(
        x=torch.from_numpy(graph.vectors),
        edge_index=torch.from_numpy(edges.ends),
        edge_attr=torch.from_numpy(edges.features),
        y=torch.tensor([label]),
    )


def fit(
    design: Design, labels: int, train: Sequence[Any], dev: Sequence[Any], seed: int, *, progress: bool = True
) -> tuple[GraphNetwork, float]:
    """Train a network. Return it as it was at the epoch of least loss on `dev`, with that loss."""
    torch.manual_seed(seed)
    network = GraphNetwork(design, train[0].x.shape[1], labels).to(best_device())
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    dev_labels = torch.cat([graph.y for graph in dev])
    best_loss, best_epoch, best_weights = float("inf"), 0, network.state_dict()
    for epoch in trange(EPOCHS, desc="Training", unit="epoch", leave=False, disable=None if progress else True):
        network.train()
        for batch in DataLoader(train, _BATCH, shuffle=True):
            if batch.num_nodes == 1:  # GPS's batch normalisation needs at least two nodes.
                continue
            batch = batch.to(best_device())
            optimizer.zero_grad()
            torch.autograd.backward(torch.nn.functional.cross_entropy(network(batch), batch.y))
            optimizer.step()
        loss = float(torch.nn.functional.cross_entropy(logits(network, dev), dev_labels))
        if loss < best_loss:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best_weights)
    return network, best_loss


@torch.no_grad()
def logits(network: GraphNetwork, examples: Sequence[Any]) -> torch.Tensor:
    network.eval()
    return torch.cat([network(batch.to(best_device())).cpu() for batch in DataLoader(examples, _BATCH)])
