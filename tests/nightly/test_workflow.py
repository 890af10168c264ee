"""The generated workflow's own steps, against a local git remote and a loopback webhook."""

import subprocess
import sys

import pytest
import tomlkit
from github_stand_in import GitHub, git, loopback_webhook, write_program
from suites import cli
from tools import required_program

import tokenprint
from tokenprint.lab import LabModel

pytestmark = pytest.mark.real

PROPOSAL = "tokenprint-evidence/main"
KEY = "the-gateways-key"


@pytest.fixture
def webhook():
    with loopback_webhook() as server:
        yield server


@pytest.fixture
def github(tmp_path, lab, webhook, monkeypatch):
    """A repository whose suite, in a folder of its own, was measured once by hand."""
    for program in ("bash", "curl", "git", "jq"):
        required_program(program)
    (suite := tmp_path / "project/llm checks").mkdir(parents=True)
    git(suite.parent, "init", "--initial-branch=main")
    lab.key = KEY
    lab.models.update(a=LabModel("llama3"), b=LabModel("llama3"), c=LabModel("qwen2"))
    settings = {
        "controls": {"min_gap_hours": 0, "unrelated": [["lab/a", "lab/c"]]},
        "endpoints": {"lab": {"url": lab.url, "key_env": "GATEWAY_KEY"}},
        "models": [{"endpoint": "lab", "model": name, "family": "ours" if name < "c" else "theirs"} for name in "abc"],
        "catalogues": [{"endpoint": "lab"}],
    }
    (suite / "models.toml").write_text(tomlkit.dumps(settings))
    cli("init", suite, "--github-actions")
    with monkeypatch.context() as by_hand:
        by_hand.delenv("CI", raising=False)
        by_hand.setenv("GATEWAY_KEY", KEY)
        tokenprint.measure(suite)
    github = GitHub(tmp_path, suite.parent)
    github.secrets = {"GATEWAY_KEY": KEY, "TOKENPRINT_WEBHOOK": webhook.url}
    return github


def accept(github):
    command = [sys.executable, "-m", "pytest", "--accept-fingerprints"]
    subprocess.run(command, cwd=github.project / "llm checks", check=True, capture_output=True)


def newest_run(files):
    return max(file.rpartition("/")[2] for file in files if "/lab-a-" in file and file.endswith(".receipt"))


def test_a_quiet_night_posts_nothing_and_a_swap_is_posted_once(github, lab, webhook):
    quiet = github.run()
    assert (quiet.failed, webhook.messages, github.gh_calls()) == ([], [], []), quiet.log
    assert git(github.remote, "diff", "--name-only", github.first_commit, "main", "--", "*/fingerprints") == ""
    published = tokenprint.read_report(quiet.artifacts["tokenprint-report"] / "published")
    assert published.commit == git(github.remote, "rev-parse", "main") != github.first_commit

    lab.models["c"] = LabModel("tekken")
    assert github.run().failed == ["Measure"]
    [message], [issue] = webhook.messages, github.gh_calls("issue", "create")
    assert all(
        word in text for word in ("lab/c changed", "qwen2", "tekken", "/runs/2") for text in (message, issue[-1])
    )

    # A re-run starts from the branch's head, keeps what it paid for, and has nothing to add.
    before = newest_run(github.files_on("main"))
    assert github.run().failed == ["Measure"]
    assert (len(webhook.messages), github.gh_calls("issue", "comment")) == (1, [])
    assert newest_run(github.files_on("main")) > before

    del github.secrets["GATEWAY_KEY"]
    assert github.run().failed == ["Measure"]
    [comment] = github.gh_calls("issue", "comment", "7")
    assert all("stopped before it had checked" in text for text in (comment[-1], webhook.messages[1]))


def test_a_name_from_the_endpoint_runs_links_and_mentions_nothing(github, lab, webhook):
    name = "x$(touch${IFS}ran)<!channel>@everyone```[a](http://a.invalid)"
    lab.models[name] = LabModel("llama3")
    run = github.run(after_measuring=lambda: github.push("Land while the job measures"))
    assert (run.failed, list(run.folder.rglob("ran")), github.gh_calls("pr")) == ([], [], []), run.log
    [message], [issue] = webhook.messages, github.gh_calls("issue", "create")
    assert "x$(touch${IFS}ran)&lt;!channel&gt;" in message
    assert (message.count("```"), "@everyone" in message, "http://" in message) == (2, False, False)
    assert {line[:4] for line in issue[-1].splitlines() if name in line} == {"    "}


def test_news_that_could_not_be_delivered_is_told_the_next_night(github, lab, webhook):
    """A listed model's swap is accepted by the second run, and must be told all the same."""
    github.vars["TOKENPRINT_ISSUE"] = "false"
    lab.models["listed"] = LabModel("llama3")
    github.run()
    lab.models["listed"], webhook.status = LabModel("tekken"), 302
    assert github.run().failed == ["Measure", "Post what is new"]
    webhook.status = 200
    assert (github.run().failed, github.gh_calls()) == ([], [])
    assert ["lab/listed changed" in message for message in webhook.messages] == [False, True]


def test_a_protected_branch_gets_one_pull_request_that_carries_the_evidence_on(github, lab, webhook):
    github.refuse_pushes_to("main")
    lab.models["c"] = LabModel("tekken")
    assert github.run().failed == ["Measure"]
    assert git(github.remote, "rev-parse", "main") == github.first_commit

    # A reviewer accepts the change in the pull request, and edits code there that the job must not run.
    git(github.project, "pull", "origin", PROPOSAL)
    accept(github)
    (github.project / "llm checks/conftest.py").write_text(unreviewed := "raise SystemExit(9)")
    github.push("Accept the swap", PROPOSAL)
    before = newest_run(github.files_on(PROPOSAL))
    second = github.run()
    assert (second.failed, len(webhook.messages), len(github.gh_calls("pr", "create"))) == ([], 1, 1), second.log
    assert newest_run(github.files_on(PROPOSAL)) > before
    assert git(github.remote, "show", f"{PROPOSAL}:llm checks/conftest.py") == unreviewed

    # The evidence is squashed into the branch, and the pull request's own branch is left behind.
    git(github.project, "fetch", "origin")
    git(github.project, "reset", "--hard", "origin/main")
    git(github.project, "restore", f"--source=origin/{PROPOSAL}", "llm checks/cassettes", "llm checks/fingerprints")
    github.push("Record tokenprint evidence")
    third = github.run()
    assert (third.failed, len(webhook.messages)) == ([], 1), third.log


def test_a_pull_request_can_be_asked_for_and_is_withdrawn_once_its_evidence_is_pushed(github):
    github.vars["TOKENPRINT_PULL_REQUEST"] = "true"
    assert github.run().failed == []
    assert git(github.remote, "rev-parse", "main") == github.first_commit
    proposed = newest_run(github.files_on(PROPOSAL))
    del github.vars["TOKENPRINT_PULL_REQUEST"]
    assert github.run().failed == []
    assert git(github.remote, "branch", "--format=%(refname:short)") == "main"
    assert any(file.endswith(proposed) for file in github.files_on("main"))


def test_evidence_that_no_branch_takes_is_kept_and_that_is_posted(github, webhook):
    github.refuse_pushes_to("*")
    run = github.run()
    assert run.failed == ["Commit the evidence"]
    kept = [path.as_posix() for path in run.artifacts["tokenprint-evidence-1"].rglob("*")]
    assert newest_run(kept) > newest_run(github.files_on("main"))
    assert ["could not be pushed" in message for message in webhook.messages] == [True]


def test_a_job_that_cannot_install_says_so(github, webhook):
    write_program(github.home / "bin/pip", "#!/bin/sh\nexit 1\n")
    assert github.run().failed == ["Install tokenprint"]
    assert ["stopped before it had checked" in message for message in webhook.messages] == [True]
