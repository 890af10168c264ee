"""Installing, and living inside other people's projects."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from tools import required_program

from tokenprint.lab import LabModel
from tokenprint.scaffold import write_suite

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.fixture
def project(pytester, lab):
    pytester.makepyprojecttoml('[tool.pytest.ini_options]\ntestpaths = ["tests"]\ntokenprint_suite = "llm checks"')
    pytester.makepyfile(**{"tests/test_models": "def test_own(own): pass"})
    pytester.makepyfile(**{"tests/conftest": "import pytest\n@pytest.fixture\ndef own(): pass"})
    write_suite(folder := pytester.path / "llm checks")
    lab.models["a"] = LabModel("llama3")
    (folder / "models.toml").write_text('[endpoints.e]\nurl_env = "E_URL"\n[[models]]\nendpoint = "e"\nmodel = "a"\n')
    hook = f"import os\ndef pytest_tokenprint_before_measuring(): os.environ['E_URL'] = {lab.url!r}"
    (folder / "conftest.py").write_text(hook)
    return folder


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_suite_in_a_sub_folder_runs_with_the_projects_tests(pytester, project, workers):
    pytester.runpytest_subprocess("--measure", "-n", workers).assert_outcomes(passed=4, skipped=3)
    assert json.loads((project / "reports/report.json").read_text())["models"][0]["tokenizer"] == "llama3"


def test_a_run_without_the_suites_tests_leaves_it_alone(pytester, project):
    assert pytester.runpytest("tests").ret == 0
    assert not (project / "reports").exists()
    assert pytester.runpytest("tests", "--require-gate").ret == 1


def test_without_the_option_the_plugin_loads_nothing_and_refuses_its_flags(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_light():
            assert not {"numpy", "pydantic", "httpx", "vcr", "tokenprint.api.session"} & sys.modules.keys()
        """
    )
    assert pytester.runpytest_subprocess("-p", "no:hypothesispytest", "-p", "no:huggingface_hub").ret == 0
    pytester.runpytest("--measure").stderr.fnmatch_lines(["*no tokenprint suite here*"])


def test_the_repositorys_suite_is_the_example(tmp_path):
    write_suite(tmp_path, example=True)
    for path in (tmp_path / "models.toml", tmp_path / "conftest.py", *tmp_path.glob("controls/*")):
        assert path.read_text() == (REPOSITORY / path.relative_to(tmp_path)).read_text()


@pytest.mark.real
def test_the_example_works_from_a_built_wheel(tmp_path):
    def run(*command, **options):
        return subprocess.run([sys.executable, *command], check=True, capture_output=True, text=True, **options).stdout

    run("-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", REPOSITORY)
    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "CI": "true"}
    assert str(tmp_path) in run("-c", "import tokenprint; print(tokenprint.__file__)", env=installed, cwd=tmp_path)
    run(tmp_path / "site/bin/tokenprint", "init", "--example", "demo", env=installed, cwd=tmp_path)
    for flags in (["--measure"], ["--measure-quick", "--require-gate"]):
        run("-m", "pytest", *flags, env=installed, cwd=tmp_path / "demo")
    assert (tmp_path / "demo/reports/published/index.html").exists()


def test_the_workflows_pass_actionlint(tmp_path):
    (tmp_path / ".git").mkdir()
    write_suite(tmp_path / "llm checks", workflows=True)
    workflows = sorted(tmp_path.glob(".github/workflows/*.yml"))
    subprocess.run([required_program("actionlint"), *workflows], check=True)
    measure, replay = (path.read_text() for path in workflows)
    assert ("secrets." in measure, "secrets." in replay, "'llm checks'" in replay) == (True, False, True)


def test_settings_that_hide_the_suites_tests_are_an_error(pytester, project):
    result = pytester.runpytest("-o", "python_files=test_models.py")
    assert result.ret == 4
    result.stderr.fnmatch_lines(["*collected none of the tests*python_files*"])


def test_no_conftest_below_the_suite_is_loaded_unasked(suite):
    suite.pytester.makepyfile(**{"tests/conftest": "import not_installed"})
    assert suite.add("a").run("--measure").ret == 0
