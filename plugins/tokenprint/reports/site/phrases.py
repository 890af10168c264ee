"""Small pieces that several templates show."""

from typing import get_args

from markupsafe import Markup

from tokenprint.files import portable_name
from tokenprint.reports.site.answers import has_changed
from tokenprint.reports.wording import confidence_of
from tokenprint.verdicts.schema import Confidence, ModelVerdict

_RANKS = {level: rank for rank, level in enumerate(reversed(get_args(Confidence)), start=1)}
_BADGES = {level: Markup(f'<span class="badge" data-rank="{rank}">{level}</span>') for level, rank in _RANKS.items()}


def page_of(model_id: str) -> str:
    return f"models/{portable_name(model_id)}.html"


def badge_of(model: ModelVerdict) -> Markup:
    return _BADGES.get(confidence_of(model), Markup())


def rank_of(model: ModelVerdict) -> int | str:
    return _RANKS.get(confidence_of(model), "")


def change_of(model: ModelVerdict) -> str:
    if not has_changed(model):
        return "changed earlier" if model.changes else model.change or ""
    return f"changed: {'behaviour' if model.change in (None, 'new', 'unchanged') else model.change}"


def overheads_of(model: ModelVerdict) -> str:
    return " or ".join(map(str, model.overheads))
