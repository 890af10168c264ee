"""What the test run shows the gate: which of the suite's tests passed, and how the run fell short of whole."""

from collections.abc import Collection
from pathlib import Path

import pytest

from tokenprint.plugin.collection import CONTROLS_FOLDER, Manifest
from tokenprint.verdicts.gate import CONTROLS, TestOutcomes
from tokenprint.verdicts.schema import State

REQUIRED_MODULES = ("test_each_model.py", *(f"test_{name}_control.py" for name in CONTROLS))
_WORST_FIRST: tuple[State, ...] = ("fail", "pending", "pass")


def missing_modules(root: Path) -> list[str]:
    return [
        f"{CONTROLS_FOLDER}/{name} is missing. Restore it with `tokenprint init {root.name}`, run from above the suite."
        for name in REQUIRED_MODULES
        if not (root / CONTROLS_FOLDER / name).is_file()
    ]


class Results:
    """Gathered from test reports, which arrive the same way with and without xdist."""

    def __init__(self) -> None:
        self.states: dict[str, State] = {}
        self.gaps: list[str] = []

    def add(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.states[report.nodeid] = "fail"
        elif report.skipped or hasattr(report, "wasxfail"):
            self.states.setdefault(report.nodeid, "pending")
        elif report.when == "call":
            self.states.setdefault(report.nodeid, "pass")

    def outcomes(self, config: pytest.Config, root: Path, manifest: Manifest, models: Collection[str]) -> TestOutcomes:
        controls = {}
        for name in set(manifest.controls.values()):
            states = [self.states.get(test) for test, control in manifest.controls.items() if control == name]
            if any(states):
                controls[name] = min((state or "pending" for state in states), key=_WORST_FIRST.index)
        gaps = list(self.gaps)
        unchecked = set(models) - set(manifest.checks.values())
        unchecked |= {model for test, model in manifest.checks.items() if test not in self.states}
        if unchecked:
            gaps.append(f"The run was partial: {len(unchecked)} of {len(models)} models were not fully checked.")
        present = {path.name for path in (root / CONTROLS_FOLDER).glob("test_*.py")}
        gaps += [f"{CONTROLS_FOLDER}/{name} gave no tests." for name in sorted(present - set(manifest.modules))]
        # These keep tests from being collected at all, so a marked test could be left out unseen.
        if config.getoption("lf", False) or any("::" in argument for argument in config.args):
            gaps.append("The run was partial: single tests were chosen.")
        own_tests = {test: self.states.get(test, "pending") for test in manifest.own_tests}
        return TestOutcomes(controls, own_tests, missing_modules(root), gaps)
