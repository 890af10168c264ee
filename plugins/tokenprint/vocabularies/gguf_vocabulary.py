"""Counting with the vocabulary in a GGUF file's metadata."""

import struct
from typing import Any

from tokenprint.vocabularies.counters import Counter, Underspecified, byte_pair_counter, sentencepiece_counter
from tokenprint.vocabularies.patterns import GGUF_SPLITS

_UNKNOWN, _CONTROL, _USER_DEFINED, _BYTE = 2, 3, 4, 6
"""GGUF numbers the kinds of token as SentencePiece does."""

_WHOLE_WORDS_FIRST = {"llama-bpe", "tekken"}
"""With these, a word that is a token is taken whole, even where the merges would not reach it."""


def tokenizer_fields(metadata: dict[str, Any]) -> dict[str, Any]:
    prefix = "tokenizer.ggml."
    return {key.removeprefix(prefix): value for key, value in metadata.items() if key.startswith(prefix)}


def gguf_counter(fields: dict[str, Any]) -> Counter:
    if "tokens" not in fields:
        raise Underspecified("holds no vocabulary. Of a model in several parts, only the first part has one")
    if fields.get("model") == "gpt2":
        return _byte_pairs(fields)
    if fields.get("model") == "llama":
        return _sentence_pieces(fields)
    raise Underspecified(f"holds a kind of vocabulary, {fields.get('model')!r}, that tokenprint cannot read from GGUF")


def _byte_pairs(fields: dict[str, Any]) -> Counter:
    splitter = fields.get("pre")
    if splitter not in GGUF_SPLITS or fields.get("add_space_prefix"):
        raise Underspecified(f"splits text in a way, {splitter or 'default'!r}, that tokenprint does not know")
    tokens = fields["tokens"]
    kinds = zip(tokens, fields["token_type"], strict=True)
    added = [token for token, kind in kinds if kind in (_CONTROL, _USER_DEFINED)]
    ids = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    splits = GGUF_SPLITS[splitter]
    return byte_pair_counter(ids, fields["merges"], added, splits, whole_words_first=splitter in _WHOLE_WORDS_FIRST)


def _sentence_pieces(fields: dict[str, Any]) -> Counter:
    """Write the tables back into the SentencePiece file that they were converted from."""
    scores = fields.get("scores", ())
    if len(set(scores)) < len(fields["tokens"]) / 2 or _BYTE not in fields["token_type"]:
        raise Underspecified("has lost the order in which its tokens merge, or has no tokens for bytes")
    pieces = list(zip(fields["tokens"], scores, fields["token_type"], strict=True))
    if _UNKNOWN not in fields["token_type"]:
        pieces.append(("<no such piece>", 0.0, _UNKNOWN))
    # The numbers are those of the fields in sentencepiece_model.proto.
    model = b"".join(
        _nested(1, _nested(1, piece.encode()) + b"\x15" + struct.pack("<f", score) + _number(3, kind))
        for piece, score, kind in pieces
    )
    byte_pairs_with_fallback = _number(3, 2) + _number(35, True)
    spaces = _number(3, fields.get("add_space_prefix", True)) + _number(4, False)
    return sentencepiece_counter(model + _nested(2, byte_pairs_with_fallback) + _nested(3, spaces))


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _number(field: int, value: int) -> bytes:
    return _varint(field << 3) + _varint(value)


def _nested(field: int, content: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(content)) + content
