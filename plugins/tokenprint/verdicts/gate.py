"""The gate: it opens only when every control ran and passed on a whole run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tokenprint.findings import Control, State, some_of
from tokenprint.verdicts.schema import Gate, ModelVerdict, ReplayDifference, Report


@dataclass(frozen=True)
class Outcomes:
    """What the tests showed. A control that is absent here never ran."""

    controls: Mapping[str, State] = field(default_factory=dict)
    own_tests: Mapping[str, State] = field(default_factory=dict)
    failures: Sequence[str] = ()
    gaps: Sequence[str] = ()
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


def _judge_control(name: str, evidence: Control | None, ran: State | None) -> tuple[State, str | None, str | None]:
    """Its state, then why the evidence holds it back, then why its test does. Either can fail it; both must pass it."""
    if not ran:
        would_fail = " On this evidence it would fail." if evidence and evidence.state == "fail" else ""
        return "pending", None, f"The {name} control did not run.{would_fail}"
    if evidence and evidence.state != "pass":
        return "fail" if "fail" in (ran, evidence.state) else "pending", f"{name}: {evidence.summary}", None
    if ran != "pass":
        return ran, None, f"The {name} control's test {'failed' if ran == 'fail' else 'did not pass'}."
    return "pass", None, None


def cases_by_test(own_tests: Mapping[str, State]) -> dict[str, dict[State, list[str]]]:
    """A test that runs once for each model is one test. For each state it has these cases, which may be unnamed."""
    tests: dict[str, dict[State, list[str]]] = defaultdict(lambda: defaultdict(list))
    for node, state in own_tests.items():
        test, _, case = node.partition("[")
        tests[test][state].append(case.removesuffix("]"))
    return tests


def _on_own_tests(own_tests: Mapping[str, State]) -> Iterator[str]:
    for test, states in cases_by_test(own_tests).items():
        for state, cases in states.items():
            if state != "pass":
                which = f" for {some_of(cases)}" if any(cases) else ""
                yield f"{test} {'failed' if state == 'fail' else 'did not pass'}{which}."


def _replay_differences(report: Report, gate: Gate, outcomes: Outcomes) -> Iterator[ReplayDifference]:
    """A replay runs all of tokenprint's own controls, and none of the suite's own tests."""
    own_controls = gate.controls.keys() - {control.name for control in report.controls}
    if {*gate.own_tests.values(), *(gate.controls[name] for name in own_controls)} - {"pass"}:
        yield ReplayDifference(cause="own-tests")
    if outcomes.gaps or outcomes.failures or gate.remarks.keys() - own_controls:
        yield ReplayDifference(cause="partial-run")


def _gate(report: Report, outcomes: Outcomes) -> Gate:
    evidence = {control.name: control for control in report.controls if control.gates}
    judged = {
        name: _judge_control(name, evidence.get(name), outcomes.controls.get(name))
        for name in (*evidence, *sorted(outcomes.controls.keys() - evidence.keys()))
    }
    states = {name: state for name, (state, _, _) in judged.items()}
    reasons = [*outcomes.failures, *(reason for _, *both in judged.values() for reason in both if reason)]
    reasons += [*_on_own_tests(outcomes.own_tests), *outcomes.gaps, *report.problems, *report.gate.reasons]
    failed = bool(outcomes.failures) or "fail" in (*states.values(), *outcomes.own_tests.values())
    return Gate(
        state="failed" if failed else "pending" if reasons else "open",
        controls=states,
        remarks={name: remark for name, (_, _, remark) in judged.items() if remark},
        own_tests=dict(outcomes.own_tests),
        reasons=reasons,
        # Leaving a failing control out of a run must not bring the claims back.
        claims_withheld=failed or any(control.state == "fail" for control in evidence.values()),
    )


def judge(report: Report, outcomes: Outcomes) -> Report:
    """The report with its gate, and without claims where the evidence fails a control."""
    gate, models = _gate(report, outcomes), report.models
    if gate.claims_withheld:
        models = [
            without_claims(verdict, "No family is named, because a test of the method failed.") for verdict in models
        ]
    elif gate.state == "pending":
        models = [verdict.model_copy(update={"provisional": verdict.claim is not None}) for verdict in models]
    differences = [*report.replay_differences, *_replay_differences(report, gate, outcomes)]
    return report.model_copy(update={"gate": gate, "models": models, "replay_differences": differences})
