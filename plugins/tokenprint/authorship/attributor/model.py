"""A trained attributor: applying it, saving it and loading it."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final, Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError

from tokenprint.authorship.attributor import serialisation
from tokenprint.authorship.attributor.analysis import Analyser
from tokenprint.authorship.attributor.decision import (
    INDISTINCT,
    PARAPHRASED,
    POOL_TOO_SMALL,
    TOO_FEW,
    UNCALIBRATED,
    Attribution,
    decide,
    is_indistinct,
    limits,
)
from tokenprint.authorship.attributor.document import Document
from tokenprint.authorship.attributor.features import Features, Flags, Floats
from tokenprint.authorship.attributor.guessing import Guesser
from tokenprint.authorship.attributor.releases import Release
from tokenprint.authorship.attributor.rows import joined, selected
from tokenprint.authorship.attributor.verification.gauge import Readings
from tokenprint.authorship.attributor.verification.verifier import Verifier
from tokenprint.authorship.corpora.formats import read_text
from tokenprint.authorship.corpus import problem_with, visible
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically

DESCRIPTION_FILE = "attributor.json"
WEIGHTS_FILE = "attributor.safetensors"

# This bounds memory, since each batch is compared with every training text.
_TEXTS_AT_ONCE = 256
# A pool counts as paraphrased above this share of flagged texts, so that a few false alarms do not block a verdict.
_REWRITTEN_SHARE = 0.75
_FORMAT: Final = 3
# For each format, the parts of the weights that it keeps under another path. Format 1 has no verifier, and format 2's
# is moved to where nothing reads it.
_MOVED: dict[int, dict[str, str]] = {1: {"/bars/1/norms/": "/guesser/"}, 2: {"/verifier/": "/unused/"}, 3: {}}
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
    releases: tuple[Release, ...] = ()
    """Format 1 does not record them."""
    held_out: HeldOut
    made_by: dict[str, str]
    corpus_sha256: str
    is_outdated: bool = False
    """It was trained in an earlier format, so it only guesses."""


class _Saved(Description, frozen=True):
    format: Literal[1, 2, 3]
    """Weights fit only the features that they were trained on, so any change to a feature needs a new format."""
    weights_sha256: str


@dataclass(frozen=True)
class Weights:
    reader: Analyser
    """Saved attributors use this field's name in their keys, so it cannot change without a new format."""
    guesser: Guesser
    verifier: Verifier | None


@dataclass(frozen=True)
class Findings:
    """What an attributor found in some texts, a row for each. Any selection of the rows can be judged as a pool."""

    guess_scores: Floats
    rewritten: Flags
    readings: Readings | None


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

    @property
    def why_no_verdicts(self) -> str | None:
        """Why this attributor only ever guesses, if it does."""
        if self._weights.verifier:
            return INDISTINCT if is_indistinct(self.held_out.accuracy, len(self.families)) else None
        return UNCALIBRATED if self.description.is_outdated else TOO_FEW

    @property
    def limits(self) -> list[str]:
        """A sentence for each kind of pool or trained release that will get few verdicts or none."""
        if not self._weights.verifier or self.why_no_verdicts:
            return []
        return limits(self.description.releases, self._weights.verifier)

    def attribute(self, texts: Sequence[str]) -> list[Attribution]:
        """An attribution for each text, which does not depend on the others."""
        cleaned = _cleaned(texts)
        problems = {text: problem_with(text) for text in cleaned}
        found = {text: Attribution("", None, problem) for text, problem in problems.items() if problem}
        if usable := [text for text in problems if text not in found]:
            findings = self.examine(usable)
            for row, text in enumerate(usable):
                found[text], _ = self.judge(selected(findings, np.array([row])), [None])
        return [found[text] for text in cleaned]

    def pool(self, texts: Sequence[str], prompts: Sequence[str | None] | None = None) -> Attribution:
        """One attribution for texts that share an author. A repeated text counts once.

        Give each text's prompt where it is known: a pool on the training prompts gets a paired comparison.
        """
        if prompts is not None and (isinstance(prompts, str) or len(prompts) != len(texts)):
            raise TokenprintError("Give one prompt for each text, with None where it is not known.")
        prompt_of = dict(zip(_cleaned(texts), prompts or [None] * len(texts), strict=True))
        problems = {text: problem_with(text) for text in prompt_of}
        usable = sorted(text for text, problem in problems.items() if not problem)
        if not usable:
            first = next(iter(problems.values()), "there are none")
            return Attribution("", None, f"no text can be used: {first}")
        pooled, paired = self.judge(self.examine(usable), [prompt_of[text] for text in usable])
        used = f"pool of {len(usable)}"
        if len(usable) < len(texts):
            used += f" ({len(texts) - len(usable)} left out as repeats, refusals, too short or too long)"
        if paired:
            used += ", paired by prompt"
        return replace(pooled, reason=f"{used}: {pooled.reason}")

    def save(self, directory: Path | str) -> None:
        weights = serialisation.to_bytes(self._weights)
        saved = _Saved(**dict(self.description), format=_FORMAT, weights_sha256=hashlib.sha256(weights).hexdigest())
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
            weights = serialisation.from_bytes(Weights, content, _MOVED[saved.format])
            family_of = weights.guesser.family_of
            if len(saved.families) != family_of.max() + 1:
                raise ValueError("the families differ")
            if saved.releases and [each.family for each in saved.releases] != [saved.families[at] for at in family_of]:
                raise ValueError("the releases differ")
        except (OSError, KeyError, ValueError, SafetensorError, zlib.error) as error:
            raise TokenprintError(
                f"{weights_path} is missing or damaged, or is another model's. Train again."
            ) from error
        is_outdated = saved.is_outdated or saved.format != _FORMAT
        return cls(Description(**dict(saved) | {"is_outdated": is_outdated}), weights)

    def examine(self, texts: Sequence[str]) -> Findings:
        """Do the slow part of attribution, on texts that are known to be usable."""
        weights, parts = self._weights, []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            features = Features.of([Document.of(text) for text in texts[start : start + _TEXTS_AT_ONCE]])
            analysis = weights.reader.analyse(features)
            readings = weights.verifier.read(features, analysis.evidence.scores) if weights.verifier else None
            parts.append(Findings(weights.guesser.scores(analysis), analysis.rewritten, readings))
        return joined(parts)

    def judge(self, findings: Findings, prompts: Sequence[str | None]) -> tuple[Attribution, bool]:
        """Judge the texts as one pool. Also return whether the comparison was paired."""
        guess = self.families[findings.guess_scores.mean(axis=0).argmax()]
        if not self._weights.verifier or not findings.readings or self.why_no_verdicts:
            return Attribution(guess, None, str(self.why_no_verdicts)), False
        if findings.rewritten.mean() > _REWRITTEN_SHARE:
            return Attribution(guess, None, PARAPHRASED), False
        if len(prompts) < self._weights.verifier.smallest_pool:
            return Attribution(guess, None, POOL_TOO_SMALL), False
        check = self._weights.verifier.check(findings.readings, prompts)
        return decide(check, self.description.releases[check.release], guess, len(prompts)), check.paired


def _cleaned(texts: Sequence[str]) -> list[str]:
    if isinstance(texts, str):
        raise TypeError("Give a list of texts, not one string.")
    return [visible(text) for text in texts]
