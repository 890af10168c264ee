"""Putting the pages together."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tokenprint.findings import command, when
from tokenprint.reports.replaying import ARCHIVE, replay_commands, why_it_differs
from tokenprint.reports.site import answers, changes, phrases, prose, trust
from tokenprint.reports.site.methodology import methodology
from tokenprint.reports.site.model_page import ModelPages
from tokenprint.reports.site.model_table import filtered_by
from tokenprint.reports.site.overview import overview
from tokenprint.reports.site.strings import visible
from tokenprint.reports.wording import about_orphans, claim_of, counts_as, measured_when
from tokenprint.verdicts.schema import Report

_HERE = Path(__file__).parent
_HELPERS = (
    *(about_orphans, claim_of, command, counts_as, filtered_by, measured_when, quote, visible, when),
    *(
        answers.answer_for,
        answers.grounds_for,
        answers.has_false_counts,
        answers.rests_on_counts_alone,
        changes.what_happened,
        changes.what_it_means,
    ),
    *(phrases.badge_of, phrases.change_of, phrases.overheads_of, phrases.page_of, phrases.rank_of),
    *(prose.counted, prose.moment, prose.name, prose.period, prose.prose, prose.sentence),
)
_WORDS = {
    "ANSWERS": answers.ANSWERS,
    "ARCHIVE": ARCHIVE,
    "PROBES": changes.PROBES,
    "QUESTIONS": trust.QUESTIONS,
    "STATES": trust.STATES,
}


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        optimized=False,  # The optimiser costs more than it saves on templates that are compiled in every run.
    )
    environment.globals = {**{helper.__name__: helper for helper in _HELPERS}, **_WORDS}
    return environment


def render_standalone(template: str, **content: object) -> bytes:
    """One page that needs no other file."""
    stylesheet = Markup((_HERE / "static" / "site.css").read_text(encoding="utf-8"))
    return _templates().get_template(template).render(content, stylesheet=stylesheet).lstrip().encode()


class _Pages:
    def __init__(self, report: Report) -> None:
        parts: Any = _templates().get_template("parts.html").module
        self._shared = {
            "parts": parts,
            "report": report,
            "gate": report.gate,
            "trust": trust.trust_in(report),
            "differences": tuple(map(why_it_differs, report.replay_differences)),
            "replay": cache(partial(parts.replay, report.version, replay_commands(report))),
        }

    def render(self, template: str, title: str, content: Mapping[str, object], root: str = "") -> bytes:
        body = Markup(_templates().get_template(template).render(self._shared, **content))
        return _templates().get_template("layout.html").render(title=title, root=root, body=body).encode()


def render_index(report: Report) -> bytes:
    return _Pages(report).render("index.html", "Report", overview(report))


def render_site(report: Report) -> dict[str, bytes]:
    """The site's files by relative path. The evidence and the other reports lie beside them, as the pages link them."""
    pages, models = _Pages(report), ModelPages(report)
    return {
        "index.html": render_index(report),
        "methodology.html": pages.render("methodology.html", "How it works", methodology(report)),
        **{name: (_HERE / "static" / name).read_bytes() for name in ("site.css", "site.js")},
        **{
            phrases.page_of(model.id): pages.render("model.html", model.id, models.content(model), "../")
            for model in report.models
        },
    }
