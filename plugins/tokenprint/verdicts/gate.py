"""The gate: open only when every control ran and passed on a whole run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tokenprint.verdicts.schema import Gate, ModelVerdict, Report, State

CONTROLS = ("family", "divergence", "reproducibility", "corruption")


@dataclass
class TestOutcomes:
    """What the test run showed. A control that is absent here never ran."""

    controls: Mapping[str, State] = field(default_factory=dict)
    own_tests: Mapping[str, State] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """The ways in which the run was partial."""


def without_claims(verdict: ModelVerdict, why: str) -> ModelVerdict:
    """The observed facts alone."""
    if verdict.claim is None and verdict.writing is None:
        return verdict
    writing = verdict.writing and verdict.writing.model_copy(update={"family": None, "reason": why})
    reason = f"{verdict.observed} {why}" if verdict.claim else verdict.reason
    return verdict.model_copy(
        update={"claim": None, "confidence": None, "family": None, "reason": reason, "writing": writing}
    )


def judge(report: Report, outcomes: TestOutcomes) -> Report:
    """The report with its gate, and without claims where the evidence fails a control."""
    gate = Gate(own_tests=dict(outcomes.own_tests), reasons=list(outcomes.failures))
    evidence = {control.name: control for control in report.controls}
    for name in CONTROLS:
        ran, control = outcomes.controls.get(name), evidence[name]
        # A control's test can fail it, but only the evidence can pass it.
        gate.controls[name] = "pending" if not ran else "fail" if control.state == "fail" else ran
        if gate.controls[name] == "pass":
            gate.controls[name] = control.state
        if not ran:
            would_fail = " On this evidence it would fail." if control.state == "fail" else ""
            gate.reasons.append(f"The {name} control did not run.{would_fail}")
        elif control.state != "pass":
            gate.reasons.append(f"{name}: {control.summary}")
        elif ran != "pass":
            gate.reasons.append(f"The {name} control's test {'failed' if ran == 'fail' else 'was skipped'}.")
    for test, state in gate.own_tests.items():
        if state != "pass":
            gate.reasons.append(f"{test} {'failed' if state == 'fail' else 'did not pass'}.")
    gate.reasons += [*outcomes.gaps, *report.problems]
    if unchecked := [m.id for m in report.models if m.status == "unreachable" and not m.cassette]:
        gate.reasons.append(f"No usable evidence for {', '.join(unchecked[:5])}{' and others' * (len(unchecked) > 5)}.")

    failed = bool(outcomes.failures) or "fail" in (*gate.controls.values(), *gate.own_tests.values())
    gate.state = "failed" if failed else "pending" if gate.reasons else "open"
    # Leaving a failing control out of a run must not bring the claims back.
    gate.claims_withheld = failed or any(evidence[name].state == "fail" for name in CONTROLS)
    models = report.models
    if gate.claims_withheld:
        models = [without_claims(verdict, "Attribution is withheld by the gate.") for verdict in models]
    elif gate.state == "pending":
        models = [verdict.model_copy(update={"provisional": verdict.claim is not None}) for verdict in models]
    return report.model_copy(update={"gate": gate, "models": models})
