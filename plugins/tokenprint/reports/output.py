"""The files of a report, as bytes."""

from importlib.resources import files

from tokenprint.reports.job_page import render_markdown
from tokenprint.reports.tables import render_csv
from tokenprint.verdicts.schema import Report

SCHEMA_FILE = "report.schema.json"


def render_documents(report: Report) -> dict[str, bytes]:
    return {
        "report.json": f"{report.model_dump_json(indent=1)}\n".encode(),
        "report.csv": render_csv(report).encode("utf-8-sig"),  # Spreadsheets need the mark to read UTF-8.
        "report.md": render_markdown(report).encode(),
        SCHEMA_FILE: files(__package__).joinpath(SCHEMA_FILE).read_bytes(),
    }
