"""Connecting to a suite's endpoints."""

from collections import defaultdict
from collections.abc import Iterable

from tokenprint.client.address import Surroundings, resolve_address
from tokenprint.client.connection import Connection
from tokenprint.store import MODELS_FILE
from tokenprint.suite import Suite


def connect(suite: Suite, endpoints: Iterable[str], place: str | None = None) -> dict[str, Connection]:
    """Check every variable that these endpoints need. Nothing is sent. `place` stands in for models.toml in errors."""
    config, variables, connections = suite.config, {**suite.folder.variables(), **suite.variables}, {}
    models: dict[str, set[str]] = defaultdict(set)
    for entry in config.models:
        models[entry.endpoint].add(entry.model)
    for name in dict.fromkeys(endpoints):
        endpoint, wire, root = config.endpoints[name], suite.wire(name), suite.folder.root
        around = Surroundings(place or f"{root / MODELS_FILE}: [endpoints.{name}]", root, variables)
        one_model = len(models[name]) <= 1 and all(catalogue.endpoint != name for catalogue in config.catalogues)
        connections[name] = Connection(
            name, endpoint, wire, resolve_address(endpoint, wire, around), one_model=one_model
        )
    return connections
