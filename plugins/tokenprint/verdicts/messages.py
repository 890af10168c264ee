"""The wording of per-model failures, laid out like a pytest diff."""

import shlex
from datetime import datetime

from tokenprint.cassettes.runs import Run
from tokenprint.comparison.matching import identify
from tokenprint.fingerprint.measurement import moved_rows
from tokenprint.method import Method, Rows
from tokenprint.references import Reference
from tokenprint.suite.changes import Cause
from tokenprint.suite.records import Accepted

_ROWS_SHOWN = 12
_CAUSES: dict[Cause, str] = {
    "tokenizer": "the strings now cost what another vocabulary would charge",
    "template": "the chat template or hidden prompt moved; the vocabulary did not",
    "provider": "another provider serves it, and counts differently",
    "accounting": "the counts became unsound, or the text is rewritten before it is counted",
}


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def command(flag: str, model: str) -> str:
    return f"pytest {flag} --tokenprint-model={shlex.quote(model)}"


def row_diff(method: Method, headings: tuple[str, str], before: Rows, after: Rows) -> list[str]:
    moved = moved_rows(before, after)
    gaps = {row: (after[row] or 0) - (before[row] or 0) for row in moved}
    shown = sorted(moved, key=lambda row: -abs(gaps[row]))[:_ROWS_SHOWN]
    lines = [f"    {'row':24}{headings[0]:>9}{headings[1]:>9}"]
    lines += [f"    {method.ids[row]:24}{before[row]:9}{after[row]:9}  ({gaps[row]:+})" for row in shown]
    return lines + ([f"    ... and {len(moved) - len(shown)} more"] if len(moved) > len(shown) else [])


def _summary(method: Method, rows: Rows, overheads: list[int], provider: str | None) -> str:
    found = identify(method, rows)
    rewritten = f" (text rewritten before counting: {found.rewriting})" if found.rewriting else ""
    served = f", served by {provider}" if provider else ""
    return f"{found.describe()}{rewritten}; overhead {' or '.join(map(str, overheads))}{served}"


def change_message(method: Method, model: str, accepted: Accepted, run: Run, cause: Cause, *, reverted: bool) -> str:
    before, measurement = tuple(accepted.rows.values()), run.measurement
    provider = accepted.pin.name if accepted.pin else None
    overheads = accepted.overheads
    if cause == "template" and accepted.other_place(run):
        provider, overheads = measurement.provider, accepted.overheads_for(run) or overheads
    lines = [
        f"{model} changed: {cause} ({_CAUSES[cause]})",
        f"  accepted  {when(accepted.time)}  {_summary(method, before, overheads, provider)}",
    ]
    if not run.valid:
        lines.append(f"  measured  {when(run.metadata.time)}  unmeasurable: {measurement.reason}")
        if not reverted:
            return "\n".join([*lines, f"  To measure it again: {command('--measure', model)}"])
    else:
        now = _summary(method, measurement.rows, list(measurement.overheads), measurement.provider)
        lines.append(f"  measured  {when(run.metadata.time)}  {now}")
    if run.valid and (moved := moved_rows(before, measurement.rows)):
        lines.append(f"  {len(moved)} of {len(before)} rows moved:")
        lines += row_diff(method, ("accepted", "measured"), before, measurement.rows)
    if reverted:
        lines.append("  A later run equals the accepted fingerprint again; the change stands until you accept that.")
    return "\n".join([*lines, f"  If this is as it should be: {command('--accept-fingerprints', model)}"])


def contradiction_message(method: Method, model: str, expected: Reference, rows: Rows, detail: str) -> str:
    lines = [
        f"{model} contradicts expect = {expected.name!r}: it {detail}",
        f"  The measured vector {identify(method, rows).describe()}.",
        *row_diff(method, ("expected", "measured"), expected.rows, rows),
        "  Either another model is served, or the serving layer counts with another vocabulary.",
        f"  Correct `expect` in models.toml if it is wrong, or measure again: {command('--measure', model)}",
    ]
    return "\n".join(lines)
