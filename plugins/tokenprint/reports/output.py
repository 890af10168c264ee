"""Writing `reports/`, and replacing the publication."""

import shutil
import subprocess
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path

from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically
from tokenprint.reports.bundle import evidence_bundle
from tokenprint.reports.site import render_site
from tokenprint.reports.tables import render_csv, render_markdown
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.layout import MODELS_FILE, PUBLISHED, Suite
from tokenprint.suite.roster import Roster
from tokenprint.verdicts.schema import Report

SITE = "reports/site"
SHARD = "reports/shard"
SCHEMA_FILE = "report.schema.json"


def _commit(root: Path) -> str | None:
    command = ["git", "status", "--porcelain=v2", "--branch", "--", MODELS_FILE, "cassettes", "fingerprints"]
    try:
        lines = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout.splitlines()
    except (OSError, subprocess.CalledProcessError):
        return None
    commit = lines[0].split()[-1]
    return None if commit == "(initial)" else commit + "-dirty" * any(line[0] != "#" for line in lines)


def _documents(report: Report) -> dict[str, bytes]:
    return {
        "report.json": f"{report.model_dump_json(indent=1)}\n".encode(),
        "report.csv": render_csv(report).encode("utf-8-sig"),  # Spreadsheets need the mark to read UTF-8.
        "report.md": render_markdown(report).encode(),
        SCHEMA_FILE: files(__package__).joinpath(SCHEMA_FILE).read_bytes(),
    }


def _aside(folder: Path, why: str) -> Path:
    return folder.with_name(f".{folder.name}.{why}")


def _replace_folder(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Built aside and swapped in, so that nobody sees part of it."""
    new, old = _aside(folder, "new"), _aside(folder, "old")
    for leftover in (new, old):
        shutil.rmtree(leftover, ignore_errors=True)
    new.mkdir(parents=True)
    for parent in {name.rpartition("/")[0] for name in contents}:
        (new / parent).mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (new / name).write_bytes(content)
    if folder.exists():
        folder.rename(old)
    new.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def write_reports(
    suite: Suite, roster: Roster, evidence: Mapping[str, Evidence], report: Report, publication: Report | None
) -> None:
    published = suite.inside(PUBLISHED)
    try:
        if not published.exists() and _aside(published, "old").is_dir():
            _aside(published, "old").rename(published)  # A run was killed in the middle of the swap.
        if publication:
            report.commit = publication.commit = _commit(suite.root)
        documents = _documents(report)
        for name, content in documents.items():
            write_atomically(suite.inside(f"reports/{name}"), content, durable=False)
        proof = evidence_bundle(suite, roster, evidence, report)
        site = proof | documents | render_site(report)
        _replace_folder(suite.inside(SITE), site)
        if publication:
            _replace_folder(
                published, site if publication is report else proof | _documents(publication) | render_site(publication)
            )
    except OSError as error:
        raise TokenprintError(f"The reports could not be written ({error}). Mend that, then run `pytest`.") from None


def write_shard(suite: Suite, others: Iterable[str]) -> None:
    """The stored evidence less that of other shards' models, whose stale copies would undo their updates."""
    theirs = {
        place for id in others for place in (suite.record_file(id), suite.runs_folder(id), suite.essays_folder(id))
    }
    stored = (
        path.relative_to(suite.root) for top in ("cassettes", "fingerprints") for path in (suite.root / top).rglob("*")
    )
    own = [
        path
        for path in stored
        if not {path.as_posix(), path.parent.as_posix()} & theirs and (suite.root / path).is_file()
    ]
    _replace_folder(suite.inside(SHARD), {path.as_posix(): suite.inside(path.as_posix()).read_bytes() for path in own})
