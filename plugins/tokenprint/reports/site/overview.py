"""What the index page shows."""

from dataclasses import dataclass

from tokenprint.config.schema import Controls
from tokenprint.findings import Control, State
from tokenprint.reports.site.grids import MOST_GROUPS_MAPPED, heat_map
from tokenprint.reports.wording import disagreements, spending_of
from tokenprint.verdicts.schema import ModelVerdict, Report


@dataclass(frozen=True)
class ControlRow:
    control: Control
    state: State
    remarks: list[str]
    """What sets the final state apart from the evidence's, as when the control did not run."""


def _control_row(report: Report, control: Control) -> ControlRow:
    gate = report.gate
    if control.name not in gate.controls:
        return ControlRow(control, control.state, ["It governs its own signal, not the gate."])
    state = gate.controls[control.name]
    remarks = [gate.remarks[control.name]] if control.name in gate.remarks else []
    if state != control.state:
        remarks.append(f"The evidence alone gives “{control.state}”:")
    return ControlRow(control, state, remarks)


def _findings(models: list[ModelVerdict]) -> list[tuple[ModelVerdict, str]]:
    """A contradiction comes first. Then come those that fail the run, with a change before an outage."""
    found = [(model, check) for model in models for check in model.problems]
    found.sort(key=lambda each: (each[1] != "expect", not each[0].strict, each[1] == "measurable"))
    problems = [(model, model.problems[check]) for model, check in found]
    leading = sum(check == "expect" for _, check in found)
    return [*problems[:leading], *disagreements(models), *problems[leading:]]


def overview(report: Report) -> dict[str, object]:
    mapped = report.groups[:MOST_GROUPS_MAPPED]
    models = sorted(report.models, key=lambda model: (not model.problems, not model.strict))
    recorded = [model for model in models if model.measured_at and not model.inherits]
    return {
        "models": models,
        "findings": _findings(models),
        "recorded": len(recorded),
        "local": sum(model.local for model in recorded),
        "controls": [_control_row(report, control) for control in report.controls],
        "gap": f"{report.min_gap_hours:g}",
        "short_gap": report.min_gap_hours < Controls.model_fields["min_gap_hours"].default,
        "mapped": len(mapped),
        "heat_map": heat_map(mapped) if len(mapped) > 1 else None,
        "spending": spending_of(report),
    }
