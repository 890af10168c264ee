"""Counting with vocab.json and vocab.txt. These only list tokens, so the files beside them must supply the rest."""

import hashlib
import json
from pathlib import Path
from typing import Any

from tokenprint.vocabularies.counters import Counter, Underspecified, assembled_counter, byte_pair_counter
from tokenprint.vocabularies.patterns import PATTERNS

COMPANIONS = ("merges.txt", "tokenizer_config.json", "added_tokens.json")

_GPT2_MERGES = "04e3597d7996f292ca9b8b7285ca4d58a6ae171ac47d73fc7140ceb0c7a6bbc0"
_QWEN2_TOKENS = 151_643
_PLAIN_WORDPIECE = {"Bert", "DistilBert", "Electra", "MobileBert", "MPNet"}


def vocab_json_counter(file: Path, pattern: str | None) -> Counter:
    if not file.with_name("merges.txt").is_file():
        raise Underspecified("lists tokens, and needs merges.txt beside it")
    ids, config = json.loads(file.read_bytes()), _beside(file, "tokenizer_config.json")
    merges = [line for line in _lines(file.with_name("merges.txt")) if line and not line.startswith("#version")]
    pattern = pattern or _recognised_pattern(len(ids), merges, config)
    # "\u0120" is how a byte-level vocabulary spells a space.
    if pattern is None or "\u0120" not in ids or config.get("add_prefix_space"):
        raise Underspecified("does not say how text is split")
    return byte_pair_counter(ids, merges, _added_tokens(file), [PATTERNS[pattern]])


def vocab_txt_counter(file: Path) -> Counter:
    config = _beside(file, "tokenizer_config.json")
    if "do_lower_case" not in config:
        raise Underspecified("does not say whether text is lower-cased, and no tokenizer_config.json beside it does")
    ids = {token: number for number, token in enumerate(dict.fromkeys(_lines(file)))}
    kind = config.get("tokenizer_class", "Bert").removesuffix("Fast").removesuffix("Tokenizer")
    is_plain = config.get("do_basic_tokenize", True) and not config.get("never_split")
    if kind not in _PLAIN_WORDPIECE or not is_plain or "[UNK]" not in ids:
        raise Underspecified("is not split as BERT splits text")
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
        "strip_accents": config.get("strip_accents"),
        "lowercase": config["do_lower_case"],
    }
    model = {
        "type": "WordPiece",
        "vocab": ids,
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    return assembled_counter(model, _added_tokens(file), normalizer, {"type": "BertPreTokenizer"})


def _recognised_pattern(tokens: int, merges: list[str], config: dict[str, Any]) -> str | None:
    """The class "GPT2Tokenizer" proves nothing, since models with other patterns name it too."""
    if hashlib.sha256("\n".join(merges).encode()).hexdigest() == _GPT2_MERGES:
        return "gpt2"
    is_qwen = config.get("tokenizer_class", "").startswith("Qwen2Tokenizer")
    return "qwen2" if is_qwen and tokens == _QWEN2_TOKENS else None


def _added_tokens(file: Path) -> list[str]:
    described = _beside(file, "tokenizer_config.json").get("added_tokens_decoder", {}).values()
    return [*(token["content"] for token in described), *_beside(file, "added_tokens.json")]


def _beside(file: Path, name: str) -> dict[str, Any]:
    path = file.with_name(name)
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _lines(file: Path) -> list[str]:
    """Some tokens hold characters at which `splitlines` would also split."""
    return file.read_text(encoding="utf-8").removesuffix("\n").split("\n")
