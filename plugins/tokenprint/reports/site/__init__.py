"""The static site."""

from html import escape

from tokenprint.reports.tables import render_markdown
from tokenprint.verdicts.schema import Report


def render_site(report: Report) -> dict[str, bytes]:
    """The site's files by relative path. Cassettes and the other reports lie beside them, as the report cites them."""
    return {"index.html": f"<!doctype html><meta charset=utf-8><pre>{escape(render_markdown(report))}</pre>".encode()}
