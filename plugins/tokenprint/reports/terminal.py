"""The report as lines for a terminal, each with a colour or none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from tokenprint import clock
from tokenprint.columns import aligned
from tokenprint.findings import when
from tokenprint.reports.answer import answer_of, ids_by_concern
from tokenprint.reports.concerns import concerns_of
from tokenprint.reports.wording import (
    about_behaviour,
    about_gate,
    about_orphans,
    behaviour_of,
    confidence_of,
    counts_as,
    remarks,
    sale_of,
    spending_of,
)
from tokenprint.verdicts.schema import ModelVerdict, Report

Line = tuple[str, str | None]
_MOST_ROWS = 40
_HEADINGS = ("model", "status", "change", "sold as", "counts as", "overhead", "confidence", "check", "measured")
_LEADING = ("changed", "contradicted", "unlike", "faked-counts")
_COLOURS = {"open": "green", "pending": "yellow", "failed": "red"}


def _measured(model: ModelVerdict, now: datetime) -> str | None:
    if not model.measured_at:
        return None
    minutes = (now - model.measured_at).total_seconds() / 60
    if minutes < -1:
        return f"{when(model.measured_at)} (in the future)"
    size, unit = (1, "min") if minutes < 120 else (60, "h") if minutes < 2880 else (1440, "days")
    age = f"{abs(minutes) / size:.0f} {unit}"
    return f"{when(model.measured_at)} ({age} ago)"


def _verdict_table(models: Sequence[ModelVerdict]) -> Iterator[Line]:
    now, with_behaviour = clock.now(), any(model.behaviour for model in models)
    rows = [
        (
            model.id,
            model.status,
            model.change,
            sale_of(model) or None,
            counts_as(model) or None,
            "/".join(map(str, model.overheads)) or None,
            confidence_of(model) + "*" * model.provisional if confidence_of(model) else None,
            model.check,
            _measured(model, now),
            *([behaviour_of(model) or None] if with_behaviour else []),
        )
        for model in models
    ]
    heading, *lines = aligned([(*_HEADINGS, *["behaviour"] * with_behaviour), *rows])
    yield heading, "bold"
    for model, line in zip(models, lines, strict=True):
        yield line, None if not model.problems else "red" if model.strict else "yellow"
    if any(confidence_of(model) and model.provisional for model in models):
        yield "* provisional: a later run has yet to confirm it, or the gate below is pending", None


def _without_repeats(model: ModelVerdict) -> ModelVerdict:
    """The model less the remarks that the opening lines make, or that only confirm the table."""
    said = [model.sold_as.detail] if model.sold_as and model.sold_as.outcome == "contradicts" else []
    said += [model.echo.detail[1:]] if model.echo and model.echo.outcome == "agrees" else []
    if not said:
        return model
    fields = {"notes": model.notes, "contradictions": model.contradictions}
    kept = {
        field: [text for text in texts if not any(each in text for each in said)] for field, texts in fields.items()
    }
    return model.model_copy(update=kept)


def _remarks(models: Sequence[ModelVerdict], servers_words: Mapping[str, str], *, verbose: bool) -> Iterator[Line]:
    """One line for each thing worth saying, however many models it is true of."""
    about = defaultdict(list)
    for model in models:
        if verbose or model.status != "measured":
            about[servers_words.get(model.id, model.reason) if model.status == "unreachable" else model.reason].append(
                model.id
            )
    if local := [model.id for model in models if model.local]:
        about["Recorded from a server on the recording machine, not from a provider."] = local
    for remark, ids in (about | remarks(models if verbose else map(_without_repeats, models))).items():
        others = f" and {len(ids) - 1} more" if len(ids) > 1 else ""
        yield f"{'All' if len(ids) == len(models) > 1 else ids[0] + others}: {remark}", None


def _opening(report: Report, models: Sequence[ModelVerdict], *, verbose: bool) -> Iterator[Line]:
    """The answer, and then the findings that it counts."""
    kinds = ids_by_concern(models).keys()
    is_bad = report.problems or report.gate.state == "failed" or not kinds.isdisjoint(_LEADING)
    yield answer_of(report, models), "red" if is_bad else "yellow" if kinds or not models else "green"
    findings = [f"{model.id} {each.text}" for model in models for each in concerns_of(model) if each.kind in _LEADING]
    yield from ((text, "red") for text in findings[: None if verbose else _MOST_ROWS])
    yield "", None


def render_terminal(
    report: Report, selected: set[str], servers_words: Mapping[str, str], *, verbose: bool
) -> Iterator[Line]:
    """`servers_words` are a live run's errors in full, by model or endpoint. Only the terminal shows them."""
    whole = all(model.id in selected or model.status in ("inherited", "excluded") for model in report.models)
    models = [model for model in report.models if whole or model.id in selected]
    yield from _opening(report, models, verbose=verbose)
    shown = models
    if len(models) > _MOST_ROWS and not verbose:
        shown = sorted(models, key=lambda model: (not model.problems, model.status in ("inherited", "excluded")))[
            :_MOST_ROWS
        ]
    if shown:
        yield from _verdict_table(shown)
    if len(shown) < len(models):
        yield f"... and {len(models) - len(shown)} more models; -v lists them all", None
    yield from _remarks(shown, servers_words, verbose=verbose)
    ids = {model.id for model in report.models}
    yield from ((f"{what}: {words}", "red") for what, words in servers_words.items() if what not in ids)
    yield from ((line, None) for line in about_behaviour(report))
    if report.orphans:
        yield about_orphans(report), "yellow"
    for name, note in report.endpoint_notes.items():
        yield f"{name}: {note}", None
    for news in report.news[: None if verbose else _MOST_ROWS]:
        yield f"{news.endpoint}: {news.model} {news.kind} {news.detail}", "yellow"
    yield spending_of(report), None
    yield from _gate(report)


def _gate(report: Report) -> Iterator[Line]:
    gate = report.gate
    if report.publish or gate.state == "failed":
        states = ", ".join(f"{name} {state}" for name, state in gate.controls.items())
        yield f"gate: {gate.state} ({states})", _COLOURS[gate.state]
        yield f"  {about_gate(report)}", _COLOURS[gate.state]
        yield from ((f"  {reason}", _COLOURS[gate.state]) for reason in gate.reasons)
    else:
        yield from ((problem, "red") for problem in report.problems)
