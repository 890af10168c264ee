"""Telling which format a vocabulary file has, and loading it. A file that might count wrongly is refused."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokenprint.errors import TokenprintError
from tokenprint.vocabularies.counters import (
    Counter,
    Splitter,
    Underspecified,
    rank_counter,
    sentencepiece_counter,
    tokenizer_json_counter,
)
from tokenprint.vocabularies.gguf_metadata import MAGIC, read_metadata
from tokenprint.vocabularies.gguf_vocabulary import gguf_counter, tokenizer_fields
from tokenprint.vocabularies.patterns import PATTERNS, Pattern
from tokenprint.vocabularies.sources import RANK_FILE_PATTERNS
from tokenprint.vocabularies.token_lists import COMPANIONS, vocab_json_counter, vocab_txt_counter

__all__ = [
    "FILE_NAMES",
    "Counter",
    "Vocabulary",
    "VocabularyUnavailable",
    "load_file",
    "rank_counter",
    "read_ranks",
    "tekken_ranks",
    "tokenizer_json_counter",
    "vocabulary_in",
]

FILE_NAMES = (
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "tokenizer.model.v*",
    "spiece.model",
    "sentencepiece.bpe.model",
    "tiktoken.model",
    "*.tiktoken",
)
"""What a vocabulary is called inside a model's folder, in order of preference."""

_TOKEN_LISTS = ("vocab.json", "vocab.txt")
_LOCAL_NAMES = (*FILE_NAMES, *_TOKEN_LISTS, "*.gguf")
"""A local folder may also hold these. A hub repository is never asked for them, since a GGUF holds the weights."""

_LARGEST_FILE = 256 << 20
_RANK_LINE = re.compile(rb"[A-Za-z0-9+/]+=* \d+\r?\n")
_ADVICE = "Use the model's tokenizer.json, or its hub repository."


class VocabularyUnavailable(TokenprintError):
    """A vocabulary could not be fetched. The message states the cause."""


@dataclass(frozen=True)
class Vocabulary:
    count: Counter = field(repr=False)
    """Tokens in a text, with no special tokens added and nothing truncated or padded. Thread-safe."""
    sha256: str

    def token_ends(self, text: str) -> list[int] | None:
        """Where each token of an ASCII text ends, if this vocabulary can tell."""
        return self.count.ends(text) if isinstance(self.count, Splitter) else None


def load_file(path: str | Path, *, pattern: str | None = None) -> Vocabulary:
    """Load a vocabulary file, or a folder that holds one. `pattern` splits text where the file does not say how."""
    path = Path(path)
    if pattern is not None and pattern not in PATTERNS:
        raise TokenprintError(f"Unknown split pattern {pattern!r}. Use one of: {', '.join(PATTERNS)}.")
    file = vocabulary_in(path, _LOCAL_NAMES) if path.is_dir() else path
    if file is None:
        raise TokenprintError(f"{path} holds no vocabulary file. Expected one of: {', '.join(_LOCAL_NAMES)}.")
    try:
        return _load(file, pattern)
    except OSError as error:
        raise TokenprintError(f"Cannot read the vocabulary {file}: {error.strerror or error}.") from error
    except Underspecified as error:
        raise TokenprintError(f"{file} {error}. {_ADVICE}") from None
    except Exception as error:  # tokenizers raises plain Exception.
        reason = f" ({error})" if type(error) is ValueError else ""
        raise TokenprintError(
            f"{file} is not a readable tokenizer.json, GGUF, tiktoken, Tekken or SentencePiece file{reason}. {_ADVICE}"
        ) from error


def vocabulary_in(folder: Path, names: tuple[str, ...] = FILE_NAMES) -> Path | None:
    return next((file for name in names for file in sorted(folder.glob(name))), None)


def read_ranks(content: bytes) -> dict[bytes, int]:
    lines = (line.split() for line in content.splitlines() if line)
    return {base64.b64decode(token): int(rank) for token, rank in lines}


def tekken_ranks(document: dict[str, Any]) -> dict[bytes, int]:
    # The file lists more tokens than the models use.
    size = document["config"]["default_vocab_size"] - document["config"]["default_num_special_tokens"]
    return {base64.b64decode(entry["token_bytes"]): entry["rank"] for entry in document["vocab"][:size]}


def _load(file: Path, pattern: str | None) -> Vocabulary:
    with file.open("rb") as opened:
        if opened.peek(len(MAGIC)).startswith(MAGIC):
            fields = tokenizer_fields(read_metadata(opened))
            return Vocabulary(gguf_counter(fields), _sha256(json.dumps(fields, sort_keys=True).encode()))
        if file.stat().st_size > _LARGEST_FILE:
            raise ValueError("it is far too large")
        content = opened.read()
    if file.name in _TOKEN_LISTS:
        return _token_list(file, content, pattern)
    sha256 = _sha256(content)
    return Vocabulary(_counter(content, pattern or RANK_FILE_PATTERNS.get(sha256)), sha256)


def _token_list(file: Path, content: bytes, pattern: str | None) -> Vocabulary:
    if (complete := file.with_name("tokenizer.json")).is_file():
        return _load(complete, None)
    count = vocab_txt_counter(file) if file.suffix == ".txt" else vocab_json_counter(file, pattern)
    companions = (path.read_bytes() for name in COMPANIONS if (path := file.with_name(name)).is_file())
    return Vocabulary(count, _sha256(b"".join([content, *companions])))


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _counter(content: bytes, pattern: str | None) -> Counter:
    if _RANK_LINE.match(content):
        if pattern is None:
            raise Underspecified(
                "is a tiktoken rank file that tokenprint does not know, and does not say how text is split"
            )
        return rank_counter(read_ranks(content), PATTERNS[pattern])
    if not re.match(rb'\s*\{\s*"', content):
        return sentencepiece_counter(content)
    document = json.loads(content)
    if "model" in document:
        return tokenizer_json_counter(document)
    if "config" in document and "vocab" in document:
        return rank_counter(tekken_ranks(document), Pattern(document["config"]["pattern"]))
    raise ValueError("it is JSON with neither a model nor a vocab")
