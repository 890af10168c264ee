"""Where a suite keeps things."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tokenprint.config.load import parse_config, read_config_text
from tokenprint.config.schema import Config, Price
from tokenprint.errors import TokenprintError
from tokenprint.files import portable_name
from tokenprint.method import Method, get_method
from tokenprint.wire import BUILT_IN_FORMATS, WireFormat

MODELS_FILE = "models.toml"
PUBLISHED = "reports/published"


@dataclass(frozen=True)
class Suite:
    root: Path
    config: Config
    formats: Mapping[str, WireFormat]

    @classmethod
    def open(cls, root: Path, formats: Mapping[str, WireFormat] = BUILT_IN_FORMATS) -> Self:
        path = root / MODELS_FILE
        return cls(root.resolve(), parse_config(read_config_text(path), path, formats), formats)

    @property
    def method(self) -> Method:
        return get_method(self.config.method)

    def wire(self, endpoint: str) -> WireFormat:
        return self.formats[self.config.endpoints[endpoint].api]

    def can_cap(self, endpoint: str, price: Price | None) -> bool:
        """Whether anything would bound what a model at this price can cost."""
        return bool(price or self.config.endpoints[endpoint].max_requests)

    # Paths are relative to the root, as reports cite them.

    @staticmethod
    def runs_folder(model: str) -> str:
        return f"cassettes/{portable_name(model)}"

    @staticmethod
    def essays_folder(model: str) -> str:
        return f"cassettes/_essays/{portable_name(model)}"

    @staticmethod
    def listing_folder(subject: str) -> str:
        return f"cassettes/_listings/{portable_name(subject)}"

    @staticmethod
    def record_file(model: str) -> str:
        return f"fingerprints/{portable_name(model)}.json"

    def expectation_file(self, source: str) -> str:
        return f"fingerprints/_expected/{portable_name(source)}.{self.method.label}.json"

    def cited_by_publication(self) -> set[str]:
        try:
            models = json.loads((self.root / PUBLISHED / "report.json").read_bytes())["models"]
            return {cassette for model in models for cassette in model["cassettes"]}
        except (OSError, ValueError, LookupError, TypeError):
            return set()

    def inside(self, relative: str) -> Path:
        """A path to write or publish. A link, as a pull request could add, must not lead outside the suite."""
        path = self.root / relative
        if not path.resolve().is_relative_to(self.root):
            raise TokenprintError(f"{path} leads outside the suite through a link. Replace the link with a folder.")
        return path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the suite for one run. The lock dies with its process, so a killed run leaves none behind."""
        from filelock import FileLock, Timeout

        path = self.inside(".tokenprint/lock")
        path.parent.mkdir(exist_ok=True)
        if not (ignore := self.inside(".tokenprint/.gitignore")).exists():
            ignore.write_text("*\n")
        lock = FileLock(path)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print(f"tokenprint: waiting for another run in {self.root} to finish", file=sys.stderr)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
