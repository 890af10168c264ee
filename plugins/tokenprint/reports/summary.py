"""`summary.txt`: what is new since the run before.

Each thing that has been told leaves a mark, which is stored with the evidence. A thing with a mark is not told again.
The mark is dropped when the thing is over, so that a second outage is told as the first was.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from textwrap import shorten
from typing import NamedTuple

from tokenprint.findings import some_of
from tokenprint.redaction import printable
from tokenprint.reports.concerns import (
    KINDS,
    OUTAGE,
    Concern,
    about_change,
    concerns_of,
    distinct_changes,
    was_passed_by,
)
from tokenprint.store.told import SUITE
from tokenprint.verdicts.schema import ModelVerdict, PastChange, Report

UNFINISHED = "The run stopped before it had checked the models, so a change could go unseen. Its output says why.\n"

_KINDS = {
    "changed": KINDS["changed"],  # A change comes first here, since it explains the other lines.
    **KINDS,
    "recovered": ("can be checked again", "can be checked again"),
    "new": ("was measured for the first time", "were measured for the first time"),
}
_CONTROL_FAILED_BY = {"changed": "reproducibility", "unchecked": "corruption"}
"""Beside a line of that kind, the control's failure says nothing more."""
_SEEN = "seen"
"""The mark of a model that a summary has dealt with before."""
_MOST_LINES_OF_A_KIND = 4
_MOST_NAMED = 5
_LONGEST_LINE = 500


class Summary(NamedTuple):
    text: str
    marks: dict[str, set[str]]
    """All the marks to keep, for each model that was asked about and for `SUITE`."""


def _mark(kind: str, about: str) -> str:
    return f"{kind}.{hashlib.sha256(about.encode(errors='replace')).hexdigest()[:10]}"


def _kind_of(mark: str) -> str:
    return mark.partition(".")[0]


def _mark_of_change(change: PastChange) -> str:
    return _mark("past-change", f"{change.cause} {change.time.isoformat()}")


def marks_that_hold(model: ModelVerdict, told: Collection[str]) -> set[str]:
    """An outage shows nothing to be over, and a concern whose details waver is still one concern."""
    concerns = concerns_of(model)
    kinds = {each.kind for each in concerns}
    kinds |= {_SEEN, "past-change"} | (KINDS.keys() if "unchecked" in kinds else set())
    # A model whose counts never prove anything can still have one outage after another.
    over = set() if any(each.about == OUTAGE for each in concerns) else {_mark("unchecked", OUTAGE)}
    return {mark for mark in told if _kind_of(mark) in kinds} - over


def _untold_changes(model: ModelVerdict, told: Collection[str], standing: Collection[Concern]) -> list[Concern]:
    untold = distinct_changes([change for change in model.changes if _mark_of_change(change) not in told])
    if _SEEN not in told:  # After an upgrade or a rename, only a change that still stands is news.
        untold = [change for change in untold[-1:] if any(each.cause == change.cause for each in standing)]
    return [about_change(model, change) for change in untold]


def _is_first_measurement(model: ModelVerdict) -> bool:
    return sum(line.runs for line in model.history if line.status != "unreachable") == 1


def _review(model: ModelVerdict, told: Collection[str]) -> tuple[list[Concern], set[str]]:
    """What to tell of one model, and its marks afterwards."""
    concerns = concerns_of(model)
    is_unchecked = any(each.kind == "unchecked" for each in concerns)
    concerns = [each for each in concerns if not (each.kind == "unchecked" and was_passed_by(model))]
    changes = _untold_changes(model, told, [each for each in concerns if each.kind == "changed"])
    # These causes are told by another line, in more detail.
    covered = {each.cause for each in changes} | ({"accounting"} if model.fault and is_unchecked else set())
    covered |= {"behaviour"} if "tokenizer" in covered else set()
    fresh = [each for each in concerns if _mark(each.kind, each.about) not in told]
    fresh = changes + [each for each in fresh if each.cause not in covered]
    if "newer-files" in model.codes:  # Nothing is written about a model whose files a later release wrote.
        return fresh, set(told)
    marks = marks_that_hold(model, told) | {_mark(each.kind, each.about) for each in concerns}
    marks |= {*map(_mark_of_change, model.changes)}
    if model.status in ("measured", "unmeasurable"):
        marks.add(_SEEN)
        fresh += [] if is_unchecked else _good_news(model, told, has_other_news=bool(fresh))
    return fresh, marks


def _good_news(model: ModelVerdict, told: Collection[str], *, has_other_news: bool) -> list[Concern]:
    if _SEEN not in told and _is_first_measurement(model) and not has_other_news:
        return [
            Concern("new", "", f"{_KINDS['new'][0]}. Its vocabulary is {model.tokenizer or model.group or 'unknown'}.")
        ]
    was_unchecked = "unchecked" in map(_kind_of, told)
    return [Concern("recovered", "", f"{_KINDS['recovered'][0]}.")] if was_unchecked else []


def _listed(ids: Sequence[str]) -> str:
    return f"{', '.join(ids[:-1])} and {ids[-1]}" if len(ids) <= _MOST_NAMED else some_of([*ids], _MOST_NAMED)


def _lines_of_kind(kind: str, ids_by_text: Mapping[str, Sequence[str]]) -> Iterator[str]:
    groups = list(ids_by_text.items())
    shown = groups if len(groups) <= _MOST_LINES_OF_A_KIND else groups[: _MOST_LINES_OF_A_KIND - 1]
    for text, ids in shown:
        yield f"{ids[0]} {text}" if len(ids) == 1 else f"Each of {_listed(ids)} {text}"
    if rest := list(dict.fromkeys(id for _, ids in groups[len(shown) :] for id in ids)):
        yield f"{len(rest)} more {_KINDS[kind][len(rest) > 1]}: {some_of(rest)}."


def _about_listings(report: Report) -> Iterator[tuple[str, str]]:
    verbs = {"appeared": "now lists", "vanished": "no longer lists", "re-pointed": "has given a new target to"}
    grouped = defaultdict(list)
    for news in report.news:
        grouped[news.endpoint, news.kind].append(news)
    for (endpoint, kind), items in grouped.items():
        about = repr([(each.endpoint, each.model, each.detail) for each in items])
        yield _mark(kind, about), f"{endpoint} {verbs[kind]} {some_of([each.model for each in items])}."


def _about_suite(report: Report, models: Sequence[ModelVerdict], failures: Iterable[str]) -> dict[str, str]:
    """A line for each thing that is true of no one model, by its mark."""
    lines = {_mark("problem", text): text for text in (*report.problems, *failures)}
    for control in (each for each in report.controls if each.state == "fail"):
        lines[_mark("control", control.name)] = f"The {control.name} control fails. {control.summary}"
    if passed_by := sum(map(was_passed_by, models)):
        lines[_mark("passed-by", "")] = f"The budget or a limit left {passed_by} of the listed models for later runs."
    return lines | dict(_about_listings(report))


def _at_most_a_few(lines: Sequence[str]) -> list[str]:
    shown, rest = lines[: 2 * _MOST_LINES_OF_A_KIND], lines[2 * _MOST_LINES_OF_A_KIND :]
    return [*shown, f"The run's output has {len(rest)} more."] if rest else [*shown]


def _is_local(models: Sequence[ModelVerdict]) -> bool:
    return {model.local for model in models if model.measured_at} == {True}


def summarise(
    report: Report, models: Sequence[ModelVerdict], told: Mapping[str, Collection[str]], failures: Iterable[str] = ()
) -> Summary:
    """`models` are those that the run was asked about. `failures` are the run's own, which the report does not hold."""
    found: dict[str, dict[str, list[str]]] = {kind: defaultdict(list) for kind in _KINDS}
    marks, awaits_acceptance = {}, False
    for model in models:
        fresh, marks[model.id] = _review(model, told.get(model.id, ()))
        for concern in fresh:
            found[concern.kind][concern.text].append(model.id)
            awaits_acceptance |= concern.kind == "changed" and model.strict and "accepted" in model.problems
    lines = [line for kind, ids_by_text in found.items() for line in _lines_of_kind(kind, ids_by_text)]
    about_suite = _about_suite(report, models, failures)
    implied = {_mark("control", name) for kind, name in _CONTROL_FAILED_BY.items() if found[kind]}
    known = {*implied, *told.get(SUITE, ())}
    lines += _at_most_a_few([line for mark, line in about_suite.items() if mark not in known])
    if awaits_acceptance:
        lines.append("If a change is as it should be, run `pytest --accept-fingerprints` and commit the result.")
    if lines and _is_local(models):
        lines.append("This was recorded from a local server, not from a provider.")
    text = "".join(f"{printable(shorten(line, _LONGEST_LINE, placeholder=' ...'))}\n" for line in lines)
    return Summary(text, marks | {SUITE: set(about_suite)})
