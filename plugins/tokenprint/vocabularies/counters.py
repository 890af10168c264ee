"""Token counters, built from a vocabulary's tables."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from tokenprint.vocabularies.patterns import Pattern

Counter = Callable[[str], int]


@dataclass(frozen=True)
class Splitter:
    """A counter that can also show where it splits."""

    encode: Callable[[str], Sequence[int]]
    spell: Callable[[int], Sized]
    """A token as the vocabulary writes it. For ASCII, that is as long as the text that it stands for."""

    def __call__(self, text: str) -> int:
        return len(self.encode(text))

    def ends(self, text: str) -> list[int] | None:
        """Where each token of an ASCII text ends. None where the tokens do not spell the text."""
        lengths = [len(self.spell(token)) for token in self.encode(text)]
        added = sum(lengths) - len(text)  # SentencePiece puts a space in front.
        return [end - added for end in accumulate(lengths)] if text.isascii() and added in (0, 1) else None


class Underspecified(Exception):
    """A file is intact, but says too little for exact counts. The message completes "The file ..."."""


def rank_counter(ranks: dict[bytes, int], pattern: Pattern) -> Counter:
    import tiktoken

    # tiktoken panics on either defect, and a panic is not an Exception.
    if len(set(ranks.values())) < len(ranks) or any(bytes([byte]) not in ranks for byte in range(256)):
        raise ValueError("its ranks repeat, or leave out a byte")
    encoding = tiktoken.Encoding("ranks", pat_str=pattern.regex, mergeable_ranks=ranks, special_tokens={})

    def encode(text: str) -> list[int]:
        return encoding.encode_ordinary(unicodedata.normalize("NFC", text) if pattern.nfc else text)

    return Splitter(encode, encoding.decode_single_token_bytes)


def tokenizer_json_counter(document: dict[str, Any]) -> Counter:
    import tokenizers

    model = document["model"] | {"dropout": None} if "dropout" in document["model"] else document["model"]
    plain = document | {"model": model, "truncation": None, "padding": None}
    tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(plain))
    # tokenizers 1.0 moved `encode`, and transformers still requires an earlier release.
    encoder = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return Splitter(lambda text: encoder.encode(text, add_special_tokens=False).ids, encoder.id_to_token)


def sentencepiece_counter(content: bytes) -> Counter:
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor()
    processor.LoadFromSerializedProto(content)
    return Splitter(processor.EncodeAsIds, processor.IdToPiece)


def byte_pair_counter(
    ids: Mapping[str, int],
    merges: Iterable[str],
    added: Iterable[str],
    splits: Sequence[Pattern],
    *,
    whole_words_first: bool = False,
) -> Counter:
    """A byte-level vocabulary in GPT-2's spelling. Each of `splits` divides the pieces that the one before left."""
    steps: list[dict[str, Any]] = [
        {"type": "Split", "pattern": {"Regex": split.regex}, "behavior": "Isolated", "invert": False}
        for split in splits
    ]
    steps.append({"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False})
    pairs = [merge.split(" ") for merge in merges]
    model = {"type": "BPE", "vocab": ids, "merges": pairs, "ignore_merges": whole_words_first}
    normalizer = {"type": "NFC"} if any(split.nfc for split in splits) else None
    return assembled_counter(model, added, normalizer, {"type": "Sequence", "pretokenizers": steps})


def assembled_counter(
    model: dict[str, Any], added: Iterable[str], normalizer: dict[str, Any] | None, pre_tokenizer: dict[str, Any]
) -> Counter:
    """A counter from the parts of a tokenizer.json. Each of the `added` tokens is matched before any splitting."""
    ids = dict(model["vocab"])
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    tokens = [{"id": ids.setdefault(token, len(ids)), "content": token, **flags} for token in dict.fromkeys(added)]
    parts = {"model": model, "added_tokens": tokens, "normalizer": normalizer, "pre_tokenizer": pre_tokenizer}
    return tokenizer_json_counter({"version": "1.0", "post_processor": None, "decoder": None, **parts})
