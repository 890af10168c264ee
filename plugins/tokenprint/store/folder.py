"""The suite's folder: keeping writes inside it, and taking turns at it."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically

MODELS_FILE = "models.toml"
CONTROLS = "controls"
EVIDENCE = ("cassettes", "fingerprints")
_LOCK = ".tokenprint/lock"
_UNFINISHED = ".tokenprint/unfinished"


@dataclass(frozen=True)
class Folder:
    """Paths that are given as text are relative to the root, as reports cite them."""

    root: Path

    def inside(self, relative: str) -> Path:
        """A path to write or publish. A link, as a pull request could add, must not lead outside the suite."""
        path = os.path.realpath(f"{self.root}/{relative}")
        if not path.startswith(os.path.join(self.root, "")):  # noqa: PTH118 - pathlib takes three times as long.
            raise TokenprintError(
                f"{self.root / relative} leads outside the suite through a link. Replace the link with a folder."
            )
        return self.root / relative

    def names_in(self, relative: str) -> list[str]:
        try:
            return sorted(name for name in os.listdir(f"{self.root}/{relative}") if name[0] != ".")  # noqa: PTH208
        except (FileNotFoundError, NotADirectoryError):
            return []

    def contents(self, files: Iterable[str]) -> dict[str, bytes]:
        """The files that exist among these."""
        found = {}
        for file in files:
            with suppress(FileNotFoundError):
                found[file] = self.inside(file).read_bytes()
        return found

    def variables(self) -> dict[str, str]:
        """The environment, and beneath it the suite's .env file."""
        if not (path := self.root / ".env").is_file():
            return dict(os.environ)
        from dotenv import dotenv_values

        try:
            stated = dotenv_values(path, interpolate=False, encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError):
            raise TokenprintError(f"{path} cannot be read as UTF-8 text. Save it as UTF-8.") from None
        return {name: value for name, value in (*stated.items(), *os.environ.items()) if value}

    @contextmanager
    def locked(self, *, writing: bool = True) -> Iterator[None]:
        """Hold the suite. The lock dies with its process, so a killed run leaves none behind.

        A reader only waits for a writer, and creates nothing, so that it works in a read-only suite.
        """
        path = self.inside(_LOCK)
        if not writing and not os.access(path, os.W_OK):
            yield
            return
        from filelock import FileLock, Timeout

        lock = FileLock(path)
        try:
            if not (ignore := self.inside(".tokenprint/.gitignore")).exists():
                write_atomically(ignore, b"*\n", durable=False)
            lock.acquire(timeout=0)
        except Timeout:
            print(f"tokenprint: waiting for another run in {self.root} to finish", file=sys.stderr)
            lock.acquire()
        except OSError as error:
            raise TokenprintError(f"{self.root} cannot be written ({error.strerror}). Work in a copy of it.") from None
        try:
            yield
        finally:
            lock.release()

    def unfinished_batch(self) -> str | None:
        """The id of a measuring run that was begun and did not finish."""
        marker = self.inside(_UNFINISHED)
        return marker.read_text(errors="replace") if marker.exists() else None

    def begin_batch(self, batch: str) -> None:
        if self.unfinished_batch():
            for leftover in (path for top in EVIDENCE for path in self.inside(top).rglob(".*.partial")):
                leftover.unlink()
        write_atomically(self.inside(_UNFINISHED), batch.encode())

    def finish_batch(self) -> None:
        self.inside(_UNFINISHED).unlink()

    def control_modules(self) -> list[str]:
        return [name for name in self.names_in(CONTROLS) if name.startswith("test_") and name.endswith(".py")]
