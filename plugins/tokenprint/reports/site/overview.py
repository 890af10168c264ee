"""What the index page shows."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from tokenprint.config.schema import Controls
from tokenprint.reports.site import answers
from tokenprint.reports.site.answers import ANSWERS, TROUBLES, Answer
from tokenprint.reports.site.changes import changes_of
from tokenprint.reports.site.grids import MOST_GROUPS_MAPPED, heat_map
from tokenprint.reports.site.model_table import Row, filters_for, rows_of
from tokenprint.reports.site.prose import counted
from tokenprint.reports.site.trust import control_rows, own_tests
from tokenprint.reports.wording import spending_of
from tokenprint.verdicts.schema import Report

_MOST_FINDINGS = 5
_MOST_CHANGES = 50


class Headline(NamedTuple):
    text: str
    tone: str


def _headline(report: Report, tally: Counter[Answer]) -> Headline:
    """It is green only where every model that was asked passed, in a report whose own tests did."""
    asked = len(report.models) - tally[answers.UNMEASURED]
    total = counted(asked, "model")
    if troubles := [answer for answer in TROUBLES if tally[answer]]:
        worst = troubles[0]
        what = "has a problem" if tally[worst] == 1 else "have problems"
        text = f"{tally[worst]:,} of {total} {what if worst is answers.FAULTY else worst.of(tally[worst])}"
        if worst is answers.CONTRADICTED and (changed := tally[answers.CHANGED]):
            text += f", and {changed:,} more {answers.CHANGED.of(changed)}"
        return Headline(text, worst.tone)
    if not asked:
        return Headline("No model was checked", "pending")
    if report.problems or report.gate.claims_withheld:
        return Headline(f"{total} measured, but the run has a problem", "fail")
    if undecided := tally[answers.UNDECIDED]:
        return Headline(f"No problem found, but {undecided:,} of {total} {answers.UNDECIDED.of(undecided)}", "pending")
    return Headline(f"No problem found in {total}", "pass" if report.gate.state == "open" else "plain")


def _recent_changes(rows: Sequence[Row]) -> dict[str, object]:
    changes = [(row.model, change) for row in rows for change in changes_of(row.model)]
    changes.sort(key=lambda each: each[1].time, reverse=True)
    return {"changes": changes[:_MOST_CHANGES], "older_changes": len(changes[_MOST_CHANGES:])}


def overview(report: Report) -> dict[str, object]:
    rows, mapped = rows_of(report), report.groups[:MOST_GROUPS_MAPPED]
    tally = Counter(row.answer for row in rows)
    troubled = [row for row in rows if row.answer in TROUBLES]
    recorded = [model for model in report.models if model.measured_at and not model.inherits]
    times = [model.measured_at for model in recorded if model.measured_at]
    return _recent_changes(rows) | {
        "headline": _headline(report, tally),
        "tally": [(answer, tally[answer]) for answer in ANSWERS if tally[answer]],
        "changed_earlier": sum(("change", "earlier") in row.facts for row in rows),
        "times": (min(times), max(times)) if times else None,
        "rows": rows,
        "ids": {model.id for model in report.models},
        "filters": list(filters_for(rows)),
        "findings": troubled[:_MOST_FINDINGS],
        "other_findings": Counter(row.answer for row in troubled[_MOST_FINDINGS:]),
        "recorded": len(recorded),
        "local": sum(model.local for model in recorded),
        "watched": sum(bool(each.behaviour and each.behaviour.outcome != "undecided") for each in recorded),
        "counts_alone": sum(map(answers.rests_on_counts_alone, recorded)),
        "controls": list(control_rows(report)),
        "own_tests": list(own_tests(report)),
        "gap": f"{report.min_gap_hours:g}",
        "short_gap": report.min_gap_hours < Controls.model_fields["min_gap_hours"].default,
        "mapped": len(mapped),
        "heat_map": heat_map(mapped) if len(mapped) > 1 else None,
        "spending": spending_of(report),
    }
