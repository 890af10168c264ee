"""What the methodology page shows."""

from tokenprint.probes.counts.naming.grouping import hardest_rows
from tokenprint.reports.site.model_page import STATUSES
from tokenprint.verdicts.schema import Report

_COMPARED = 3


def methodology(report: Report) -> dict[str, object]:
    # Groups come largest first. References stand in where the suite has too few.
    vectors = {group.name: tuple(group.rows.values()) for group in report.groups[:_COMPARED]}
    stand_ins = [each for each in report.references if each.name not in vectors][: _COMPARED - len(vectors)]
    vectors |= {each.name: tuple(each.rows.values()) for each in stand_ins}
    times = [model.measured_at for model in report.models if model.measured_at]
    dates = {"Oldest measurement": min(times), "Newest measurement": max(times)} if times else {}
    dates |= {f"Model list of {subject}": time for subject, time in report.snapshots.items()}
    return {
        "dates": dates,
        "statuses": STATUSES,
        "compared": list(vectors),
        "stand_ins": ", ".join(each.name for each in stand_ins),
        "hardest": [
            (report.method.strings[row], [rows[row] for rows in vectors.values()])
            for row in hardest_rows(list(vectors.values()))
        ],
    }
