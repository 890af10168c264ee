"""How far a report can be trusted: the tests of the method, and the suite's own."""

from collections.abc import Iterator
from typing import NamedTuple

from tokenprint.findings import Control, State
from tokenprint.reports.site.prose import counted
from tokenprint.verdicts.gate import cases_by_test
from tokenprint.verdicts.schema import Report

QUESTIONS = {
    "family": "Do models of one family get the same token counts?",
    "divergence": "Do unrelated models get different token counts?",
    "reproducibility": "Does measuring again give the same result?",
    "corruption": "Are most of the measurements usable?",
    "behaviour-agreement": "Does a model answer as it did before?",
    "behaviour-separation": "Do different models answer differently?",
    "writing": "Can writing styles be told apart well enough?",
}
_FAILURES = {
    "divergence": "Unrelated models gave the same token counts",
    "corruption": "Too many measurements were unusable",
    "family": "Models of one family gave different token counts",
    "reproducibility": "A model did not give the same result twice",
}
"""Those that cast the most doubt on the other results come first."""
STATES: dict[State, str] = {"pass": "passed", "fail": "failed", "pending": "not settled"}


class ControlRow(NamedTuple):
    name: str
    state: State
    evidence: Control | None
    """None for a control that the suite's author wrote."""
    remarks: list[str]
    """What sets the final state apart from the evidence's, as when the control did not run."""


class OwnTest(NamedTuple):
    name: str
    state: State
    cases: dict[State, list[str]]


def control_rows(report: Report) -> Iterator[ControlRow]:
    gate, evidence = report.gate, {control.name: control for control in report.controls}
    for name in dict.fromkeys([*evidence, *gate.controls]):
        control = evidence.get(name)
        if control and name not in gate.controls:
            yield ControlRow(name, control.state, control, [])
            continue
        remarks = [gate.remarks[name]] if name in gate.remarks else []
        if control and gate.controls[name] != control.state:
            remarks.append(f"On the recordings alone it would be “{STATES[control.state]}”.")
        yield ControlRow(name, gate.controls[name], control, remarks)


def own_tests(report: Report) -> Iterator[OwnTest]:
    for name, cases in cases_by_test(report.gate.own_tests).items():
        worst: tuple[State, ...] = ("fail", "pending", "pass")
        present = {state: cases[state] for state in worst if state in cases}
        yield OwnTest(name, next(iter(present)), present)


def trust_in(report: Report) -> str:
    gate = report.gate
    if not gate.claims_withheld:
        others = [control.name for control in report.controls if not control.gates and control.state == "fail"]
        but = f" A further test failed: {', '.join(others)}." if others else ""
        if gate.state == "open":
            tests = counted(len(gate.controls), "required test")
            return f"The method was tested on these recordings, and passed all {tests}.{but}"
        if set(gate.controls.values()) == {"pass"}:
            why = "The method passed its tests, but some evidence is missing or not yet accepted"
        else:
            why = "The method has not been fully tested on these recordings"
        return f"{why}, so every family named here is provisional.{but}"
    failed = {name for name, state in gate.controls.items() if state == "fail"}
    failed |= {control.name for control in report.controls if control.gates and control.state == "fail"}
    if failed:
        why = next((text for name, text in _FAILURES.items() if name in failed), "A test of the method failed")
    elif "fail" in gate.own_tests.values():
        why = "A test that the report’s author wrote failed"
    else:
        why = "Some tests of the method are missing"
    return f"{why}, so this report shows what was measured and names no model’s family."
