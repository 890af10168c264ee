"""Turning models into test cases, and noting which of the suite's tests a run holds.

This runs wherever tests are collected. An xdist worker only reads: it gets the model ids when it
starts, and trades the manifest for the report through a scratch folder.
"""

import json
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

from tokenprint.plugin.options import Request
from tokenprint.store.folder import CONTROLS

if TYPE_CHECKING:
    from tokenprint.findings import Control
    from tokenprint.verdicts.schema import ModelVerdict, Report

REPORT_FILE = "report.json"
_FIXTURES = {"tokenprint_models", "tokenprint_controls"}
_JUNIT_FACTS = ("id", "status", "change", "tokenizer", "group", "overhead", "measured_at", "check", "served_as")


@dataclass
class Manifest:
    """The suite's tests by node id, whether or not they were selected."""

    controls: dict[str, str] = field(default_factory=dict)
    checks: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The model and the name of each per-model check."""
    own_tests: list[str] = field(default_factory=list)
    selected: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    """The files in `controls/` that gave any test."""
    has_other_tests: bool = False

    @property
    def selected_models(self) -> set[str]:
        return {self.checks[test][0] for test in self.selected if test in self.checks}


class Facts(NamedTuple):
    models: dict[str, "ModelVerdict"]
    controls: dict[str, "Control"]


def _model_of(item: pytest.Item) -> Any:
    return item.callspec.params.get("tokenprint_model") if hasattr(item, "callspec") else None


def _name_in(mark: pytest.Mark, item: pytest.Item) -> str:
    name = mark.args[0] if mark.args else mark.kwargs.get("name")
    if not isinstance(name, str):
        raise pytest.UsageError(f'{item.nodeid}: give the marker a name, as in @pytest.mark.{mark.name}("NAME").')
    return name


class Collector:
    def __init__(self, config: pytest.Config, root: Path, request: Request) -> None:
        self.config, self.root = config, root
        self.manifest = Manifest()
        self.report: Report | None = None
        self._facts: Facts | None = None
        self._worker: dict[str, Any] = getattr(config, "workerinput", {})
        self.request = request._replace(shard_mates=self._worker.get("tokenprint_shard_mates", {}))
        self.models: dict[str, bool] = self._worker.get("tokenprint_models", {})
        """Each model's id, and whether it is held to an `expect`, a `family` or its own name."""
        self.error: str | None = self._worker.get("tokenprint_error")
        """Why the suite could not be opened."""

    def facts(self) -> Facts:
        from tokenprint.verdicts.gate import without_claims
        from tokenprint.verdicts.schema import Report

        if self.error:
            pytest.fail(self.error, pytrace=False)
        if not self._facts:
            report = self.report or Report.model_validate_json((self._scratch() / REPORT_FILE).read_bytes())
            models = {model.id: without_claims(model, "Claims wait for the gate.") for model in report.models}
            self._facts = Facts(models, {control.name: control for control in report.controls})
        return self._facts

    def _scratch(self) -> Path:
        return Path(self._worker["tokenprint_scratch"])

    def pytest_sessionstart(self) -> None:
        """A project's `testpaths` must not leave the suite out unseen."""
        config, controls = self.config, self.root / CONTROLS
        searched = ((config.invocation_params.dir / argument).resolve() for argument in config.args)
        by_default = config.args_source == config.ArgsSource.TESTPATHS
        if by_default and controls.is_dir() and not any(map(controls.is_relative_to, searched)):
            config.args.append(str(controls))

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "tokenprint_model" in metafunc.fixturenames:
            check = metafunc.definition.get_closest_marker("tokenprint_check")
            only_expected = check and _name_in(check, metafunc.definition) == "expect"
            ids = [id for id, has_expect in self.models.items() if has_expect or not only_expected]
            metafunc.parametrize("tokenprint_model", ids, indirect=True)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        folder = self.root / CONTROLS
        self.manifest.modules = sorted({path.name for path in {item.path for item in items} if path.parent == folder})
        # A check that applies to no model would otherwise show as a skipped test.
        items[:] = [item for item in items if isinstance(_model_of(item), str | None)]
        ours = {item for item in items if self._enrol(item)}
        if unwanted := {item for item in ours if not self._is_wanted(item)}:
            self.config.hook.pytest_deselected(items=list(unwanted))
            items[:] = [item for item in items if item not in unwanted]
        yield
        self.manifest.selected = [item.nodeid for item in items if item in ours]
        self.manifest.has_other_tests = len(items) > len(self.manifest.selected)
        if self._worker:
            (self._scratch() / f"{self._worker['workerid']}.json").write_text(json.dumps(asdict(self.manifest)))

    def _enrol(self, item: pytest.Item) -> bool:
        marks = {mark.name: mark for mark in item.iter_markers()}
        if check := marks.get("tokenprint_check"):
            self.manifest.checks[item.nodeid] = _model_of(item), _name_in(check, item)
        elif control := marks.get("tokenprint_control"):
            self.manifest.controls[item.nodeid] = _name_in(control, item)
        elif "tokenprint_gate" in marks:
            self.manifest.own_tests.append(item.nodeid)
        else:
            return not _FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
        return True

    def _is_wanted(self, item: pytest.Item) -> bool:
        """Tests of the whole suite make no sense on one shard of it, or on a chosen model."""
        return self.request.wants(model) if (model := _model_of(item)) else not self.request.narrowed

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        if item.nodeid in self.manifest.checks and self.config.getoption("xmlpath", None):
            model = self.facts().models[_model_of(item)]
            facts = [(name, getattr(model, name)) for name in _JUNIT_FACTS]
            facts += [("sold_as", f"{model.sold_as.label}: {model.sold_as.outcome}")] if model.sold_as else []
            item.user_properties += [(f"tokenprint.{name}", str(value)) for name, value in facts if value is not None]
