"""What a model's page shows."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from markupsafe import Markup

from tokenprint.method import get_method
from tokenprint.reports.replaying import why_it_differs
from tokenprint.reports.site.answers import answer_for, other_failures
from tokenprint.reports.site.changes import changes_of, open_changes_of, timeline_of
from tokenprint.reports.site.grids import VectorTables
from tokenprint.reports.site.phrases import change_of, overheads_of
from tokenprint.reports.site.plot import plot_of
from tokenprint.reports.site.prose import sentence
from tokenprint.reports.site.strings import visible
from tokenprint.verdicts.schema import ModelVerdict, Report

STATUSES = {
    "measured": "the endpoint gave usable token counts",
    "unmeasurable": "the endpoint answered, but its token counts prove nothing",
    "unreachable": "the endpoint did not answer, or there is no usable recording",
    "inherited": "it is another name for a listed model, and shows that model’s figures",
    "excluded": "it is not one stable text model, or is no longer listed",
}
_visible_message = cache(visible)


@dataclass(frozen=True)
class Subtraction:
    baseline: Markup
    baseline_count: int
    row: str
    message: Markup
    reported: int
    subtracted: int
    cost: int


def _facts(model: ModelVerdict) -> list[tuple[str, str]]:
    writing, clean = model.writing, sum(cost is not None for cost in model.rows.values())
    marked = " (reconstructed)" * model.reconstructed
    quick = "a quick check, which confirms an earlier full one" if model.check == "quick" else "a full check"
    facts = {
        "Status": f"{model.status}: {STATUSES[model.status]}",
        "Fault": model.fault,
        "Checked by": model.check and quick,
        "Change": change_of(model),
        "Counts as": model.tokenizer
        and f"{model.tokenizer}{marked}, equal on all {clean} test strings that were counted",
        "Echo test": model.echo and sentence(model.echo.detail),
        "Named by the endpoint": model.served_as,
        "Overhead": model.overheads and f"{overheads_of(model)} tokens that the endpoint adds to each request",
        "Provider": model.provider,
        "Family, as declared": model.declared_family,
        "Written exception": model.exception,
        "Writing style": writing
        and f"{writing.family or 'Not attributed'} (essays: {writing.essays}). {writing.reason}",
        "Hash of its counts": model.signature,
        "Cost of the run": model.spent and f"${model.spent:.4f}",
    }
    facts |= {f"Probe {name}": f"{each.change or each.status}. {each.summary}" for name, each in model.probes.items()}
    return [(label, str(value)) for label, value in facts.items() if value]


def _advice(model: ModelVerdict) -> list[str]:
    """The lines of its failures that the answer leaves out."""
    return [line.strip() for text in other_failures(model) for line in text.splitlines()[1:]]


class ModelPages:
    def __init__(self, report: Report) -> None:
        self._method = report.method
        self._tables = VectorTables(report)
        self._models = {model.id: model for model in report.models}
        self._group_sizes = {group.name: len(group.models) for group in report.groups}
        self._links: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        for link in (link for group in report.groups for link in group.links):
            for one, other in (link.signatures, link.signatures[::-1]):
                self._links[one].append((other, link.rows))
        self._differences = [(each, set(each.models)) for each in report.replay_differences]

    def content(self, model: ModelVerdict) -> dict[str, object]:
        measured, usual = model.status == "measured", [model.provider]
        rerouted = {row: names for row, names in model.row_providers.items() if names and names != usual}
        return {
            "model": model,
            "answer": answer_for(model),
            "advice": _advice(model),
            "models": self._models,
            "parent": self._models.get(model.inherits or ""),
            "changes": open_changes_of(model) or changes_of(model)[:1],
            "timeline": timeline_of(model),
            "plot": plot_of(model.behaviour.points) if model.behaviour and model.behaviour.points else None,
            "facts": _facts(model),
            "group_size": self._group_sizes.get(model.group or "", 0),
            "vector": self._tables.of(model) if measured else None,
            "sum": self._subtraction(model, rerouted) if measured else None,
            "links": self._links.get(model.signature or "") if measured else None,
            "rerouted": rerouted,
            "cassettes": [*model.cassettes, *(model.writing.cassettes if model.writing else ())],
            # Another model's difference can move this one's claim, so every page gives them all.
            "differences": tuple(
                why_it_differs(each, model.id if model.id in ids else None) for each, ids in self._differences
            ),
        }

    def _subtraction(self, model: ModelVerdict, rerouted: dict[str, list[str]]) -> Subtraction | None:
        """On the first clean row that the model's own provider counted: another's has another baseline."""
        method = self._method
        for string in method.strings:
            cost = model.rows[string.id]
            if cost is not None and model.overhead is not None and string.id not in rerouted:
                baseline_count = model.overhead + method.baseline_tokens
                subtracted = baseline_count if get_method(method.name).additive else model.overhead
                baseline, message = _visible_message(method.baseline), _visible_message(string.message)
                return Subtraction(baseline, baseline_count, string.id, message, subtracted + cost, subtracted, cost)
        return None
