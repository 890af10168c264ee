"""The report as CSV and as Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from tokenprint.reports.wording import claim_of, measured_when, spending_of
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
_MOST_MODELS = 3000  # A job summary may hold 1 MiB.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#!$@]|:(?=//|\w+:)|(?<=www)\.")


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from reading text as a formula."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )


def render_csv(report: Report) -> str:
    ids = [probe.id for probe in report.method.strings]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_CSV_FIELDS, *ids])
    for model in report.models:
        writer.writerow([*(_cell(getattr(model, name)) for name in _CSV_FIELDS), *map(model.rows.get, ids)])
    return text.getvalue()


def _text(value: object) -> str:
    if value is None:
        return ""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(str(value).split()))


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    lines = [" | ".join(headings), " | ".join("---" for _ in headings)]
    return [f"| {line} |" for line in (*lines, *(" | ".join(map(_text, row)) for row in rows))] + [""]


def _list(items: Iterable[str]) -> list[str]:
    return [*(f"- {_text(item)}" for item in items), ""]


def render_markdown(report: Report) -> str:
    gate, power = report.gate, report.resolving_power
    lines = (
        [f"# tokenprint: the gate is {gate.state}", "", *_list(gate.reasons)]
        if report.publish
        else ["# tokenprint", ""]
    )
    lines += _list(f"{name}: {note}" for name, note in report.endpoint_notes.items())
    if failures := [problem for model in report.models for problem in model.problems.values()]:
        lines += ["## Findings", ""]
        for failure in failures[:_MOST_FAILURES]:
            lines += [*(f"    {line}" for line in failure.splitlines()), "", "<!-- -->", ""]
        if len(failures) > _MOST_FAILURES:
            lines += [f"report.json holds {len(failures) - _MOST_FAILURES} more.", ""]
    lines += ["## Models", ""]
    lines += _table(
        ("Model", "Status", "Change", "Group", "Overhead", "Claim", "Confidence", "Reason", "Measured"),
        (
            (
                m.id,
                m.status,
                m.change,
                m.group,
                m.overhead,
                claim_of(m),
                m.confidence,
                m.reason,
                measured_when(m),
            )
            for m in sorted(report.models, key=lambda model: not model.problems)[:_MOST_MODELS]
        ),
    )
    lines += ["## Controls", ""]
    lines += _table(
        ("Control", "State", "Requirement", "Result"),
        ((c.name, gate.controls.get(c.name, c.state), c.requirement, c.summary) for c in report.controls),
    )
    if report.news:
        lines += [
            "## Catalogue news",
            "",
            *_list(f"{n.endpoint}: {n.model} {n.kind} {n.detail}" for n in report.news),
        ]
    lines += [
        "## What this can and cannot see",
        "",
        f"{power.measured} models measured, {power.fully_clean} fully clean, in {power.signatures} signatures and "
        f"{power.groups} groups. "
        f"A swap would not change the group for {power.indistinguishable_pairs} of {power.pairs} pairs.",
        "",
        *_list(report.limits),
        spending_of(report),
    ]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n"
