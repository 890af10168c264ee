"""Whether a fingerprint contradicts a model's label and, if so, which of the two is wrong."""

import re

from tokenprint.comparison.matching import check_expectation, identify
from tokenprint.method import Method, Rows
from tokenprint.references import Reference, find_reference

_BUNDLED_VOCABULARIES_OF = {
    "gpt": {"o200k", "cl100k", "p50k", "gpt2"},
    "qwen": {"qwen2"},
    "qwen3": {"qwen2"},
    "mistral": {"tekken", "mistral-v1"},
    "llama": {"llama3", "llama4"},
    **{
        label: set()
        for label in ("claude", "gemini", "gemma", "grok", "deepseek", "llama2", "nova", "cohere")
    },
}
"""Labels that span vocabularies outside the library too. Only a match with another one contradicts them."""


def plain_label(label: str) -> str:
    return re.sub(r"[\s_-]", "", label.casefold())


def contradicts_label(method: Method, rows: Rows, label: str) -> bool:
    plain = plain_label(label)
    if plain in _BUNDLED_VOCABULARIES_OF:
        matching = {reference.name for reference in identify(method, rows).matches}
        return bool(matching) and not matching & _BUNDLED_VOCABULARIES_OF[plain]
    reference = find_reference(label, method) or find_reference(plain, method)
    return reference is not None and check_expectation(method, rows, reference)[0] == "contradicted"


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
