"""Putting the pages together."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tokenprint.findings import when
from tokenprint.reports.site import phrases
from tokenprint.reports.site.methodology import methodology
from tokenprint.reports.site.model_page import ModelPages
from tokenprint.reports.site.overview import overview
from tokenprint.reports.site.strings import visible
from tokenprint.reports.wording import about_orphans, claim_of, counts_as, measured_when
from tokenprint.verdicts.schema import Report

_HERE = Path(__file__).parent
_HELPERS = (
    about_orphans,
    claim_of,
    counts_as,
    when,
    measured_when,
    phrases.badge_of,
    phrases.cautions_of,
    phrases.change_of,
    phrases.overheads_of,
    phrases.page_of,
    phrases.period_of,
    quote,
    visible,
)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        optimized=False,  # The optimiser costs more than it saves on templates that are compiled in every run.
    )
    environment.globals = {helper.__name__: helper for helper in _HELPERS}
    return environment


def render_standalone(template: str, **content: object) -> bytes:
    """One page that needs no other file."""
    stylesheet = Markup((_HERE / "static" / "site.css").read_text(encoding="utf-8"))
    return _templates().get_template(template).render(content, stylesheet=stylesheet).lstrip().encode()


def render_site(report: Report) -> dict[str, bytes]:
    """The site's files by relative path. Cassettes and the other reports lie beside them, as the report cites them."""
    templates, gate = _templates(), report.gate
    layout = templates.get_template("layout.html")
    shared = {
        "report": report,
        "gate": gate,
        "gate_shown": report.publish or gate.claims_withheld,
        "limits": Markup("<ul>{}</ul>").format(Markup().join(map(Markup("<li>{}").format, report.limits))),
    }

    def page(template: str, title: str, content: Mapping[str, object], root: str = "") -> bytes:
        body = Markup(templates.get_template(template).render(shared, **content))
        return layout.render(shared, title=title, root=root, body=body).encode()

    models = ModelPages(report)
    return {
        "index.html": page("index.html", "Report", overview(report)),
        "methodology.html": page("methodology.html", "Methodology", methodology(report)),
        **{name: (_HERE / "static" / name).read_bytes() for name in ("site.css", "site.js")},
        **{
            phrases.page_of(model.id): page("model.html", model.id, models.content(model), "../")
            for model in report.models
        },
    }
