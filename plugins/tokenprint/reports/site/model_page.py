"""What a model's page shows."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from markupsafe import Markup

from tokenprint.method import get_method
from tokenprint.reports.site.grids import VectorTables
from tokenprint.reports.site.phrases import overheads_of
from tokenprint.reports.site.strings import visible
from tokenprint.reports.wording import measured_when, sale_of
from tokenprint.verdicts.schema import ModelVerdict, Report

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


def _facts(model: ModelVerdict, group_size: int) -> list[tuple[str, str]]:
    expect, writing, clean = (model.expect, model.writing, sum(cost is not None for cost in model.rows.values()))
    marked = " (reconstructed)" * model.reconstructed
    facts = {
        "Status": model.status,
        "Fault": model.fault,
        "Recorded": measured_when(model),
        "Change": model.change,
        "Sold as": model.sold_as and f"{sale_of(model)} ({model.sold_as.detail})",
        "Echo": model.echo and f"{model.echo.outcome} ({model.echo.detail})",
        "Named by the endpoint": model.served_as,
        "Reference": model.tokenizer and f"{model.tokenizer}{marked}, equal on all {clean} clean rows",
        "Group": model.group and f"{model.group} ({group_size} measured model{'s' * (group_size != 1)})",
        "Signature": model.signature or (clean and f"none: {clean} of {len(model.rows)} rows are clean"),
        "Overhead": model.overheads and f"{overheads_of(model)} tokens",
        "Provider": model.provider,
        "Declared family": model.declared_family,
        "Expected": expect and f"{expect.source}: {expect.outcome} ({expect.detail})",
        "Exception": model.exception,
        "Writing": writing and f"{writing.family or 'No attribution'} (essays: {writing.essays}). {writing.reason}",
        "Cost of the run": model.spent and f"${model.spent:.4f}",
    }
    facts |= {f"Probe {name}": f"{each.change or each.status}. {each.summary}" for name, each in model.probes.items()}
    return [(label, str(value)) for label, value in facts.items() if value]


class ModelPages:
    def __init__(self, report: Report) -> None:
        self._method = report.method
        self._tables = VectorTables(report)
        self._ids = {model.id for model in report.models}
        self._group_sizes = {group.name: len(group.models) for group in report.groups}
        self._links: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        for link in (link for group in report.groups for link in group.links):
            for one, other in (link.signatures, link.signatures[::-1]):
                self._links[one].append((other, link.rows))

    def content(self, model: ModelVerdict) -> dict[str, object]:
        measured, usual = model.status == "measured", [model.provider]
        rerouted = {row: names for row, names in model.row_providers.items() if names and names != usual}
        cassettes = [*model.cassettes, *(model.writing.cassettes if model.writing else ())]
        return {
            "model": model,
            "parent": model.inherits if model.inherits in self._ids else None,
            "facts": _facts(model, self._group_sizes.get(model.group or "", 0)),
            "vector": self._tables.of(model) if measured else None,
            "sum": self._subtraction(model, rerouted) if measured else None,
            "links": self._links.get(model.signature or "") if measured else None,
            "rerouted": rerouted,
            "cassettes": cassettes,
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
