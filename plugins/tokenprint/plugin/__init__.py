"""The pytest entry point: options and wiring. The engine loads only where a suite is configured."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from tokenprint.plugin import hooks, options

if TYPE_CHECKING:
    from tokenprint.findings import Control
    from tokenprint.plugin.collection import Collector
    from tokenprint.verdicts.schema import ModelVerdict

COLLECTOR = pytest.StashKey["Collector"]()
_MARKERS = (
    "tokenprint_gate: the publication gate stays closed unless this test passes.",
    "tokenprint_control(name): this test is a control; the gate stays closed unless it passes.",
    "tokenprint_check(name): this test is one of tokenprint's own per-model checks.",
)


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


def suite_root(config: pytest.Config) -> Path | None:
    folder = config.getini("tokenprint_suite")
    return ((config.inipath.parent if config.inipath else config.rootpath) / folder).resolve() if folder else None


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, object, object]:
    """The suite's hooks are needed before collection, wherever in the project the suite is."""
    loaded = yield
    if root := suite_root(early_config):
        # A file, since for a folder pytest would also load the conftest.py of every test folder in it.
        arguments = early_config.known_args_namespace
        given, arguments.file_or_dir = arguments.file_or_dir, [str(root / "models.toml")]
        early_config.pytest_load_initial_conftests(early_config)
        arguments.file_or_dir = given
    return loaded


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """A plan is printed in place of a test session, as `--markers` is. Stopping a session would look like a crash."""
    request = options.Request.of(config)
    if not (request.plan and (root := suite_root(config))) or config.option.help:
        return None
    from tokenprint.plugin.opening import print_plan

    config.hook.pytest_configure.call_historic(kwargs={"config": config})
    try:
        print_plan(config, root, request)
    except pytest.exit.Exception:
        return pytest.ExitCode.INTERRUPTED
    finally:
        config.hook.pytest_unconfigure(config=config)
    return pytest.ExitCode.OK


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    request = options.Request.of(config)
    if not (root := suite_root(config)):
        if request != options.Request():
            raise pytest.UsageError(
                "There is no tokenprint suite here. Create one with `tokenprint init DIR`, "
                "or set the ini option tokenprint_suite to its folder."
            )
        return
    from tokenprint.plugin.collection import Collector

    config.stash[COLLECTOR] = collector = Collector(config, root, request)
    config.pluginmanager.register(collector, "tokenprint-collector")
    if not hasattr(config, "workerinput"):
        from tokenprint.plugin.controller import Controller

        config.pluginmanager.register(Controller(config, collector), "tokenprint-controller")


@pytest.fixture(scope="session")
def _tokenprint_collector(pytestconfig: pytest.Config) -> "Collector":
    if COLLECTOR not in pytestconfig.stash:
        pytest.fail("Set the ini option tokenprint_suite to the folder that holds models.toml.", pytrace=False)
    return pytestconfig.stash[COLLECTOR]


@pytest.fixture(scope="session")
def tokenprint_models(_tokenprint_collector: "Collector") -> dict[str, "ModelVerdict"]:
    """Every model's observed facts, by id. Claims wait for the gate, so they are only in the reports."""
    return _tokenprint_collector.facts().models


@pytest.fixture(scope="session")
def tokenprint_controls(_tokenprint_collector: "Collector") -> dict[str, "Control"]:
    """What the evidence says of each control, by name."""
    return _tokenprint_collector.facts().controls


@pytest.fixture
def tokenprint_model(request: pytest.FixtureRequest, tokenprint_models: dict[str, "ModelVerdict"]) -> "ModelVerdict":
    """One model's observed facts. A test that takes this runs once for each model."""
    return tokenprint_models[request.param]
