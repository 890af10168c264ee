"""The bundled library of offline fingerprints. Standard library only, so that replay loads it at no cost."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tokenprint.errors import TokenprintError
from tokenprint.method import Method

LIBRARY_FILE = Path(__file__).with_name("library.json")


@dataclass(frozen=True)
class Reference:
    """What one vocabulary costs on each row of one method."""

    name: str
    aliases: tuple[str, ...]
    used_by: tuple[str, ...]
    """Model families known to use the vocabulary."""
    origin: str
    sha256: str
    rows: tuple[int, ...]
    rewritten: Mapping[str, Mapping[int, int]] = field(hash=False)
    """For each rewriting that moves any row: the index of each row that it moves, and the new cost."""


@cache
def library(method: Method) -> tuple[Reference, ...]:
    document = json.loads(LIBRARY_FILE.read_bytes())
    if document["methods"].get(method.label) != method.hash:
        raise TokenprintError(
            f"The reference library was not built for {method.label} ({method.hash}). "
            "Run `tokenprint references --rebuild`."
        )
    return tuple(
        Reference(
            name=entry["name"],
            aliases=tuple(entry["aliases"]),
            used_by=tuple(entry["used_by"]),
            origin=entry["origin"],
            sha256=entry["sha256"],
            rows=tuple(entry[method.label]["rows"]),
            rewritten={
                rewriting: {int(row): cost for row, cost in moved.items()}
                for rewriting, moved in entry[method.label]["rewritten"].items()
            },
        )
        for entry in document["references"]
    )


def find_reference(name: str, method: Method) -> Reference | None:
    """The reference with this name or alias, in any case."""
    wanted = name.casefold()
    return next((found for found in library(method) if wanted in (found.name, *found.aliases)), None)
