"""Small pieces that several templates show."""

from typing import get_args

from markupsafe import Markup

from tokenprint.files import portable_name
from tokenprint.findings import when
from tokenprint.reports.wording import confidence_of
from tokenprint.store.cassettes import HistoryLine
from tokenprint.verdicts.schema import Confidence, ModelVerdict

_BADGES = {
    level: Markup(f'<span class="badge" data-rank="{rank}">{level}</span>')
    for rank, level in enumerate(reversed(get_args(Confidence)), start=1)
}


def page_of(model_id: str) -> str:
    return f"models/{portable_name(model_id)}.html"


def badge_of(model: ModelVerdict) -> Markup:
    return _BADGES.get(confidence_of(model), Markup())


def change_of(model: ModelVerdict) -> str:
    if model.change in (None, "new", "unchanged"):
        return model.change or ""
    return f"changed: {model.change}"


def cautions_of(model: ModelVerdict) -> str:
    """Its notes, and those contradictions that its reason does not already give."""
    return " ".join([*(text for text in model.contradictions if text not in model.reason), *model.notes])


def overheads_of(result: ModelVerdict | HistoryLine) -> str:
    return " or ".join(map(str, result.overheads))


def period_of(line: HistoryLine) -> str:
    return " to ".join(dict.fromkeys(map(when, (line.first, line.last))))
