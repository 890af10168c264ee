"""What the test run shows the gate: which of the suite's tests passed, and how the run fell short of whole."""

from collections.abc import Collection, Iterable

import pytest

from tokenprint.findings import State
from tokenprint.plugin.collection import Manifest
from tokenprint.store import Folder
from tokenprint.store.folder import CONTROLS
from tokenprint.verdicts.gate import Outcomes
from tokenprint.verdicts.schema import Report

_WORST_FIRST: tuple[State, ...] = ("fail", "pending", "pass")


def missing_modules(folder: Folder, controls: Iterable[str]) -> list[str]:
    """`controls` are those of the probes that are on."""
    present = folder.control_modules()
    cure = f"Restore it with `tokenprint init {folder.root.name}`, run from above the suite."
    required = ("test_each_model.py", *(f"test_{name}_control.py" for name in controls))
    return [f"{CONTROLS}/{name} is missing. {cure}" for name in required if name not in present]


class Results:
    """These are gathered from test reports, which arrive the same way with and without xdist."""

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

    def failed_own_tests(self, manifest: Manifest, report: Report) -> list[str]:
        """The suite's tests that failed, less those that only repeat what the report says."""
        failing = {control.name for control in report.controls if control.state == "fail"}
        own = (t for t in manifest.selected if t not in manifest.checks and manifest.controls.get(t) not in failing)
        return [test for test in own if self.states.get(test) == "fail"]

    def _controls(self, manifest: Manifest, known: Collection[str]) -> dict[str, State]:
        controls = {}
        for name in set(manifest.controls.values()):
            states = [self.states.get(test) for test, control in manifest.controls.items() if control == name]
            # A control that no probe knows exists only through its tests, so it must be listed even if none ran.
            if any(states) or name not in known:
                controls[name] = min((state or "pending" for state in states), key=_WORST_FIRST.index)
        return controls

    def outcomes(
        self,
        config: pytest.Config,
        folder: Folder,
        manifest: Manifest,
        models: Collection[str],
        controls: Collection[str],
    ) -> Outcomes:
        gaps = list(self.gaps)
        unchecked = set(models) - {model for model, _ in manifest.checks.values()}
        unchecked |= {model for test, (model, _) in manifest.checks.items() if test not in self.states}
        if unchecked:
            gaps.append(f"The run was partial: {len(unchecked)} of {len(models)} models were not fully checked.")
        gaps += [
            f"{CONTROLS}/{name} gave no tests." for name in folder.control_modules() if name not in manifest.modules
        ]
        # These keep tests from being collected at all, so a marked test could be left out unseen.
        if config.getoption("lf", False) or any("::" in argument for argument in config.args):
            gaps.append("The run was partial: single tests were chosen.")
        own_tests = {test: self.states.get(test, "pending") for test in manifest.own_tests}
        return Outcomes(self._controls(manifest, controls), own_tests, missing_modules(folder, controls), gaps)
