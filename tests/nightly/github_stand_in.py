"""A stand-in for GitHub: a bare repository, a `gh` that keeps notes, and a runner for the generated workflow.

The runner executes each `run` step as written. It knows only the actions and expressions that the workflow uses.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import yaml

_GH = """#!/bin/sh
jq --compact-output --null-input '$ARGS.positional' --args -- "$@" >> "$GH_NOTES/calls"
case "$2" in
  list) cat "$GH_NOTES/$1" 2> /dev/null || true ;;
  create) echo 7 > "$GH_NOTES/$1" ;;
esac
"""
_GIT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=os.environ | _GIT_SETTINGS, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write_program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@contextmanager
def loopback_webhook():
    """A server with `url`, the `messages` that it took, and the `status` that it answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if server.status == 200:
                server.messages.append(body["text"])
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.messages, server.status = f"http://127.0.0.1:{server.server_port}/hook", [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


class GitHub:
    def __init__(self, home, project):
        self.home, self.project, self.remote = home, project, home / "remote.git"
        self.vars, self.secrets, self.runs = {"TOKENPRINT_SOURCE": "pytest-tokenprint"}, {}, 0
        write_program(home / "bin/gh", _GH)
        write_program(home / "bin/pip", '#!/bin/sh\ntest -n "$2"\n')  # tokenprint is installed already.
        git(home, "init", "--bare", "--initial-branch=main", self.remote)
        git(project, "remote", "add", "origin", self.remote)
        self.push("Add the suite")
        self.first_commit = git(project, "rev-parse", "HEAD")

    def push(self, message, branch="main"):
        git(self.project, "add", "--all")
        git(self.project, "commit", "--allow-empty", "--message", message)
        git(self.project, "push", "origin", f"HEAD:refs/heads/{branch}")

    def refuse_pushes_to(self, pattern):
        """The job's pushes, that is. A person's go through, as an administrator's do."""
        hook = f'#!/bin/sh\ncase "$CI_JOB:$1" in yes:refs/heads/{pattern}) echo protected; exit 1 ;; esac\n'
        write_program(self.remote / "hooks/update", hook)

    def files_on(self, branch):
        return git(self.remote, "ls-tree", "-r", "--name-only", branch).splitlines()

    def gh_calls(self, *command):
        notes = self.home / "calls"
        calls = map(json.loads, notes.read_text().splitlines() if notes.exists() else [])
        return [call for call in calls if call[: len(command)] == list(command)]

    def run(self, after_measuring=lambda: None):
        """Run the job `measure`, as for an event at the first commit, and give the finished run."""
        self.runs += 1
        text = git(self.remote, "show", "main:.github/workflows/tokenprint-measure.yml")
        run = Run(self, yaml.safe_load(text)["jobs"]["measure"])
        for step in run.job["steps"]:
            run.take(step)
            if step.get("id") == "measure":
                after_measuring()
        return run


class Run:
    def __init__(self, github, job):
        self.github, self.job, self.folder = github, job, github.home / f"run-{github.runs}"
        self.workspace, self.failed, self.artifacts, self.log = self.folder / "workspace", [], {}, ""
        self.context = {"github.ref": "refs/heads/main", "github.token": "token", "github.run_attempt": "1"}
        self.context |= {f"vars.{name}": value for name, value in github.vars.items()}
        self.context |= {f"secrets.{name}": value for name, value in github.secrets.items()}
        self.folder.mkdir()

    def _filled(self, text):
        return re.sub(r"\$\{\{ (\S+) }}", lambda name: self.context.get(name[1], ""), str(text))

    def _holds(self, condition):
        terms = [term for term in condition.split(" && ") if term]
        comparisons = (re.fullmatch(r"(\S+) (==|!=) '(.*)'", term).groups() for term in terms if term != "always()")
        compared = all((self.context.get(name, "") == value) == (how == "==") for name, how, value in comparisons)
        return compared and ("always()" in terms or not self.failed)

    def take(self, step):
        outcome = "skipped"
        if self._holds(step.get("if", "")):
            outcome = "success" if (self._shell if "run" in step else self._action)(step) else "failure"
        self.context[f"steps.{step.get('id')}.outcome"] = outcome
        self.failed += [step["name"]] if outcome == "failure" else []

    def _action(self, step):
        inputs = {name: self._filled(value) for name, value in step.get("with", {}).items()}
        if step["uses"].startswith("actions/checkout@"):
            depth = [] if inputs.get("fetch-depth") == "0" else ["--depth=1"]
            git(self.folder, "clone", *depth, self.github.remote.as_uri(), self.workspace)
            if "ref" not in inputs:
                git(self.workspace, "reset", "--hard", self.github.first_commit)
        elif step["uses"].startswith("actions/upload-"):
            kept = self.artifacts[inputs["name"]] = self.folder / inputs["name"]
            for path in inputs["path"].splitlines():
                shutil.copytree(self.workspace / path, kept / Path(path).name)
        return True

    def _shell(self, step):
        home, outputs = self.github.home, self.folder / "outputs"
        outputs.write_text("")
        variables = _GIT_SETTINGS | {
            "PATH": os.pathsep.join([str(home / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "CI": "true",
            "CI_JOB": "yes",
            "NO_PROXY": "127.0.0.1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_ADDOPTS": "-p tokenprint",
            "GH_NOTES": str(home),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary.md"),
            "GITHUB_SERVER_URL": "https://github.invalid",
            "GITHUB_REPOSITORY": "owner/project",
            "GITHUB_RUN_ID": str(self.github.runs),
        }
        variables |= {name: self._filled(value) for name, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", self._filled(step["run"])],
            cwd=self.workspace / self.job["defaults"]["run"]["working-directory"],
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        self.log += done.stdout + done.stderr
        for name, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
            self.context[f"steps.{step.get('id')}.outputs.{name}"] = value
        return done.returncode == 0
