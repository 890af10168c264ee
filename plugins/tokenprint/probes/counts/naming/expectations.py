"""Resolving `expect` to offline rows. What a hub or a file gives is stored, so that replay stays offline."""

import re
from pathlib import Path

from tokenprint.errors import TokenprintError
from tokenprint.method import Method, echo
from tokenprint.references import Reference
from tokenprint.roster import Target
from tokenprint.store import MODELS_FILE
from tokenprint.store.vocabularies import StoredVocabulary, read_expectation, write_expectation
from tokenprint.suite import Suite

_FILE_NAME = re.compile(r"^[./~]|\\|\.(json|model|tiktoken|spm|gguf|txt)(\.v\w+)?$")
HUB_ID = re.compile(r"[\w-][\w.-]*/[\w-][\w.-]*")


class Expectations:
    """Each source is read at most once a run, since that loads a whole tokenizer."""

    def __init__(self, suite: Suite, method: Method) -> None:
        self._suite, self._method = suite, method
        self._known: dict[str, Reference | str] = {}
        self._refreshed: set[str] = set()

    def file_for(self, written: str) -> Path | None:
        path = self._suite.folder.root / written
        library = self._suite.library_for(self._method)
        if library.find(written):
            return None
        is_file = (
            _FILE_NAME.search(written) or path.exists() or not (HUB_ID.fullmatch(written) or library.expected(written))
        )
        return path if is_file else None

    def _in_library(self, source: str) -> Reference | None:
        return None if self.file_for(source) else self._suite.library_for(self._method).expected(source)

    def get(self, source: str) -> Reference | str:
        """The expected vocabulary, or why there is none to compare with."""
        if source not in self._known:
            library = self._suite.library_for(self._method)
            stored = None if library.find(source) else read_expectation(self._suite.folder, source, self._method)
            never_run = f"{source} has not been loaded yet; `pytest --measure` does that."
            from_store = stored.reference() if stored and stored.rows else None
            self._known[source] = from_store or self._in_library(source) or (stored and stored.unavailable) or never_run
        return self._known[source]

    def was_tried(self, source: str) -> bool:
        return read_expectation(self._suite.folder, source, self._method) is not None

    def needs_the_hub(self, source: str) -> bool:
        return not self.file_for(source) and isinstance(self.get(source), str)

    def refresh(self, source: str, file: Path | None = None) -> None:
        """A file is read afresh while it exists. A hub repository is fetched until it has once been had."""
        if source in self._refreshed or (isinstance(self.get(source), Reference) and not (file and file.exists())):
            return
        fresh = self._count(source, file)
        if fresh != read_expectation(self._suite.folder, source, self._method):
            write_expectation(self._suite.folder, fresh, self._method)
        self.remember(source, fresh)

    def remember(self, source: str, stored: StoredVocabulary) -> None:
        self._known[source] = stored.unavailable or stored.reference()
        self._refreshed.add(source)

    def refresh_for(self, target: Target, *, store: bool = True) -> None:
        if not target.expect:
            return
        file = self.file_for(target.expect_source or target.expect)
        try:
            if store:
                self.refresh(target.expect, file)
            elif file or self.needs_the_hub(target.expect):
                self.remember(target.expect, self._count(target.expect, file))
        except TokenprintError as error:
            place = f"{self._suite.folder.root / MODELS_FILE}: " if store else ""
            raise TokenprintError(f"{place}`expect` of {target.id}: {error}") from None

    def _count(self, source: str, file: Path | None) -> StoredVocabulary:
        from tokenprint.references.build import reference_from
        from tokenprint.vocabularies import load_file, load_hub

        stored = StoredVocabulary(source=source, method_hash=self._method.hash)
        try:
            vocabulary = load_file(file) if file else load_hub(source)
        except TokenprintError as error:
            if file:
                raise
            return stored.model_copy(update={"unavailable": str(error)})
        reference = reference_from(source, source, vocabulary, self._method)
        rewritten = {name: dict(moved) for name, moved in reference.rewritten.items()}
        figures = {"rows": list(reference.rows), "boundaries": {echo.SERIES: list(reference.boundaries)}}
        return stored.model_copy(update={"sha256": reference.sha256, "rewritten": rewritten, **figures})
