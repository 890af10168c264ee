"""Comparing the names that an endpoint itself gives a model, without taking a new spelling for a new model."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tokenprint.client.questions import AS_REQUESTED

ServedAs = Mapping[str, Sequence[str]]
"""Names, by the field or header that gave them."""

_DECORATION = re.compile(r"^(\w+\.)?(anthropic|meta|amazon|mistral|cohere|deepseek|qwen|openai)\.|-v\d:\d$")
_DATE = re.compile(r"[-@_](20\d\d)-?(\d\d)-?(\d\d)\b|-(\d{4})$")
_SIZES = {"nano", "mini", "lite", "flash", "haiku", "sonnet", "opus"}
_FILLER = {"latest", "free", "gguf", "meta", "models", "p", "v"}


class _Spelling(NamedTuple):
    words: frozenset[str]
    numbers: tuple[str, ...]
    date: str | None


def spelled_out(name: str, model: str) -> str:
    """`model` is the suite's id for it."""
    return re.split("@(?!\\d)", model)[0].rpartition("/")[2] if name == AS_REQUESTED else name


def _spelling(name: str, model: str) -> _Spelling:
    """Hosts reorder the words of a name, as in claude-4.5-haiku and claude-haiku-4-5, but not its numbers."""
    text = _DECORATION.sub("", spelled_out(name, model).lower())
    date = "".join(filter(None, found.groups())) if (found := _DATE.search(text)) else None
    text = _DATE.sub("", text)
    return _Spelling(frozenset(re.findall(r"[a-z]+", text)) - _FILLER, tuple(re.findall(r"\d+", text)), date)


def _is_among(name: str, known: Sequence[str], model: str) -> bool:
    """A name with no date stands for any of its dated releases."""
    if name in known:
        return True
    spelling = _spelling(name, model)
    dates = {other.date for each in known if (other := _spelling(each, model))[:2] == spelling[:2]}
    return bool(dates) and (not spelling.date or spelling.date in dates or dates == {None})


def is_another_release(name: str, model: str) -> bool:
    """Whether a name gives another version or size than the model's own does. A name with no version fits any."""
    served, asked = _spelling(name, model), _spelling(AS_REQUESTED, model)
    one, other = sorted(("".join(each.numbers) for each in (served, asked)), key=len)
    if not one or "latest" in model.lower():
        return False
    return not other.startswith(one) or served.words & _SIZES != asked.words & _SIZES


def strangers(accepted: ServedAs, served: ServedAs, model: str) -> dict[str, list[str]]:
    """The names that the accepted ones do not cover. A source that was silent before says nothing new."""
    found = {
        source: [name for name in names if not _is_among(name, accepted[source], model)]
        for source, names in served.items()
        if accepted.get(source)
    }
    return {source: names for source, names in found.items() if names}


def united(*namings: ServedAs) -> dict[str, list[str]]:
    sources = sorted({source for naming in namings for source in naming})
    return {source: sorted({name for naming in namings for name in naming.get(source, ())}) for source in sources}


def completed(accepted: ServedAs, served: ServedAs, model: str) -> dict[str, list[str]]:
    """Add the names of a source that was silent before, and the first date for a name that had none."""

    def dates(names: Sequence[str]) -> bool:
        return any(_spelling(name, model).date for name in names)

    news = {
        source: names
        for source, names in served.items()
        if names != (known := accepted.get(source, [])) and (not known or (dates(names) and not dates(known)))
    }
    return united(accepted, news)
