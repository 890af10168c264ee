"""Turning findings into test outcomes. The modules in `controls/` are made of these."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tokenprint.findings import Check, Control
    from tokenprint.verdicts.schema import ModelVerdict


def check_model(model: "ModelVerdict", check: "Check") -> None:
    """Fail on the model's problem. A check that could not be made is skipped, never passed."""
    __tracebackhide__ = True
    if problem := model.problems.get(check):
        if model.strict:
            pytest.fail(problem, pytrace=False)
        pytest.skip(f"reported without failing: {problem.splitlines()[0]}")
    if model.status != "measured":
        declared = f", as declared: {model.exception}" if model.exception and model.status == "unmeasurable" else ""
        pytest.skip(f"{model.id} is {model.status}{declared}")
    if check == "measurable" and "latest-attempt-failed" in model.codes:
        pytest.skip(f"the latest attempt to measure {model.id} failed; an earlier run is shown")
    if check == "expect" and model.sold_as and model.sold_as.outcome == "undecided":
        pytest.skip(f"undecided whether {model.id} is {model.sold_as.label}: {model.sold_as.detail}")


def check_control(control: "Control") -> None:
    __tracebackhide__ = True
    if control.state == "fail":
        pytest.fail("\n  ".join([control.summary, *control.details]), pytrace=False)
    if control.state == "pending":
        pytest.skip(f"pending: {control.summary}")
