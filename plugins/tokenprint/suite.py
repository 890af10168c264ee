"""A suite: its settings, its folder, and the references and wire formats that it can use."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from tokenprint.config.load import parse_config, read_config_text
from tokenprint.config.schema import Config
from tokenprint.errors import TokenprintError, suggest
from tokenprint.method import Method, get_method
from tokenprint.references import Library
from tokenprint.store import MODELS_FILE, Folder
from tokenprint.store.vocabularies import library_of
from tokenprint.wire import BUILT_IN_FORMATS, WireFormat


def _is_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


@dataclass(frozen=True)
class Suite:
    folder: Folder
    config: Config
    formats: Mapping[str, WireFormat] = field(default_factory=lambda: BUILT_IN_FORMATS)
    in_ci: bool = field(default_factory=_is_ci)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Values that stand in for environment variables."""
    _libraries: dict[Method, Library] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, root: Path, formats: Mapping[str, WireFormat] = BUILT_IN_FORMATS) -> Self:
        return cls.of_text(read_config_text(root / MODELS_FILE), root, formats)

    @classmethod
    def of_text(cls, text: str, root: Path, formats: Mapping[str, WireFormat] = BUILT_IN_FORMATS) -> Self:
        suite = cls(Folder(root.resolve()), parse_config(text, root / MODELS_FILE, formats), formats)
        for number, entry in enumerate(suite.config.models, 1):
            if entry.expect and (problem := suite.problem_with_expect(entry.expect)):
                raise TokenprintError(f"{root / MODELS_FILE}: [[models]] entry {number} ({entry.id}): {problem}")
        return suite

    def problem_with_expect(self, expect: str) -> str | None:
        if set(expect) & set("/\\") or self.library.expected(expect) or (self.folder.root / expect).exists():
            return None
        if expect.rpartition(".")[2].isalpha() and "." in expect:
            return None  # It is a file that may have been deleted after its rows were stored.
        cure = suggest(expect, (reference.name for reference in self.library))
        return f"`expect` names no reference. {cure} Write a hub repository as OWNER/NAME."

    @property
    def method(self) -> Method:
        return get_method(self.config.method)

    @cached_property
    def library(self) -> Library:
        return self.library_for(self.method)

    def library_for(self, method: Method) -> Library:
        if method not in self._libraries:
            self._libraries[method] = library_of(self.folder, method)
        return self._libraries[method]

    def wire(self, endpoint: str) -> WireFormat:
        return self.formats[self.config.endpoints[endpoint].api]

    def wire_for(self, endpoint: str, embeds: bool) -> WireFormat:
        return (self.wire(endpoint).embeddings if embeds else None) or self.wire(endpoint)
