"""The report as lines for a terminal, each with a colour or none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from tokenprint.columns import aligned
from tokenprint.reports.wording import remarks, spending_of
from tokenprint.verdicts.messages import when
from tokenprint.verdicts.schema import ModelVerdict, Report

Line = tuple[str, str | None]
_MOST_ROWS = 40
_COLOURS = {"open": "green", "pending": "yellow", "failed": "red"}


def _measured(model: ModelVerdict, now: datetime) -> str | None:
    if not model.measured_at:
        return None
    minutes = (now - model.measured_at).total_seconds() / 60
    age = (
        f"{minutes:.0f} min"
        if minutes < 120
        else f"{minutes / 60:.0f} h"
        if minutes < 2880
        else f"{minutes / 1440:.0f} days"
    )
    return f"{when(model.measured_at)} ({age} ago)"


def _verdict_table(models: Sequence[ModelVerdict]) -> Iterator[Line]:
    now = datetime.now(UTC)
    rows = [
        (
            model.id,
            model.status,
            model.change,
            model.tokenizer or model.group,
            "/".join(map(str, model.overheads)) or None,
            model.confidence and model.confidence + "*" * model.provisional,
            model.check,
            _measured(model, now),
        )
        for model in models
    ]
    heading, *lines = aligned(
        [("model", "status", "change", "tokenizer", "overhead", "confidence", "check", "measured"), *rows]
    )
    yield heading, "bold"
    for model, line in zip(models, lines, strict=True):
        yield line, None if not model.problems else "red" if model.strict else "yellow"
    if any(model.confidence and model.provisional for model in models):
        yield "* provisional: not yet reproduced, or the gate is pending", None


def _remarks(models: Sequence[ModelVerdict], *, verbose: bool) -> Iterator[Line]:
    """One line for each thing worth saying, however many models it is true of."""
    about = defaultdict(list)
    for model in models:
        if verbose or model.status != "measured":
            about[model.reason].append(model.id)
    if local := [model.id for model in models if model.local]:
        about["Recorded from a server on the recording machine, not from a provider."] = local
    for remark, ids in (about | remarks(models)).items():
        others = f" and {len(ids) - 1} more" if len(ids) > 1 else ""
        yield f"{'All' if len(ids) == len(models) > 1 else ids[0] + others}: {remark}", None


def render_terminal(report: Report, selected: set[str], *, verbose: bool) -> Iterator[Line]:
    whole = all(model.id in selected or model.status in ("inherited", "excluded") for model in report.models)
    models = [model for model in report.models if whole or model.id in selected]
    shown = models
    if len(models) > _MOST_ROWS and not verbose:
        shown = sorted(models, key=lambda model: (not model.problems, model.status in ("inherited", "excluded")))[
            :_MOST_ROWS
        ]
    if shown:
        yield from _verdict_table(shown)
    if len(shown) < len(models):
        yield f"... and {len(models) - len(shown)} more models; -v lists them all", None
    yield from _remarks(shown, verbose=verbose)
    for name, note in report.endpoint_notes.items():
        yield f"{name}: {note}", None
    for news in report.news[: None if verbose else _MOST_ROWS]:
        yield f"{news.endpoint}: {news.model} {news.kind} {news.detail}", "yellow"
    yield spending_of(report), None

    gate = report.gate
    if report.publish or gate.state == "failed":
        states = ", ".join(f"{name} {state}" for name, state in gate.controls.items())
        yield f"gate: {gate.state} ({states}; gap {report.min_gap_hours:g} h)", _COLOURS[gate.state]
        yield from ((f"  {reason}", _COLOURS[gate.state]) for reason in gate.reasons)
    else:
        yield from ((problem, "red") for problem in report.problems)
