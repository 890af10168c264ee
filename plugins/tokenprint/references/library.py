"""The references that a suite can name: the bundled ones, then its own."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from tokenprint.errors import TokenprintError
from tokenprint.method import Method, echo
from tokenprint.references.names import vocabulary_meant_by
from tokenprint.references.reference import Reference

LIBRARY_FILE = Path(__file__).with_name("library.json")


@dataclass(frozen=True, eq=False)
class Library:
    method: Method
    bundled: tuple[Reference, ...]
    own: tuple[Reference, ...] = ()

    @cached_property
    def references(self) -> tuple[Reference, ...]:
        return self.bundled + self.own

    def __iter__(self) -> Iterator[Reference]:
        return iter(self.references)

    def __len__(self) -> int:
        return len(self.references)

    def find(self, name: str) -> Reference | None:
        """The reference with this name or alias, in any case. Of two with one name, the earlier is found."""
        return self._by_name.get(name.casefold())

    def for_repository(self, hub_id: str) -> Reference | None:
        """The vocabulary of a hub repository, where that very repository's is known."""
        return self._by_repository.get(hub_id.casefold())

    def expected(self, name: str) -> Reference | None:
        """What `expect = NAME` means: a reference, a known repository, or a model whose one vocabulary is known."""
        return self.find(name) or self.for_repository(name) or self.find(vocabulary_meant_by(name) or name)

    def with_own(self, references: Iterable[Reference]) -> "Library":
        added = tuple(references)
        return Library(self.method, self.bundled, self.own + added) if added else self

    @cached_property
    def _by_name(self) -> dict[str, Reference]:
        return {name.casefold(): each for each in self.references[::-1] for name in (each.name, *each.aliases)}

    @cached_property
    def _by_repository(self) -> dict[str, Reference]:
        return {hub_id.casefold(): each for each in self.references[::-1] for hub_id in each.repositories}


@cache
def bundled_library(method: Method) -> Library:
    """The references that have figures for this method."""
    document = json.loads(LIBRARY_FILE.read_bytes())
    if document["methods"].get(method.label) != method.hash:
        raise TokenprintError(
            f"The reference library was not built for {method.label} ({method.hash}). "
            "Run `tokenprint references --rebuild`."
        )
    entries = (entry for entry in document["references"] if method.label in entry)
    return Library(method, tuple(_reference(entry, entry[method.label]) for entry in entries))


def _reference(entry: dict[str, Any], figures: dict[str, Any]) -> Reference:
    return Reference(
        name=entry["name"],
        aliases=tuple(entry["aliases"]),
        used_by=tuple(entry["used_by"]),
        origin=entry["origin"],
        sha256=entry["sha256"],
        rows=tuple(figures["rows"]),
        rewritten={
            rewriting: {int(row): cost for row, cost in moved.items()}
            for rewriting, moved in figures["rewritten"].items()
        },
        reconstructed=entry["reconstructed"],
        variants=tuple(tuple(rows) for rows in figures["variants"]),
        verified=entry["verified"],
        tiktoken=entry["tiktoken"],
        maker=entry["maker"],
        repositories=tuple(entry["repositories"]),
        boundaries=tuple(entry.get(echo.SERIES, {}).get("boundaries", ())),
    )
