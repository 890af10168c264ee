"""A suite under git, and its stored files."""

import json
import os
import subprocess

from tools import required_program

from tokenprint.files import portable_name

_NO_OWN_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}


class Repository:
    """It starts on the branch `main`, with all that the folder holds."""

    def __init__(self, root):
        self._root, self._program = root, required_program("git")
        self.git("init", "--initial-branch=main")
        self.commit()

    def git(self, *arguments, check=True):
        # A git hook that runs these tests sets variables that would point git at the project's own repository.
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        command = [self._program, "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *arguments]
        done = subprocess.run(command, cwd=self._root, env=variables | _NO_OWN_SETTINGS, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Record evidence")

    def fork(self, branch="other"):
        self.commit()
        self.git("branch", "--force", branch)

    def switch(self, branch):
        self.commit()
        self.git("switch", branch)

    def merge(self, branch):
        """Return the files that conflict."""
        self.commit()
        merged = self.git("merge", "--no-edit", branch, check=False)
        conflicts = self.git("diff", "--name-only", "--diff-filter=U").stdout.splitlines()
        assert bool(conflicts) == bool(merged.returncode), merged.stdout + merged.stderr
        return conflicts


def record_file(suite, name):
    return suite.root / "fingerprints" / f"{portable_name(f'lab/{name}')}.json"


def accepted_of(suite, name, series="anchored-1"):
    return json.loads(record_file(suite, name).read_bytes())["accepted"][series]


def edit_json(path, edit):
    document = json.loads(path.read_bytes())
    edit(document)
    path.write_text(json.dumps(document))


def files_in(root, *folders):
    """Each file's content and time of writing, so that writing the same bytes again shows too."""
    paths = (path for folder in folders for path in (root / folder).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}
