"""Reading vocabulary files: tokenizer.json, tiktoken ranks, Tekken and SentencePiece."""

import base64
import hashlib
import json
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokenprint.errors import TokenprintError
from tokenprint.vocabularies.patterns import PATTERNS, Pattern
from tokenprint.vocabularies.sources import RANK_FILE_PATTERNS

Counter = Callable[[str], int]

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

_RANK_LINE = re.compile(rb"[A-Za-z0-9+/]+=* \d+\r?\n")


class VocabularyUnavailable(TokenprintError):
    """A vocabulary could not be fetched. The message states the cause."""


@dataclass(frozen=True)
class Vocabulary:
    count: Counter = field(repr=False)
    """Tokens in a text, with no special tokens added and nothing truncated or padded. Thread-safe."""
    sha256: str


def load_file(path: str | Path, *, pattern: str | None = None) -> Vocabulary:
    """Load a vocabulary file, or a folder that holds one. `pattern` splits text for an unknown rank file."""
    path = Path(path)
    if pattern is not None and pattern not in PATTERNS:
        raise TokenprintError(f"Unknown split pattern {pattern!r}. Use one of: {', '.join(PATTERNS)}.")
    file = vocabulary_in(path) if path.is_dir() else path
    if file is None:
        raise TokenprintError(f"{path} holds no vocabulary file. Expected one of: {', '.join(FILE_NAMES)}.")
    try:
        content = file.read_bytes()
    except OSError as error:
        raise TokenprintError(f"Cannot read the vocabulary {file}: {error.strerror}.") from error
    sha256 = hashlib.sha256(content).hexdigest()
    pattern = pattern or RANK_FILE_PATTERNS.get(sha256)
    if _RANK_LINE.match(content) and pattern is None:
        raise TokenprintError(
            f"{file} is a tiktoken rank file that tokenprint does not know, and such files do not say how "
            f"text is split. Use the model's tokenizer.json, or name its pattern: {', '.join(PATTERNS)}."
        )
    try:
        return Vocabulary(_counter(content, pattern), sha256)
    except Exception as error:  # tokenizers raises plain Exception.
        raise TokenprintError(
            f"{file} is not a readable tokenizer.json, tiktoken, Tekken or SentencePiece file ({error})."
        ) from error


def vocabulary_in(folder: Path) -> Path | None:
    return next((file for name in FILE_NAMES for file in sorted(folder.glob(name))), None)


def read_ranks(content: bytes) -> dict[bytes, int]:
    lines = (line.split() for line in content.splitlines() if line)
    return {base64.b64decode(token): int(rank) for token, rank in lines}


def tekken_ranks(document: dict[str, Any]) -> dict[bytes, int]:
    # The file lists more tokens than the models use.
    size = document["config"]["default_vocab_size"] - document["config"]["default_num_special_tokens"]
    return {base64.b64decode(entry["token_bytes"]): entry["rank"] for entry in document["vocab"][:size]}


def rank_counter(ranks: dict[bytes, int], pattern: Pattern) -> Counter:
    import tiktoken

    # tiktoken panics on either defect, and a panic is not an Exception.
    if len(set(ranks.values())) < len(ranks) or any(bytes([byte]) not in ranks for byte in range(256)):
        raise ValueError("its ranks repeat, or leave out a byte")
    encoding = tiktoken.Encoding("ranks", pat_str=pattern.regex, mergeable_ranks=ranks, special_tokens={})
    if pattern.nfc:
        return lambda text: len(encoding.encode_ordinary(unicodedata.normalize("NFC", text)))
    return lambda text: len(encoding.encode_ordinary(text))


def tokenizer_json_counter(document: dict[str, Any]) -> Counter:
    import tokenizers

    model = document["model"] | {"dropout": None} if "dropout" in document["model"] else document["model"]
    plain = document | {"model": model, "truncation": None, "padding": None}
    tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(plain))
    # tokenizers 1.0 moved `encode`, and transformers still requires an earlier release.
    encoder = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return lambda text: len(encoder.encode(text, add_special_tokens=False).ids)


def _sentencepiece_counter(content: bytes) -> Counter:
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor()
    processor.LoadFromSerializedProto(content)
    return lambda text: len(processor.EncodeAsIds(text))


def _counter(content: bytes, pattern: str | None) -> Counter:
    if pattern and _RANK_LINE.match(content):
        return rank_counter(read_ranks(content), PATTERNS[pattern])
    if not re.match(rb'\s*\{\s*"', content):
        return _sentencepiece_counter(content)
    document = json.loads(content)
    if "model" in document:
        return tokenizer_json_counter(document)
    if "config" in document and "vocab" in document:
        return rank_counter(tekken_ranks(document), Pattern(document["config"]["pattern"]))
    raise ValueError("it is JSON with neither a model nor a vocab")
