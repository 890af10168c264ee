"""The one file that a reader downloads to replay a report."""

import io
import zipfile
from collections.abc import Mapping

from tokenprint.reports.replaying import ARCHIVE_FOLDER, replay_commands, why_it_differs
from tokenprint.verdicts.schema import Report

_FASTEST = 1


def _read_me(report: Report) -> str:
    differences = [f"- {why_it_differs(each)}" for each in report.replay_differences]
    lines = [
        "These are the settings, requests and replies behind a tokenprint report. They hold no code.",
        "",
        f"To replay them, put the source of tokenprint {report.version} in a folder named tokenprint beside the zip",
        "file, and run this there. No key is needed, and nothing is sent to any endpoint.",
        "",
        *(f"    {command}" for command in replay_commands(report)),
        "",
        "Then open reports/site/index.html. pytest fails where the report shows a problem.",
        *(["", "The replay will differ from the report:", *differences] if differences else []),
    ]
    return "\n".join(lines) + "\n"


def evidence_archive(report: Report, bundle: Mapping[str, bytes]) -> bytes:
    """Its entries are sorted and undated, so that the same evidence gives the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in sorted({**bundle, "README.txt": _read_me(report).encode()}.items()):
            entry = zipfile.ZipInfo(f"{ARCHIVE_FOLDER}/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, _FASTEST)
    return content.getvalue()
