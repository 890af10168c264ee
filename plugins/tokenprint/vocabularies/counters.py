"""Token counters, built from a vocabulary's tables."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tokenprint.vocabularies.patterns import Pattern

Counter = Callable[[str], int]


class Underspecified(Exception):
    """A file is intact, but says too little for exact counts. The message completes "The file ..."."""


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


def sentencepiece_counter(content: bytes) -> Counter:
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor()
    processor.LoadFromSerializedProto(content)
    return lambda text: len(processor.EncodeAsIds(text))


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
