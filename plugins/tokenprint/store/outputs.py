"""The `reports/` folder. It holds no evidence, and every run writes it again."""

import json
import os
import shutil
import stat
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from tokenprint.files import write_atomically
from tokenprint.store.folder import EVIDENCE, MODELS_FILE, Folder
from tokenprint.store.models import ModelFiles
from tokenprint.store.told import files_of_marks

SITE = "reports/site"
PUBLISHED = "reports/published"
SUMMARY = "reports/summary.txt"
_SHARD = "reports/shard"


def commit_of(folder: Folder) -> str | None:
    """The suite's commit, marked where its evidence has changed since."""
    command = ["git", "status", "--porcelain=v2", "--branch", "--", MODELS_FILE, *EVIDENCE]
    try:
        lines = subprocess.run(command, cwd=folder.root, capture_output=True, text=True, check=True).stdout.splitlines()
    except (OSError, subprocess.CalledProcessError):
        return None
    commit = lines[0].split()[-1]
    return None if commit == "(initial)" else commit + "-dirty" * any(line[0] != "#" for line in lines)


def is_writable(folder: Folder) -> bool:
    return all(os.access(path, os.W_OK) for path in (folder.root, folder.root / "reports") if path.exists())


def cited_by_publication(folder: Folder) -> set[str]:
    try:
        models = json.loads((folder.root / PUBLISHED / "report.json").read_bytes())["models"]
        return {cassette for model in models for cassette in model["cassettes"]}
    except (OSError, ValueError, LookupError, TypeError):
        return set()


def _aside(path: Path, why: str) -> Path:
    return path.with_name(f".{path.name}.{why}")


def _holds_exactly(path: Path, contents: Mapping[str, bytes]) -> bool:
    """A replay usually gives the site that is already there, and reading that is far cheaper than writing it."""
    found = 0
    for parent, _, names in os.walk(path):
        for file in (f"{parent}/{name}" for name in names):
            content, found = contents.get(file[len(str(path)) + 1 :].replace(os.sep, "/")), found + 1
            if content is None or not stat.S_ISREG(os.lstat(file).st_mode):
                return False
            with open(file, "rb", buffering=0) as opened:  # noqa: PTH123
                if opened.read(len(content) + 1) != content:
                    return False
    return found == len(contents) > 0


def _replace_folder(path: Path, contents: Mapping[str, bytes]) -> None:
    """The new folder is built aside and swapped in, so that nobody sees part of it."""
    new, old = _aside(path, "new"), _aside(path, "old")
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    if _holds_exactly(path, contents):
        return
    new.mkdir(parents=True)
    for parent in {name.rpartition("/")[0] for name in contents}:
        os.makedirs(f"{new}/{parent}", exist_ok=True)  # noqa: PTH103 - pathlib would add a third to the time.
    for name, content in contents.items():
        with open(f"{new}/{name}", "wb", buffering=0) as file:  # noqa: PTH123
            while content:
                content = content[file.write(content) :]
    if path.exists():
        path.rename(old)
    new.rename(path)
    shutil.rmtree(old, ignore_errors=True)


def write_reports(
    folder: Folder, documents: Mapping[str, bytes], site: Mapping[str, bytes], publication: Mapping[str, bytes] | None
) -> None:
    published = folder.inside(PUBLISHED)
    if not published.exists() and _aside(published, "old").is_dir():
        _aside(published, "old").rename(published)  # A run was killed in the middle of the swap.
    for name, content in documents.items():
        write_atomically(folder.inside(f"reports/{name}"), content, durable=False)
    _replace_folder(folder.inside(SITE), site)
    if publication:
        _replace_folder(published, publication)


def write_summary(folder: Folder, text: str) -> None:
    write_atomically(folder.inside(SUMMARY), text.encode(), durable=False)


def write_shard(folder: Folder, others: Collection[str]) -> None:
    """The stored evidence less that of other shards' models, whose stale copies would undo their updates."""
    theirs = {place for id in others for place in ModelFiles(folder, id).places} | files_of_marks(folder, others)
    paths = (path for top in EVIDENCE for path in (folder.root / top).rglob("*") if path.is_file())
    files = (path.relative_to(folder.root).as_posix() for path in paths)
    own = [file for file in files if not {file, file.rpartition("/")[0]} & theirs]
    _replace_folder(folder.inside(_SHARD), folder.contents(own))
