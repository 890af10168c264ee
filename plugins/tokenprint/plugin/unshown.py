"""Failing the problems that no selected test has shown, so that every non-zero exit has a failed test to name it."""

from collections.abc import Collection, Iterator, Mapping

import pytest

from tokenprint.findings import State
from tokenprint.plugin.collection import Manifest
from tokenprint.store import MODELS_FILE
from tokenprint.verdicts.gate import Outcomes
from tokenprint.verdicts.schema import Report
from tokenprint.verdicts.standing import SEEN_FOR_GOOD


def unshown_problems(
    report: Report, outcomes: Outcomes, manifest: Manifest, states: Mapping[str, State], measured: Collection[str]
) -> Iterator[tuple[str, str]]:
    """A name and a message for each. `measured` are the models that this run set out to measure."""
    shown = {tuple(check) for test, check in manifest.checks.items() if states.get(test) == "fail"}
    ran = {model for test, (model, _) in manifest.checks.items() if test in states}
    for model in report.models:
        involved = model.id in measured or model.id in ran
        if model.strict and (involved or not set(SEEN_FOR_GOOD).isdisjoint(model.codes)):
            for check, problem in model.problems.items():
                if (model.id, check) not in shown:
                    yield f"{check}[{model.id}]", problem
    for number, problem in enumerate([*outcomes.failures, *report.problems], 1):
        yield f"suite[{number}]", problem
    for control in report.controls:
        if report.gate.controls.get(control.name) == "fail" and outcomes.controls.get(control.name) != "fail":
            yield f"control[{control.name}]", "\n  ".join([control.summary, *control.details])


def report_failure(session: pytest.Session, name: str, message: str) -> None:
    """Pass a failure through pytest's own hooks, so that the terminal and JUnit both show it."""
    config, hook = session.config, session.config.hook
    nodeid, location = f"{MODELS_FILE}::tokenprint_{name}", (MODELS_FILE, None, f"tokenprint_{name}")
    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    hook.pytest_runtest_logreport(report=pytest.TestReport(nodeid, location, {}, "failed", message, "call"))
    hook.pytest_runtest_logreport(report=pytest.TestReport(nodeid, location, {}, "passed", None, "teardown"))
    hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
    # No later run can collect this test, so `--lf` must not go on looking for it.
    if last_failed := config.pluginmanager.get_plugin("lfplugin"):
        last_failed.lastfailed.pop(nodeid, None)
    if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
