"""tokenprint is a good guest in a host project, a user's test, a notebook and an awkward environment."""

import asyncio
import os
import sys

import pytest
from fault_helpers import cli, record
from tools import required_program

import tokenprint
from tokenprint.lab import Lab, LabModel

KEY = "lab-key-0123456789abcdef"


@pytest.fixture
def project(pytester):
    """A host project with a test of its own, and a suite in a sub-folder."""
    pytester.makepyprojecttoml('[tool.pytest.ini_options]\ntokenprint_suite = "checks"')
    pytester.makepyfile(**{"tests/unit/test_own": "def test_own(): pass"})
    cli("init", pytester.path / "checks")
    (pytester.path / "checks/pytest.ini").unlink(missing_ok=True)
    return pytester


def test_a_host_projects_tests_run_from_their_own_folder(project, monkeypatch):
    monkeypatch.chdir(project.path / "tests")
    result = project.runpytest("-p", "no:hypothesispytest")
    assert (result.ret, result.parseoutcomes().get("passed")) == (0, 1)


def test_a_typo_in_the_suite_stops_only_the_suites_tests(project):
    (project.path / "checks/models.toml").write_text("publsh = false\n")
    result = project.runpytest("-p", "no:hypothesispytest", "tests/unit")
    assert (result.ret, result.parseoutcomes().get("passed")) == (0, 1)
    result = project.runpytest("-p", "no:hypothesispytest", "checks")
    assert result.ret != 0
    assert "publsh" in result.stdout.str() + result.stderr.str()


def test_the_api_and_the_command_work_inside_a_users_test(suite):
    record(suite.add("a"))
    suite.pytester.makepyfile(
        **{
            "controls/test_own": """
            import subprocess
            import sys

            import tokenprint

            def test_api(tokenprint_models):
                assert tokenprint.compare("lab/a", "llama3").differing == []

            def test_command(tokenprint_models):
                command = [sys.executable, "-c", "from tokenprint.cli import main; main()"]
                subprocess.run([*command, "compare", "lab/a", "llama3"], check=True, timeout=20)
            """
        }
    )
    # In a process of its own, a deadlock ends in a timeout.
    result = suite.pytester.runpytest_subprocess("-p", "no:hypothesispytest", "controls/test_own.py", timeout=30)
    assert (result.ret, result.parseoutcomes().get("passed")) == (0, 2)


def test_the_api_works_under_a_running_event_loop(suite):
    async def notebook_cell():
        return tokenprint.identify("a", url=suite.lab.url), record(suite)["a"]

    suite.add("a")
    assert [verdict.tokenizer for verdict in asyncio.run(notebook_cell())] == ["llama3", "llama3"]


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode does not make it read-only")
def test_a_read_only_suite_replays(suite, tmp_path):
    record(suite.add("a"))
    # Root ignores file modes until it gives up this capability.
    as_a_user = [required_program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_a_user, sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", "-p", "no:cacheprovider"]
    modes = {path: path.stat().st_mode for path in (suite.root, *suite.root.rglob("*"))}
    with (tmp_path / "output").open("w+") as output:
        try:
            for path, mode in modes.items():
                path.chmod(mode & ~0o222)
            status = suite.pytester.popen(command, stdout=output, stderr=output).wait(timeout=60)
        finally:
            for path, mode in modes.items():
                path.chmod(mode)
    printed = (tmp_path / "output").read_text()
    assert (status, "llama3" in printed, "Traceback" in printed) == (0, True, False), printed


def seemingly_remote(lab):
    """Proxy settings are ignored for loopback, so this spells the lab's address in a way that is not known as one."""
    return lab.url.replace("127.0.0.1", "127.1")


@pytest.fixture
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.usefixtures("no_proxies")
def test_a_socks_proxy_works_or_is_named(lab, monkeypatch):
    lab.models["a"] = LabModel("llama3")
    with Lab({}) as not_a_proxy:
        monkeypatch.setenv("ALL_PROXY", not_a_proxy.url.replace("http", "socks5"))
        result = cli("identify", "a", "--url", seemingly_remote(lab))
    assert "llama3" in result.output or "proxy" in result.output.lower()


@pytest.mark.usefixtures("no_proxies")
def test_a_bracketed_address_in_no_proxy_does_no_harm(lab, monkeypatch):
    lab.models["a"] = LabModel("llama3")
    monkeypatch.setenv("NO_PROXY", "localhost,127.0.0.1,[::1]")
    result = cli("identify", "a", "--url", seemingly_remote(lab))
    assert "llama3" in result.output or "NO_PROXY" in result.output


@pytest.mark.parametrize(("in_file", "exported"), [(KEY, None), ("stale", KEY)], ids=["alone", "overridden"])
def test_a_suites_env_file_is_read_but_never_over_the_environment(suite, monkeypatch, in_file, exported):
    monkeypatch.setenv("LAB_KEY", exported or "")  # Setting it first makes monkeypatch undo whatever the run sets.
    if not exported:
        monkeypatch.delenv("LAB_KEY")
    (suite.root / ".env").write_text(f"LAB_KEY={in_file}\n")
    suite.lab.key = KEY
    suite.endpoints["lab"]["key_env"] = "LAB_KEY"
    assert suite.add("a").run("--measure").ret == 0


def test_init_keeps_the_env_file_out_of_git(tmp_path):
    cli("init", tmp_path)
    assert {".env", "/.env"} & set((tmp_path / ".gitignore").read_text().splitlines())
