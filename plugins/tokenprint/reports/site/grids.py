"""The tables of numbers. They hold thousands of cells, so they are joined here and not in a template."""

from collections.abc import Iterable, Sequence
from functools import cache

from markupsafe import Markup, escape

from tokenprint.method import Rows
from tokenprint.probes.counts.naming.vectors import agreement
from tokenprint.probes.counts.proof.measurement import moved_rows
from tokenprint.probes.counts.reporting.schema import Group
from tokenprint.reports.site.model_table import filtered_by
from tokenprint.reports.site.prose import prose
from tokenprint.verdicts.schema import ModelVerdict, Report

MOST_GROUPS_MAPPED = 24
_SHADES = 5


def _table(kind: str, headings: Iterable[str], rows: Iterable[str]) -> Markup:
    """From parts that are already escaped."""
    head = "".join(f'<th scope="col">{heading}' for heading in headings)
    return Markup(f'<table class="{kind}"><thead><tr>{head}<tbody><tr>{"<tr>".join(rows)}</table>')


@cache
def _cell(cost: int | None, own: int | None) -> str:
    if cost is None:
        return "<td>–"
    return f"<td>{cost}" if own in (None, cost) else f"<td><mark>{cost}</mark>"


def _compared_heading(name: str, rows: Rows, own: Rows) -> str:
    shared = sum(None not in pair for pair in zip(rows, own, strict=True))
    return f"{prose(name)}<small>{shared - len(moved_rows(rows, own))} of {shared} equal</small>"


class VectorTables:
    """Each model's vector beside its neighbours'. Models with equal rows and neighbours share one table."""

    def __init__(self, report: Report) -> None:
        self._references = {each.name: tuple(each.rows.values()) for each in report.references}
        self._vectors = self._references | {each.name: tuple(each.rows.values()) for each in report.groups}
        self._labels = [
            f'<th scope="row"><a href="../methodology.html#{id}">{id}</a>'
            for id in (escape(string.id) for string in report.method.strings)
        ]
        self._tables: dict[tuple[Rows, tuple[tuple[str, Rows], ...]], Markup] = {}

    def of(self, model: ModelVerdict) -> Markup:
        own, names = tuple(model.rows.values()), tuple(each.name for each in model.neighbours)
        # An unnamed group's vector may be this very model's, and a model is no witness for itself.
        if model.group and (model.group in self._references or self._vectors[model.group] != own):
            names = (model.group, *names)
        expected = {f"{name} (as sold)": tuple(rows.values()) for name, rows in model.expected_rows.items()}
        others = {name: self._vectors[name] for name in names if name not in model.expected_rows}
        compared = tuple((expected | others).items())
        if (own, compared) not in self._tables:
            self._tables[own, compared] = self._render(own, compared)
        return self._tables[own, compared]

    def _render(self, own: Rows, compared: Sequence[tuple[str, Rows]]) -> Markup:
        headings = [_compared_heading(name, rows, own) for name, rows in compared]
        columns = [map(_cell, rows, own) for rows in (own, *(rows for _, rows in compared))]
        rows = map("".join, zip(self._labels, *columns, strict=True))
        return _table("vector", ["Test string", "This model", *headings], rows)


def _agreement_cell(equal: int, shared: int, strings: int) -> str:
    out_of = f"<small>/{shared}</small>" if shared < strings else ""
    return f'<td class="shade-{_SHADES * equal // (shared or 1)}">{equal}{out_of}'


def heat_map(groups: Sequence[Group]) -> Markup:
    """For each two groups, the rows on which they are equal."""
    vectors = [tuple(group.rows.values()) for group in groups]
    equal, shared = (matrix.tolist() for matrix in agreement(vectors, vectors))
    rows = (
        f'<th scope="row"><b>{at + 1}</b> <a href="{filtered_by("group", group.name)}">{escape(group.name)}</a>'
        + f'<td class="size">{len(group.models)}'
        + "".join(_agreement_cell(*pair, len(group.rows)) for pair in zip(equal[at], shared[at], strict=True))
        for at, group in enumerate(groups)
    )
    return _table("heat", ["Group", "Models", *map(str, range(1, len(groups) + 1))], rows)
