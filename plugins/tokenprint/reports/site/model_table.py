"""The index's table of models, and the filters that go with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from tokenprint.reports.site.answers import ANSWERS, Answer, answer_for, has_changed
from tokenprint.verdicts.schema import ModelVerdict, Report, is_a_change

Fact = tuple[str, str]
"""A filter's name in the URL, and a value of it that a model has."""

_FILTERS = {"verdict": "Verdict", "status": "Status", "change": "Change", "sold": "Sold as", "group": "Group"}
_NAMED = "name:"
_CHOICES = {
    "verdict": {answer.key: answer.label for answer in ANSWERS},
    "change": {
        "changed": "changed, any cause",
        "earlier": "changed earlier",
        "unchanged": "unchanged",
        "new": "new",
    },
    "sold": {"contradicts": "contradicts", "undecided": "undecided", "fits": "fits", "nothing": "no known name"},
}


class Row(NamedTuple):
    model: ModelVerdict
    answer: Answer
    facts: list[Fact]

    @property
    def rank(self) -> int:
        return ANSWERS.index(self.answer)

    @property
    def query(self) -> str:
        return urlencode(self.facts)


class Filter(NamedTuple):
    name: str
    label: str
    choices: list[tuple[str, str]]
    """Each value, and its label with the number of models that have it."""


def filtered_by(name: str, value: str) -> str:
    return f"index.html?{urlencode({name: value})}#verdicts"


def _facts(model: ModelVerdict, answer: Answer, group: str | None) -> Iterator[Fact]:
    yield from (("verdict", answer.key), ("status", model.status))
    if has_changed(model):
        causes = [model.change, *(each.cause for each in model.open_changes)]
        causes += ["behaviour"] if model.behaviour and model.behaviour.outcome == "changed" else []
        yield from (("change", each) for each in ("changed", *causes) if each and is_a_change(each))
    elif model.change:
        yield "change", model.change
    if model.changes and not has_changed(model):
        yield "change", "earlier"
    if model.sold_as:
        yield from (("sold", model.sold_as.outcome), ("sold", _NAMED + model.sold_as.label))
    elif model.status not in ("inherited", "excluded"):
        yield "sold", "nothing"
    if group:
        yield "group", group


def rows_of(report: Report) -> list[Row]:
    """The worst come first. A group's members are those that were measured, and not their other names."""
    group_of = {id: group.name for group in report.groups for id in group.models}
    answers = ((model, answer_for(model)) for model in report.models)
    rows = (Row(m, answer, list(dict.fromkeys(_facts(m, answer, group_of.get(m.id))))) for m, answer in answers)
    return sorted(rows, key=lambda row: (row.rank, not row.model.strict))


def filters_for(rows: Sequence[Row]) -> Iterator[Filter]:
    counts = Counter(fact for row in rows for fact in row.facts)
    for name, label in _FILTERS.items():
        known, present = _CHOICES.get(name, {}), {value for each, value in counts if each == name}
        labels = {value: text for value, text in known.items() if value in present}
        labels |= {value: value.removeprefix(_NAMED) for value in sorted(present - known.keys())}
        yield Filter(name, label, [(value, f"{text} ({counts[name, value]:,})") for value, text in labels.items()])
