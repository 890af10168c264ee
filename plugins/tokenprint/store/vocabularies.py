"""The rows of vocabularies that the bundled library lacks: those named by `expect`, and the suite's own references."""

from typing import Annotated

from pydantic import Field

from tokenprint.config.schema import InertText
from tokenprint.errors import TokenprintError
from tokenprint.files import portable_name, write_atomically
from tokenprint.method import Method, echo
from tokenprint.references import Library, Reference, bundled_library
from tokenprint.store.documents import DamagedFile, Stored, read_document
from tokenprint.store.folder import Folder

_OWN_REFERENCES = "fingerprints/_references"


class StoredVocabulary(Stored):
    source: InertText
    """The name by which the suite knows it."""
    method_hash: str
    sha256: InertText = ""
    rows: list[int] = Field(default_factory=list)
    rewritten: dict[str, dict[int, int]] = Field(default_factory=dict)
    boundaries: dict[str, list[Annotated[int, Field(gt=0, lt=1 << 32)]]] = Field(default_factory=dict)
    """Where its tokens end, by the echo's series."""
    unavailable: InertText | None = None
    """Why the vocabulary could not be had."""
    origin: InertText | None = None

    def is_whole(self, method: Method) -> bool:
        rows = range(len(method.strings))
        in_range = all(row in rows for moved in self.rewritten.values() for row in moved)
        return self.method_hash == method.hash and len(self.rows) == len(rows) and in_range

    def reference(self) -> Reference:
        origin = self.origin or self.source
        stored = self.boundaries.get(echo.SERIES, [])
        boundaries = tuple(stored) if len(stored) == len(echo.WORDS) else ()
        return Reference(
            self.source, (), (), origin, self.sha256, tuple(self.rows), self.rewritten, boundaries=boundaries
        )

    def encoded(self) -> bytes:
        return self.model_dump_json(
            indent=1, exclude={name for name in ("origin", "boundaries") if not getattr(self, name)}
        ).encode()


def expectation_file(source: str, method: Method) -> str:
    return f"fingerprints/_expected/{portable_name(source)}.{method.label}.json"


def read_expectation(folder: Folder, source: str, method: Method) -> StoredVocabulary | None:
    try:
        stored = read_document(folder.root / expectation_file(source, method), StoredVocabulary)
    except DamagedFile:
        return None
    return stored if stored.unavailable or stored.is_whole(method) else None


def write_expectation(folder: Folder, stored: StoredVocabulary, method: Method) -> None:
    write_atomically(folder.inside(expectation_file(stored.source, method)), stored.encoded())


def own_reference_files(folder: Folder, method: Method) -> list[str]:
    names = folder.names_in(_OWN_REFERENCES)
    return [f"{_OWN_REFERENCES}/{name}" for name in names if name.endswith(f".{method.label}.json")]


def library_of(folder: Folder, method: Method) -> Library:
    """The bundled references, and the suite's own."""
    references = []
    for file in own_reference_files(folder, method):
        try:
            if not (stored := read_document(folder.root / file, StoredVocabulary)).is_whole(method):
                raise DamagedFile("its rows are not this method's")
        except DamagedFile as error:
            raise TokenprintError(f"{folder.root / file} is damaged ({error}). Restore it, or delete it.") from None
        references.append(stored.reference())
    return bundled_library(method).with_own(references)


def write_own_reference(folder: Folder, stored: StoredVocabulary, method: Method) -> str:
    file = f"{_OWN_REFERENCES}/{stored.source}.{method.label}.json"
    write_atomically(folder.inside(file), stored.encoded())
    return file
