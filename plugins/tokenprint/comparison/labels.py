"""Whether a fingerprint contradicts a model's label and, if so, which of the two is wrong."""

import re

from tokenprint.comparison.matching import check_expectation, identify
from tokenprint.method import Method, Rows
from tokenprint.references import Reference, find_reference

_BUNDLED_VOCABULARIES_OF = {
    "gpt": {"o200k", "cl100k", "p50k", "gpt2"},
    "qwen": {"qwen2"},
    "qwen3": {"qwen2"},
    "mixtral": {"mistral-v1"},
    "mistral": {"tekken", "mistral-v1"},
    "llama": {"llama3", "llama4"},
    **{label: set() for label in ("claude", "gemini", "gemma", "grok", "deepseek", "llama2", "nova", "cohere")},
}
"""Labels that span vocabularies outside the library too. Only a match with another one contradicts them."""
_NARROWER_LABELS = {r"gpt(4o|4\.1|5|oss)": {"o200k"}, r"mistralnemo": {"tekken"}, r"codellama": set()}


def plain_label(label: str) -> str:
    return re.sub(r"[\s_-]", "", label.casefold())


def _family_in(method: Method, label: str) -> Reference | set[str] | None:
    """What a label such as `Llama 3.1` or `gpt-4o` says of the vocabulary, where it names one known family."""
    if reference := find_reference(label, method):
        return _BUNDLED_VOCABULARIES_OF.get(plain_label(label), reference)
    for pattern, vocabularies in _NARROWER_LABELS.items():
        if re.match(pattern, plain_label(label)):
            return vocabularies
    named: list[Reference | set[str]] = []
    for word, version in re.findall(r"([a-z]+)[\s_-]?(\d(?!\d|b\b))?", label.casefold()):
        for name in (word + version, word):
            if (family := _BUNDLED_VOCABULARIES_OF.get(name, find_reference(name, method))) is not None:
                named.append(family)
                break
    return named[0] if len(named) == 1 else None


def contradicts_label(method: Method, rows: Rows, label: str) -> bool:
    family = _family_in(method, label)
    if isinstance(family, set):
        matching = {reference.name for reference in identify(method, rows).matches}
        return bool(matching) and not matching & family
    return family is not None and check_expectation(method, rows, family)[0] == "contradicted"


def label_finding(method: Method, rows: Rows, label: str, published: Reference | str | None) -> str:
    """`published` is the model's own tokenizer run offline, or why it could not be."""
    finding = f"The fingerprint contradicts its label, {label}."
    if published is None:
        return f"{finding} No published tokenizer is named, so nothing shows which of them is wrong."
    if isinstance(published, str):
        return f"{finding} Its published tokenizer could not be checked: {published}"
    outcome, detail = check_expectation(method, rows, published)
    if outcome == "matches":
        return f"{finding} It equals the published tokenizer, {published.name}, so the label is wrong."
    if outcome == "undecided":
        return f"{finding} Against the published tokenizer, {published.name}, it {detail}."
    return (
        f"{finding} It also {detail} from the published tokenizer, {published.name}, "
        "so the serving layer counts with something else: its own tokenizer, or another model's."
    )
