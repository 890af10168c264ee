"""Changes as the site tells them."""

import heapq
from collections.abc import Iterable, Sequence
from datetime import timedelta

from tokenprint.verdicts.schema import ModelVerdict, PastChange, Period

_CAUSES = {
    "tokenizer": "Its vocabulary changed",
    "model": "The endpoint began to give it another model’s name",
    "template": "The text that the endpoint adds to each request changed",
    "provider": "Another provider took over, and counts tokens differently",
    "accounting": "The way in which the endpoint counts tokens changed",
    "behaviour": "It began to answer differently",
    "evidence": "The endpoint stopped giving what its behaviour was checked with",
}
_CONSEQUENCES = {
    "tokenizer": "Either another model now answers, or the endpoint now uses another model’s vocabulary itself.",
    "model": "Its token counts do not show another vocabulary. The new name is the endpoint’s own word.",
    "template": "That is a new chat template or hidden prompt. It does not show that the model is another one.",
    "provider": "Either that provider serves another model, or it counts with another vocabulary.",
    "accounting": "This does not show which model answers now.",
    "behaviour": "Another model would do that, even one with the same vocabulary. So would the same model, compressed "
    "or set up differently.",
    "evidence": "This does not show another model, but a swap could now go unseen.",
}
_BESIDE_NEW_BEHAVIOUR = {
    "template": "the text that the endpoint adds changed",
    "provider": "another provider took over",
}
PROBES = {"counts": "Token counts", "echo": "Echo test", "behaviour": "Answers"}
_ONE_EVENT = timedelta(hours=1)


def _beside_new_behaviour(change: PastChange) -> str | None:
    return _BESIDE_NEW_BEHAVIOUR.get(change.cause) if change.probe == "behaviour" else None


def what_it_means(change: PastChange) -> str:
    if _beside_new_behaviour(change):
        return "That could explain the new answers, so this does not show that the model is another one."
    return _CONSEQUENCES.get(change.cause, "")


def what_happened(change: PastChange) -> str:
    """A sentence without its full stop."""
    if beside := _beside_new_behaviour(change):
        return f"{_CAUSES['behaviour']} when {beside}"
    what = _CAUSES.get(change.cause, f"The {change.probe} probe saw a change ({change.cause})")
    if change.vocabularies and len(set(change.vocabularies)) > 1 and change.cause in ("tokenizer", "provider"):
        return "{}{} from {} to {}".format(what, ":" * (change.cause == "provider"), *change.vocabularies)
    return what


def _distinct(changes: Iterable[PastChange]) -> list[PastChange]:
    """A swap that the counts and the echo both see is one change. The counts come first, and have more to show."""
    kept: list[PastChange] = []
    for change in changes:
        near = (each for each in kept if abs(each.time - change.time) < _ONE_EVENT and each.cause == change.cause)
        if not any(each.time == change.time or {each.probe, change.probe} == {"counts", "echo"} for each in near):
            kept.append(change)
    return kept


def open_changes_of(model: ModelVerdict) -> list[PastChange]:
    return _distinct(model.open_changes)


def changes_of(model: ModelVerdict) -> list[PastChange]:
    """Newest first. An open change is told against the run before it, and not the accepted one, where that is known."""
    return sorted(_distinct([*model.changes, *model.open_changes]), key=lambda each: each.time, reverse=True)


def timeline_of(model: ModelVerdict) -> list[PastChange | Period]:
    """Newest first, with each change between the results on its two sides."""

    def start(entry: PastChange | Period) -> float:
        return (entry.time if isinstance(entry, PastChange) else entry.first).timestamp()

    oldest_first: list[Sequence[PastChange | Period]] = [changes_of(model)[::-1], model.timeline]
    return list(heapq.merge(*oldest_first, key=start))[::-1]
