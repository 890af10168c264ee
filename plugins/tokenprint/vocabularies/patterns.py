"""How each maker splits text before merging it. A tiktoken rank file does not say."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pattern:
    regex: str
    nfc: bool = False


_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_SPACE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_CASED_WORD = rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}?|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}?"
_CASED_WORD_WITHOUT_HAN = _CASED_WORD.replace(r"\p{M}]", r"\p{M}&&[^\p{Han}]]")
_WORD = _SUFFIX + "|" + _LEAD + r"\p{L}+"
_MARKED_WORD = _SUFFIX + "|" + _LEAD + r"[\p{L}\p{M}]+"

_O200K = Pattern("|".join([_CASED_WORD, r"\p{N}{1,3}", _SYMBOLS + r"[\r\n/]*", _SPACE]))
_GPT2 = Pattern("|".join([r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+", _SYMBOLS, r"\s+$|\s+(?!\S)|\s"]))

PATTERNS = {
    "o200k": _O200K,
    "cl100k": Pattern("|".join([_WORD, r"\p{N}{1,3}", _SYMBOLS + r"[\r\n]*", r"\s+$", _SPACE])),
    "p50k": _GPT2,
    "gpt2": _GPT2,
    "llama3": Pattern("|".join([_WORD, r"\p{N}{1,3}", _SYMBOLS + r"[\r\n]*", _SPACE])),
    "llama4": _O200K,
    "qwen2": Pattern("|".join([_WORD, r"\p{N}", _SYMBOLS + r"[\r\n]*", _SPACE]), nfc=True),
    "qwen3.5": Pattern("|".join([_MARKED_WORD, r"\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*", _SPACE]), nfc=True),
    "kimi": Pattern("|".join([r"[\p{Han}]+", _CASED_WORD_WITHOUT_HAN, r"\p{N}{1,3}", _SYMBOLS + r"[\r\n]*", _SPACE])),
}

_TEKKEN = Pattern("|".join([_CASED_WORD.replace(f"{_SUFFIX}?", ""), r"\p{N}", _SYMBOLS + r"[\r\n/]*", _SPACE]))
_EACH_DIGIT_THEN_GPT2 = (Pattern(r"\p{N}"), _GPT2)
_ASCII_SYMBOL = r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~]"""
_DEEPSEEK_WORD = _ASCII_SYMBOL + r"[A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"

GGUF_SPLITS: dict[str, tuple[Pattern, ...]] = {
    "llama-bpe": (PATTERNS["llama3"],),
    "glm4": (PATTERNS["llama3"],),
    "llama4": (_O200K,),
    "gpt-4o": (_O200K,),
    "qwen2": (PATTERNS["qwen2"],),
    "qwen35": (PATTERNS["qwen3.5"],),
    "tekken": (_TEKKEN,),
    "gpt-2": (_GPT2,),
    "smollm": _EACH_DIGIT_THEN_GPT2,
    "starcoder": _EACH_DIGIT_THEN_GPT2,
    "refact": _EACH_DIGIT_THEN_GPT2,
    "deepseek-v3": (
        Pattern(r"\p{N}{1,3}"),
        Pattern("[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"),
        Pattern("|".join([_DEEPSEEK_WORD, r" ?[\p{P}\p{S}]+[\r\n]*", _SPACE])),
    ),
}
"""The patterns behind llama.cpp's names for them. A name belongs here only once a test has shown it on a real file."""
