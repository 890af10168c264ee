"""The report as CSV and as Markdown."""

import csv
import io
from collections.abc import Iterable, Iterator
from textwrap import indent

from tokenprint.markdown import escaped, table
from tokenprint.reports.wording import (
    about_orphans,
    claim_of,
    confidence_of,
    counts_as,
    disagreements,
    is_contradicted,
    measured_when,
    remarks,
    sale_of,
    spending_of,
)
from tokenprint.verdicts.schema import Report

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
_MOST_FAILURES = 50
_MOST_MODELS = 2000  # A job summary may hold 1 MiB.


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from reading text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def render_csv(report: Report) -> str:
    ids = [string.id for string in report.method.strings]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_CSV_FIELDS, *ids, "sold_as", "sold_as_outcome", "reconstructed", "writes_as", "echo"])
    for model in report.models:
        facts = (_cell(getattr(model, name)) for name in _CSV_FIELDS)
        sale = (_cell(model.sold_as.label), model.sold_as.outcome) if model.sold_as else (None, None)
        echo = (_cell(" or ".join(model.echo.candidates)), model.echo.outcome) if model.echo else (None, None)
        writer.writerow([*facts, *map(model.rows.get, ids), *sale, model.reconstructed, *echo])
    return text.getvalue()


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(item)}" for item in items)


def _findings(report: Report) -> Iterator[str]:
    failures = [text for model in filter(is_contradicted, report.models) for text in model.problems.values()]
    failures += [text for _, text in disagreements(report.models)]
    failures += [text for model in report.models if not is_contradicted(model) for text in model.problems.values()]
    if failures:
        yield "## Findings"
        yield "\n\n".join(indent(failure, "    ") for failure in failures[:_MOST_FAILURES])
    if len(failures) > _MOST_FAILURES:
        yield f"report.json holds {len(failures) - _MOST_FAILURES} more."


def _blocks(report: Report) -> Iterator[str]:
    gate, power = report.gate, report.resolving_power
    yield f"# tokenprint: the gate is {gate.state}" if report.publish else "# tokenprint"
    notes = (f"{name}: {note}" for name, note in report.endpoint_notes.items())
    yield _list(
        [*(gate.reasons if report.publish else report.problems), *notes, *filter(None, [about_orphans(report)])]
    )
    yield from _findings(report)
    yield "## Models"
    models = sorted(report.models, key=lambda model: not model.problems)[:_MOST_MODELS]
    yield table(
        ("Model", "Status", "Change", "Sold as", "Counts as", "Overhead", "Claim", "Confidence", "Reason", "Measured"),
        (
            (
                m.id,
                m.status,
                m.change,
                sale_of(m),
                counts_as(m),
                m.overhead,
                claim_of(m),
                confidence_of(m),
                m.reason,
                measured_when(m),
            )
            for m in models
        ),
    )
    if len(models) < len(report.models):
        yield f"report.json holds {len(report.models) - len(models)} more."
    yield _list(
        f"{', '.join(ids[:3])}{' and others' * (len(ids) > 3)}: {remark}" for remark, ids in remarks(models).items()
    )
    yield "## Controls"
    yield table(
        ("Control", "State", "Requirement", "Result"),
        ((c.name, gate.controls.get(c.name, c.state), c.requirement, c.summary) for c in report.controls),
    )
    if report.news:
        yield "## Catalogue news"
        yield _list(f"{news.endpoint}: {news.model} {news.kind} {news.detail}" for news in report.news)
    yield "## What this can and cannot see"
    yield (
        f"{power.measured} models measured, {power.fully_clean} fully clean, in {power.signatures} signatures and "
        f"{power.groups} groups. A swap would not change the group for {power.indistinguishable_pairs} of "
        f"{power.pairs} pairs."
    )
    yield _list(report.limits)
    yield spending_of(report)


def render_markdown(report: Report) -> str:
    return "\n\n".join(filter(None, _blocks(report))) + "\n"
