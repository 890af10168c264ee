"""Saves an evaluation's tables, figures and confusion matrices."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple
from pathlib import Path

from tokenprint.authorship import defaults
from tokenprint.authorship.drawings import confusions_svg
from tokenprint.authorship.evaluation.experiments import BEST, CHOSEN, EDGE_CONTROLS, Row
from tokenprint.authorship.evaluation.results import ColumnResults, Results
from tokenprint.files import write_atomically
from tokenprint.markdown import escaped, table


def write_report(folder: Path, corpora: Sequence[Results]) -> str:
    """Writes tables.md, results.json and confusions.svg, and returns the tables."""
    tables = "\n\n".join(block for results in corpora for block in _blocks(results)) + "\n"
    matrices = [
        (f"{results.corpus}: {_heading(column)}", column.confusions)
        for results in corpora
        for column in results.columns
    ]
    write_atomically(folder / "tables.md", tables.encode())
    write_atomically(folder / "results.json", json.dumps(list(map(asdict, corpora))).encode())
    write_atomically(folder / "confusions.svg", confusions_svg(matrices).encode())
    return tables


def _blocks(results: Results) -> Iterator[str]:
    yield f"# {escaped(results.corpus)}"
    yield escaped(
        f"Macro-F1 on the test topics, averaged over {results.seeds} seed(s), with 95% intervals. "
        f"Nodes: {results.encoder}. Relations: {results.scorer}. Hardware: {', '.join(results.hardware)}."
    )
    same = [each for each in results.columns if each.column.trained_on == each.column.tested_on]
    cross = [each for each in results.columns if each not in same]
    for title, columns in (("Same version", same), ("Across versions", cross)):
        if columns:
            yield f"## {title}"
            yield _scores(columns)
            yield f"### {title}: what the edges add"
            yield "The chosen network's score less the control's. Edges help where an interval is above 0."
            yield _edge_gains(columns)
    yield "## Settings chosen on the dev topics"
    yield table(
        ["Trained on", "Model", "Layers", "Threshold", "Edges"],
        (
            [version, defaults.ARCHITECTURES[design.architecture], design.layers, design.threshold, design.encoding]
            for version, designs in results.chosen.items()
            for design in designs
        ),
    )


def _scores(columns: list[ColumnResults]) -> str:
    scores = [dict(column.scores) for column in columns]
    models = list(dict.fromkeys(row.model for row in scores[0]))
    edges = ["", *defaults.EDGE_ENCODINGS, CHOSEN, *EDGE_CONTROLS]

    def place(row: Row) -> tuple[int, int]:
        return models.index(row.model), edges.index(row.edges)

    shown = sorted((row for row in scores[0] if row.threshold in ("", "none", BEST)), key=place)
    return table(
        ["Model", "Edges", "Threshold", *map(_heading, columns)],
        ([*astuple(row), *(own[row] for own in scores)] for row in shown),
    )


def _edge_gains(columns: list[ColumnResults]) -> str:
    gains = [dict(column.edge_gains) for column in columns]
    return table(
        ["Model", "Control", *map(_heading, columns)],
        ([row.model, row.edges, *(own[row] for own in gains)] for row in gains[0]),
    )


def _heading(results: ColumnResults) -> str:
    column = results.column
    versions = " to ".join(dict.fromkeys([column.trained_on, column.tested_on]))
    return f"{versions}, {column.variant} (n={results.texts})"
