"""A trained attributor: applying it, saving it and loading it."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError

from tokenprint.authorship.attributor import serialisation
from tokenprint.authorship.attributor.analysis import Analyser, Analysis
from tokenprint.authorship.attributor.confidence import LARGEST_POOL, Bar, singly
from tokenprint.authorship.attributor.decision import Attribution, decide
from tokenprint.authorship.attributor.document import Document
from tokenprint.authorship.attributor.features import Features
from tokenprint.authorship.attributor.quirks import Quirks
from tokenprint.authorship.cache import digest
from tokenprint.authorship.corpora.formats import read_text
from tokenprint.authorship.corpus import canonical, problem_with
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically

DESCRIPTION_FILE = "attributor.json"
WEIGHTS_FILE = "attributor.safetensors"

# This bounds memory, since each batch is compared with every training text.
_TEXTS_AT_ONCE = 256
_CURE = "Make one with `tokenprint authorship train CORPUS --out DIR`."


class HeldOut(BaseModel, frozen=True):
    """Figures from cross-validation, in which each training text is judged by a model that has not seen its topic."""

    accuracy: float
    """The share of all texts whose best guess was right."""
    answered: float
    """The share of texts for which a family was named."""
    texts: int


class Description(BaseModel, frozen=True):
    families: tuple[str, ...]
    held_out: HeldOut
    made_by: dict[str, str]
    corpus_sha256: str


class _Saved(Description, frozen=True):
    format: Literal[1]
    """Weights fit only the features that they were trained on, so any change to a feature needs a new format."""
    weights_sha256: str


@dataclass(frozen=True)
class Weights:
    reader: Analyser
    """Saved attributors use this field's name in their keys, so it cannot change without a new format."""
    bars: dict[int, Bar]
    """The bar for each size of pool."""
    quirks: Quirks


class Attributor:
    def __init__(self, description: Description, weights: Weights) -> None:
        self.description = description
        self._weights = weights

    @property
    def families(self) -> tuple[str, ...]:
        return self.description.families

    @property
    def held_out(self) -> HeldOut:
        return self.description.held_out

    def attribute(self, texts: Sequence[str]) -> list[Attribution]:
        """An attribution for each text, which does not depend on the others."""
        cleaned = _cleaned(texts)
        problems = {text: problem_with(text) for text in cleaned}
        found = {text: Attribution("", None, problem) for text, problem in problems.items() if problem}
        if usable := [text for text in problems if text not in found]:
            analysis = self._analyse(_batches(usable))
            decided = decide(analysis, singly(len(usable)), self._weights.bars[1], self.families)
            found.update(zip(usable, decided, strict=True))
        return [found[text] for text in cleaned]

    def pool(self, texts: Sequence[str]) -> Attribution:
        """One attribution for texts that share an author. A repeated text counts once."""
        problems = {text: problem_with(text) for text in _cleaned(texts)}
        usable = [text for text, problem in problems.items() if not problem]
        if not usable:
            first = next(iter(problems.values()), "there are none")
            return Attribution("", None, f"no text can be used: {first}")
        bar = self._weights.bars[min(len(usable), LARGEST_POOL)]
        # Comparing all pairs takes quadratic time, so only the first batch is checked for shared quirks. Sorting by
        # hash makes that batch independent of the order of the texts.
        batches = list(_batches(sorted(usable, key=digest)))
        shared = self._weights.quirks.shared(self._weights.reader.overlaps(batches[0]))
        [pooled] = decide(self._analyse(batches), singly(len(usable)).T, bar, self.families, shared)
        used = f"{len(usable)} of {len(texts)} texts pooled"
        if len(usable) < len(texts):
            used += " (the rest are repeats, or too short or long)"
        return Attribution(pooled.best, pooled.family, f"{used}: {pooled.reason}")

    def save(self, directory: Path | str) -> None:
        weights = serialisation.to_bytes(self._weights)
        saved = _Saved(**dict(self.description), format=1, weights_sha256=hashlib.sha256(weights).hexdigest())
        try:
            write_atomically(Path(directory, WEIGHTS_FILE), weights)
            write_atomically(Path(directory, DESCRIPTION_FILE), f"{saved.model_dump_json(indent=2)}\n".encode())
        except OSError as error:
            raise TokenprintError(f"Cannot write to {directory}: {error.strerror}. Choose another folder.") from error

    @classmethod
    def load(cls, directory: Path | str) -> Self:
        description_path, weights_path = Path(directory, DESCRIPTION_FILE), Path(directory, WEIGHTS_FILE)
        if not description_path.is_file():
            raise TokenprintError(f"{directory} holds no attributor: {DESCRIPTION_FILE} is missing. {_CURE}")
        try:
            saved = _Saved.model_validate_json(read_text(description_path))
        except ValidationError as error:
            raise TokenprintError(
                f"{description_path} is damaged, or in a format that this version cannot read. Train again."
            ) from error
        try:
            content = weights_path.read_bytes()
            if hashlib.sha256(content).hexdigest() != saved.weights_sha256:
                raise ValueError("the hash differs")
            weights = serialisation.from_bytes(Weights, content)
            if len(saved.families) != weights.bars[1].norms.family_of.max() + 1:
                raise ValueError("the families differ")
        except (OSError, KeyError, ValueError, SafetensorError, zlib.error) as error:
            raise TokenprintError(
                f"{weights_path} is missing or damaged, or is another model's. Train again."
            ) from error
        return cls(Description(**dict(saved)), weights)

    def _analyse(self, batches: Iterable[Features]) -> Analysis:
        return Analysis.joined([self._weights.reader.analyse(batch) for batch in batches])


def _batches(texts: Sequence[str]) -> Iterator[Features]:
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        yield Features.of([Document.of(text) for text in texts[start : start + _TEXTS_AT_ONCE]])


def _cleaned(texts: Sequence[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("Give a list of texts, not one string.")
    return [canonical(text) for text in texts]
