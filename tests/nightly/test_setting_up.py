"""What a user sees before the first night: the plan, and the secrets that the workflow passes on."""

import yaml
from suites import cli


def secrets_in(folder):
    workflow = yaml.safe_load((folder / ".github/workflows/tokenprint-measure.yml").read_text())
    [step] = [step for step in workflow["jobs"]["measure"]["steps"] if step.get("name") == "Measure"]
    return {name for name, value in step["env"].items() if value == f"${{{{ secrets.{name} }}}}"}


def test_the_workflow_passes_the_suites_own_variables_and_no_others(tmp_path):
    cli("init", tmp_path, "--github-actions")
    assert secrets_in(tmp_path) == set()
    assert "GROQ_API_KEY" in cli("add", "groq/a", "--suite", tmp_path).output
    with (tmp_path / "models.toml").open("a") as file:
        file.write('[endpoints.work]\nurl_env = "WORK_URL"\nkey_env = "WORK_KEY"\nheaders_env = { X-Team = "TEAM" }\n')
    assert "TEAM, WORK_KEY, WORK_URL" in cli("init", tmp_path, "--github-actions").output
    assert secrets_in(tmp_path) == {"GROQ_API_KEY", "TEAM", "WORK_KEY", "WORK_URL"}
    assert "secrets" not in cli("init", tmp_path, "--github-actions").output


def test_another_suites_workflow_is_left_alone(tmp_path):
    (tmp_path / ".git").mkdir()
    cli("init", tmp_path / "first", "--github-actions")
    assert "another folder" in cli("init", tmp_path / "second", "--github-actions").output
    cli("add", "groq/a", "--suite", tmp_path / "second")
    assert secrets_in(tmp_path) == set()


def test_the_plan_ends_as_a_plan_and_writes_nothing(suite):
    result = suite.add("a").run("--measure-plan", "--measure-quick", "-n", "2")
    assert (result.ret, result.errlines, "!!" in result.stdout.str()) == (0, [], False)
    assert result.outlines[-1].endswith("To carry it out, run `pytest --measure-quick`.")
    assert (suite.posts, (suite.root / "reports").exists()) == ([], False)
