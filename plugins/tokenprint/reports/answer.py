"""The one sentence that says whether anything is wrong."""

from collections import defaultdict
from collections.abc import Sequence

from tokenprint.findings import some_of, when
from tokenprint.reports.concerns import KINDS, concerns_of
from tokenprint.verdicts.schema import ModelVerdict, Report

_MOST_NAMED = 2


def _measured(models: Sequence[ModelVerdict]) -> str:
    if not (times := sorted(model.measured_at for model in models if model.measured_at)):
        return ""
    if times[0].date() == times[-1].date():
        return f" measured at {when(times[-1])}"
    return f" measured between {times[0]:%Y-%m-%d} and {times[-1]:%Y-%m-%d}"


def ids_by_concern(models: Sequence[ModelVerdict]) -> dict[str, list[str]]:
    """Each model that has any concern, under the kind of its gravest."""
    ids = defaultdict(list)
    for model in models:
        if concerns := concerns_of(model):
            ids[concerns[0].kind].append(model.id)
    return {kind: ids[kind] for kind in KINDS if kind in ids}


def answer_of(report: Report, models: Sequence[ModelVerdict]) -> str:
    """`models` are those of the report that the reader asked about."""
    ids = ids_by_concern(models)
    models = [model for model in models if model.problems or model.status not in ("inherited", "excluded")]
    subject = f"{len(models)} model{'s' * (len(models) != 1)}{_measured(models)}"
    trouble = "the run as a whole has a problem" if report.problems or report.gate.state == "failed" else ""
    if not models:
        return f"No model was checked{trouble and f', and {trouble}'}."
    if not ids:
        return f"No problem was found in {subject}{trouble and f', but {trouble}'}."
    parts = [f"{len(each)} {KINDS[kind][len(each) > 1]} ({some_of(each, _MOST_NAMED)})" for kind, each in ids.items()]
    if rest := len(models) - sum(map(len, ids.values())):
        parts.append(f"{rest} show{'s' * (rest == 1)} no problem")
    if report.problems:
        parts.append(trouble)
    return f"Of {subject}, {'; '.join(parts)}."
