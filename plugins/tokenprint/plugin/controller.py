"""The one process that measures, judges the gate and writes. Never an xdist worker."""

import json
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest

from tokenprint.errors import TokenprintError
from tokenprint.plugin.collection import CONTROLS_FOLDER, REPORT_FILE, Collector, Manifest
from tokenprint.plugin.outcomes import Results, missing_modules
from tokenprint.reports.output import SITE, write_shard
from tokenprint.reports.terminal import render_terminal
from tokenprint.suite.layout import PUBLISHED, Suite
from tokenprint.verdicts.schema import Report
from tokenprint.wire import BUILT_IN_FORMATS
from tokenprint.workflow import SuiteRun

_INTERRUPTED = "Interrupted. The models that finished are kept; `pytest --measure-resume` measures the rest."


@contextmanager
def _plain_errors() -> Iterator[None]:
    """No traceback: users need none, and with -l one could show a key."""
    try:
        yield
    except (TokenprintError, OSError) as error:
        raise pytest.UsageError(str(error)) from None
    except KeyboardInterrupt:
        raise pytest.exit.Exception(_INTERRUPTED, pytest.ExitCode.INTERRUPTED) from None


class Controller:
    def __init__(self, config: pytest.Config, collector: Collector) -> None:
        self._config, self._collector = config, collector
        self._root, self._request = collector.root, collector.request
        self._held = ExitStack()
        config.add_cleanup(self._held.close)
        self._results = Results()
        self._scratch: Path | None = None
        self._locked = self._started = False
        self._final: Report | None = None
        self._errors: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        config, request = self._config, self._request
        added = (wire for wires in config.hook.pytest_tokenprint_wire_formats() for wire in wires)
        with _plain_errors():
            self._run = run = SuiteRun(Suite.open(self._root, BUILT_IN_FORMATS | {wire.name: wire for wire in added}))
            if not (request.measure or request.plan) or self._only_looking:
                run.read_models()
            else:
                config.hook.pytest_tokenprint_before_measuring(config=config)
                if request.plan:
                    print("\n".join(run.plan(request.wants, quick=request.quick, budget=request.budget)))
                    pytest.exit("nothing was measured", pytest.ExitCode.OK)
                self._lock()
                run.refresh_models(request.wants)
            run.require_models(request.models)
        self._collector.models = {target.id: bool(target.expect) for target in run.roster.tested}

    @property
    def _only_looking(self) -> bool:
        return any(self._config.getoption(name, False) for name in ("collectonly", "setupplan", "showfixtures"))

    def _lock(self) -> None:
        if not self._locked:
            self._held.enter_context(self._run.suite.locked())
            self._locked = True

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._scratch = self._scratch or Path(self._held.enter_context(tempfile.TemporaryDirectory()))
        node.workerinput.update(tokenprint_models=self._collector.models, tokenprint_scratch=str(self._scratch))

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
        run, request, manifest = self._run, self._request, self._collector.manifest
        demanded = request.measure or request.accept or request.require_gate
        if not (manifest.selected or demanded or self._is_whole_project):
            return None
        if self._is_whole_project and not (manifest.modules or missing_modules(self._root)):
            raise pytest.UsageError(
                f"pytest collected none of the tests in {self._root / CONTROLS_FOLDER}. "
                "Let `python_files`, `norecursedirs` and `collect_ignore` admit them."
            )
        selected = manifest.selected_models
        with _plain_errors():
            self._lock()
            self._started = True
            if request.measure and (selected or not (self._shard_is_empty or missing_modules(self._root))):
                run.measure(selected, quick=request.quick, budget=request.budget, resume=request.resume)
            if request.accept:
                run.accept(selected)
            self._collector.report = run.assess()
        return self._collector.report

    @property
    def _is_whole_project(self) -> bool:
        config, narrowing = self._config, ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf")
        return config.args_source != config.ArgsSource.ARGS and not any(
            config.getoption(name, None) for name in narrowing
        )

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
        run, collector = self._run, self._collector
        if not self._started or not (collector.report or run.live.budget is not None or run.live.problems):
            return
        outcomes = self._results.outcomes(self._config, self._root, collector.manifest, collector.models)
        try:
            self._final = report = run.conclude(collector.report or run.assess(), outcomes)
            if self._request.shard:
                write_shard(run.suite, [id for id in collector.models if not self._request.in_shard(id)])
        except TokenprintError as error:
            self._errors.append(str(error))
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
            return
        self._add_junit_properties(report)
        state = report.gate.state
        if self._request.require_gate and state == "pending":
            self._errors.append(f"--require-gate is set, and the gate is pending. {' '.join(report.gate.reasons)}")
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and self._shard_is_empty:
            session.exitstatus = pytest.ExitCode.OK
        if state == "failed" or report.problems or self._errors:
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def _add_junit_properties(self, report: Report) -> None:
        for plugin in self._config.pluginmanager.get_plugins():
            if add := getattr(type(plugin), "add_global_property", None):
                add(plugin, "tokenprint.gate", report.gate.state)
                for name, state in report.gate.controls.items():
                    add(plugin, f"tokenprint.control.{name}", state)
                for model in report.models:
                    if model.claim:
                        add(
                            plugin, f"tokenprint.claim.{model.id}", f"{model.claim}, {model.confidence}: {model.reason}"
                        )

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._final or self._errors:
            terminalreporter.section("tokenprint")
        if report := self._final:
            verbose = self._config.get_verbosity() > 0
            for line, style in render_terminal(report, self._collector.manifest.selected_models, verbose=verbose):
                terminalreporter.line(line, **({style: True} if style else {}))
            if self._request.accept:
                terminalreporter.line(f"accepted: {', '.join(self._run.accepted) or 'nothing new'}")
            folder = PUBLISHED if self._run.published else SITE
            terminalreporter.line(
                f"{'published' if self._run.published else 'report'}: {self._root / folder / 'index.html'}"
            )
        for error in self._errors:
            terminalreporter.line(error, red=True)
