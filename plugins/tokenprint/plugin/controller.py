"""The one process that measures, judges the gate and writes. It is never an xdist worker."""

import json
import tempfile
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytest

from tokenprint.errors import TokenprintError
from tokenprint.plugin.collection import REPORT_FILE, Collector, Manifest
from tokenprint.plugin.opening import open_session, plain_errors
from tokenprint.plugin.outcomes import Results, missing_modules
from tokenprint.plugin.telling import forget_accepted, tell
from tokenprint.plugin.unshown import report_failure, unshown_problems
from tokenprint.probes import Occasion
from tokenprint.reports.summary import UNFINISHED
from tokenprint.reports.terminal import render_terminal
from tokenprint.store.folder import CONTROLS, MODELS_FILE, Folder
from tokenprint.store.outputs import PUBLISHED, SITE, SUMMARY, is_writable, write_shard, write_summary
from tokenprint.verdicts.gate import Outcomes, judge
from tokenprint.verdicts.schema import Report


class Controller:
    """The suite is locked only while it is read or written, so that a user's own test can call the API."""

    def __init__(self, config: pytest.Config, collector: Collector) -> None:
        self._config, self._collector = config, collector
        self._root, self._request = collector.root, collector.request
        self._held = ExitStack()
        config.add_cleanup(self._held.close)
        self._results = Results()
        self._scratch: Path | None = None
        self._started = False
        self._final: Report | None = None
        self._where: str | None = None
        self._summary: str | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        with plain_errors():
            try:
                self._open_the_suite()
            except TokenprintError as error:
                if self._request.is_demanding:
                    raise
                self._collector.error = str(error)  # It must not stop a host project's own tests.

    def _open_the_suite(self) -> None:
        config, request = self._config, self._request
        measuring = request.measure and not self._only_looking
        if measuring and (self._root / MODELS_FILE).exists():
            # However this run ends, it must leave neither the last run's summary nor an empty one.
            with suppress(OSError):
                write_summary(Folder(self._root), UNFINISHED)
        self._session = session = open_session(config, self._root)
        if not measuring:
            session.read_models()
        else:
            config.hook.pytest_tokenprint_before_measuring(config=config)
            with session.suite.folder.locked():
                session.refresh_models(request.wants)
        session.require_models(request.models)
        self._request = self._collector.request = request._replace(shard_mates=session.roster.held_to)
        self._collector.models = {
            target.id: any(probe.has_expectation(target) for probe in session.probes.on(target))
            for target in session.roster.tested
        }

    @property
    def _only_looking(self) -> bool:
        return any(self._config.getoption(name, False) for name in ("collectonly", "setupplan", "showfixtures"))

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._scratch = self._scratch or Path(self._held.enter_context(tempfile.TemporaryDirectory()))
        collector = self._collector
        node.workerinput.update(
            tokenprint_shard_mates=dict(self._request.shard_mates),
            tokenprint_models=collector.models,
            tokenprint_scratch=str(self._scratch),
            tokenprint_error=collector.error,
        )

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        """Workers get no tests until this returns."""
        manifest = self._scratch and self._scratch / f"{node.workerinput['workerid']}.json"
        if manifest and manifest.exists() and not self._started:
            self._collector.manifest = Manifest(**json.loads(manifest.read_text()))
            if report := self._start():
                manifest.with_name(REPORT_FILE).write_bytes(report.model_dump_json().encode())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        aborting = session.testsfailed and not self._config.option.continue_on_collection_errors
        if not (self._scratch or self._only_looking or aborting):
            self._start()
        return (yield)

    def _start(self) -> Report | None:
        """Measure and accept as asked, then assess. A run that holds none of the suite's tests is left alone."""
        request, manifest = self._request, self._collector.manifest
        if not (manifest.selected or request.is_demanding or self._is_whole_project):
            return None
        if error := self._collector.error:
            if not (manifest.selected and manifest.has_other_tests):
                raise pytest.UsageError(error)
            return None
        session, selected = self._session, manifest.selected_models
        missing = missing_modules(session.suite.folder, self._controls)
        if self._is_whole_project and not (manifest.modules or missing):
            raise pytest.UsageError(
                f"pytest collected none of the tests in {self._root / CONTROLS}. "
                "Let `python_files`, `norecursedirs` and `collect_ignore` admit them."
            )
        with plain_errors(), session.suite.folder.locked(writing=request.measure or request.accept):
            self._started = True
            if request.measure and (selected or not (self._shard_is_empty or missing)):
                session.measure(selected, Occasion(quick=request.quick), request.budget, resume=request.resume)
            if request.accept:
                session.accept(selected)
            self._collector.report = session.assess_for_reports()
        return self._collector.report

    @property
    def _controls(self) -> list[str]:
        probes = self._session.probes.in_use(self._session.roster.measurable)
        return [name for probe in probes for name in probe.gating_controls]

    @property
    def _is_whole_project(self) -> bool:
        config, narrowing = self._config, ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf")
        if config.args_source == config.ArgsSource.ARGS or any(config.getoption(name, None) for name in narrowing):
            return False
        here = config.invocation_params.dir.resolve()
        return config.args_source == config.ArgsSource.TESTPATHS or (self._root / CONTROLS).is_relative_to(here)

    @property
    def _shard_is_empty(self) -> bool:
        models = self._collector.models
        return bool(self._request.shard and models) and not any(map(self._request.wants, models))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._results.add(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._results.gaps.append("The run was partial: a test module could not be collected.")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        if error:
            self._results.gaps.append("The run was partial: a worker crashed.")

    @pytest.hookimpl(tryfirst=True)  # Before the JUnit file is written.
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        collector = self._collector
        if not self._started or not (collector.report or self._session.live.spending or self._session.live.problems):
            return
        folder, manifest = self._session.suite.folder, collector.manifest
        outcomes = self._results.outcomes(self._config, folder, manifest, collector.models, self._controls)
        stopped_early = session.shouldfail or session.shouldstop or not collector.report
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self._shard_is_empty:
            session.exitstatus = pytest.ExitCode.OK
        try:
            self._final = report = self._conclude(outcomes)
        except (TokenprintError, OSError) as error:
            report_failure(session, "reports", str(error))
            return
        self._add_junit_properties(report)
        measured = [id for id, case in self._session.cases.items() if case.attempted or case.skipped]
        failures = (
            [] if stopped_early else list(unshown_problems(report, outcomes, manifest, self._results.states, measured))
        )
        if self._request.require_gate and report.gate.state == "pending":
            failures.append(
                ("gate", "\n  ".join(["--require-gate is set, and the gate is pending.", *report.gate.reasons]))
            )
        for name, message in failures:
            report_failure(session, name, message)

    def _conclude(self, outcomes: Outcomes) -> Report:
        session, request = self._session, self._request
        report, folder = self._collector.report or session.assess_for_reports(), session.suite.folder
        if not (request.is_demanding or is_writable(folder)):
            self._where = f"No report was written, since {folder.root} is read-only."
            return judge(report, outcomes)
        report = session.conclude(report, outcomes)
        with folder.locked():
            self._summarise(report, outcomes)
            if request.shard:
                write_shard(folder, [id for id in self._collector.models if not request.in_shard(id)])
        label, site = ("published", PUBLISHED) if session.published else ("report", SITE)
        self._where = f"{label}: {folder.root / site / 'index.html'}"
        return report

    def _summarise(self, report: Report, outcomes: Outcomes) -> None:
        folder, request = self._session.suite.folder, self._request
        if request.measure:
            failed = self._results.failed_own_tests(self._collector.manifest, report)
            failures = [*outcomes.failures, *(f"The test {test} fails." for test in failed)]
            self._summary = tell(folder, report, [each for each in report.models if request.wants(each.id)], failures)
        else:
            write_summary(folder, "")  # A replay learns nothing new.
            forget_accepted(folder, report, self._session.accepted)

    def _add_junit_properties(self, report: Report) -> None:
        properties = {"gate": report.gate.state} | {
            f"control.{name}": state for name, state in report.gate.controls.items()
        }
        for plugin in self._config.pluginmanager.get_plugins():
            if add := getattr(type(plugin), "add_global_property", None):
                claims = {f"claim.{m.id}": f"{m.claim}, {m.confidence}: {m.reason}" for m in report.models if m.claim}
                for name, value in {**properties, **claims}.items():
                    add(plugin, f"tokenprint.{name}", value)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not (report := self._final):
            return
        terminalreporter.section("tokenprint")
        selected, verbose = self._collector.manifest.selected_models, self._config.get_verbosity() > 0
        for line, style in render_terminal(report, selected, self._session.live.servers_words, verbose=verbose):
            terminalreporter.line(line, **({style: True} if style else {}))
        if self._request.accept:
            terminalreporter.line(f"accepted: {', '.join(self._session.accepted) or 'nothing new'}")
            if self._request.measure and any("changed" in model.codes for model in report.models):
                terminalreporter.line(
                    "This run found a change, and did not accept it. Read it above, then accept in a run of its own."
                )
        if self._summary is not None:
            terminalreporter.line(f"new since the run before: {self._root / SUMMARY if self._summary else 'nothing'}")
        terminalreporter.line(self._where or "")
