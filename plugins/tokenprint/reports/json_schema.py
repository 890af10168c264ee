"""Writes the report's JSON Schema, which ships as a file because generating it would slow every run."""

import json
from pathlib import Path

from tokenprint.reports.output import SCHEMA_FILE
from tokenprint.verdicts.schema import Report


def report_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Report.model_json_schema(
        mode="serialization"
    )
    return json.dumps(schema, indent=1) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name(SCHEMA_FILE).write_text(report_schema(), encoding="utf-8")
