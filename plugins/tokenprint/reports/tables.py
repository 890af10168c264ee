"""The report as CSV."""

import csv
import io

from tokenprint.verdicts.schema import ModelVerdict, Report

_CSV_FIELDS = (
    "id",
    "status",
    "change",
    "tokenizer",
    "group",
    "overhead",
    "claim",
    "family",
    "confidence",
    "provisional",
    "reason",
    "measured_at",
    "check",
    "local",
    "provider",
    "cassette",
)
_BEHAVIOUR_FIELDS = ("behaviour", "behaviour_evidence", "resembles", "same_as", "same_as_outcome")


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from reading text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _behaviour(model: ModelVerdict) -> list[object]:
    if not (found := model.behaviour):
        return [None] * len(_BEHAVIOUR_FIELDS)
    peer = (found.same_as.model, found.same_as.outcome) if found.same_as else (None, None)
    return [*map(_cell, (found.outcome, found.evidence, found.resembles, *peer))]


def render_csv(report: Report) -> str:
    ids = [string.id for string in report.method.strings]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        [*_CSV_FIELDS, *ids, "sold_as", "sold_as_outcome", "reconstructed", "writes_as", "echo", *_BEHAVIOUR_FIELDS]
    )
    for model in report.models:
        facts = (_cell(getattr(model, name)) for name in _CSV_FIELDS)
        sale = (_cell(model.sold_as.label), model.sold_as.outcome) if model.sold_as else (None, None)
        echo = (_cell(" or ".join(model.echo.candidates)), model.echo.outcome) if model.echo else (None, None)
        writer.writerow([*facts, *map(model.rows.get, ids), *sale, model.reconstructed, *echo, *_behaviour(model)])
    return text.getvalue()
