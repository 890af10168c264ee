"""Resolving `expect` to offline rows. What a hub or a file gives is stored, so that replay stays offline."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pydantic import Field, TypeAdapter

from tokenprint.cassettes.storage import DamagedFile, InertText, Stored, read_document
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically
from tokenprint.references import Reference, find_reference
from tokenprint.suite.layout import MODELS_FILE, Suite
from tokenprint.suite.roster import Target

_FILE_NAME = re.compile(r"^[./~]|\\|\.(json|model|tiktoken|spm)(\.v\w+)?$")
HUB_ID = re.compile(r"[\w-][\w.-]*/[\w-][\w.-]*")


class StoredExpectation(Stored):
    source: InertText
    method_hash: str
    sha256: InertText = ""
    rows: list[int] = Field(default_factory=list)
    rewritten: dict[str, dict[int, int]] = Field(default_factory=dict)
    unavailable: InertText | None = None
    """Why the vocabulary could not be had: a stated non-result."""


@cache
def _shape() -> TypeAdapter[StoredExpectation]:
    return TypeAdapter(StoredExpectation)


def _is_file(suite: Suite, source: str) -> bool:
    return bool(_FILE_NAME.search(source)) or not HUB_ID.fullmatch(source) or (suite.root / source).exists()


def _run_offline(suite: Suite, source: str, file: Path | None) -> StoredExpectation:
    from tokenprint.references.build import reference_from
    from tokenprint.vocabularies import load_file, load_hub

    stored = StoredExpectation(source=source, method_hash=suite.method.hash)
    try:
        vocabulary = load_file(file) if file else load_hub(source)
    except TokenprintError as error:
        if file:
            raise
        return stored.model_copy(update={"unavailable": str(error)})
    reference = reference_from(source, source, vocabulary, suite.method)
    rewritten = {name: dict(moved) for name, moved in reference.rewritten.items()}
    return stored.model_copy(update={"sha256": reference.sha256, "rows": list(reference.rows), "rewritten": rewritten})


def _read(suite: Suite, source: str) -> StoredExpectation | None:
    try:
        stored = read_document(suite.root / suite.expectation_file(source), _shape())
    except DamagedFile:
        return None
    rows = range(len(suite.method.strings))
    whole = len(stored.rows) == len(rows) and all(row in rows for moved in stored.rewritten.values() for row in moved)
    return stored if stored.method_hash == suite.method.hash and (whole or stored.unavailable) else None


def store_expectation(suite: Suite, source: str, file: Path | None = None) -> None:
    """A file is read afresh while it exists. A hub repository is fetched until it has once been had."""
    if find_reference(source, suite.method):
        return
    stored = _read(suite, source)
    if stored and stored.rows and not (file and file.exists()):
        return
    fresh = _run_offline(suite, source, file)
    if fresh != stored:
        write_atomically(suite.inside(suite.expectation_file(source)), fresh.model_dump_json(indent=1).encode())


def store_expectations(suite: Suite, targets: Iterable[Target]) -> None:
    for source, target in {target.expect: target for target in targets if target.expect}.items():
        try:
            written = target.expect_source or source
            store_expectation(suite, source, suite.root / written if _is_file(suite, written) else None)
        except TokenprintError as error:
            raise TokenprintError(f"{suite.root / MODELS_FILE}: `expect` of {target.id}: {error}") from None


def read_expectation(suite: Suite, source: str) -> Reference | str:
    """The expected vocabulary, or why there is none to compare with."""
    if reference := find_reference(source, suite.method):
        return reference
    if not (stored := _read(suite, source)):
        return f"{source} has not been run over the strings yet; `pytest --measure` does that and stores the result."
    return stored.unavailable or Reference(source, (), (), source, stored.sha256, tuple(stored.rows), stored.rewritten)
