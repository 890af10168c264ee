"""SVG drawings of one text's graph and of confusion matrices."""

import textwrap
from collections.abc import Sequence

import jinja2
import numpy as np

from tokenprint.authorship.graphs.builder import Graph
from tokenprint.authorship.graphs.relations import RELATIONS
from tokenprint.authorship.metrics import Confusion
from tokenprint.redaction import printable

# Okabe and Ito's palette, which stays distinct under colour blindness.
_COLOURS = dict(zip(RELATIONS, ("#0072b2", "#d55e00", "#009e73"), strict=False))
# A longer caption would run past the right edge of the drawing.
_CAPTION_CHARACTERS = 110

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tokenprint.authorship"),
    autoescape=True,
    finalize=lambda value: printable(value) if isinstance(value, str) else value,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def graph_svg(title: str, graph: Graph, threshold: str) -> str:
    """The units from top to bottom, with an arc for each edge in the colour of its likeliest relation."""
    edges = graph.edges(threshold)
    arcs = [
        {"source": source, "target": target, "relation": RELATIONS[row.argmax()], "probability": float(row.max())}
        for (source, target), row in zip(edges.ends.T.tolist(), edges.features[:, :-1], strict=True)
    ]
    return _TEMPLATES.get_template("graph.svg").render(
        title=title,
        threshold=threshold,
        units=[(unit, textwrap.shorten(unit, _CAPTION_CHARACTERS, placeholder="…")) for unit in graph.units],
        arcs=arcs,
        longest_arc=int(np.diff(edges.ends, axis=0).max(initial=1)),
        colours=_COLOURS,
    )


def confusions_svg(rows: Sequence[tuple[str, Sequence[tuple[str, Confusion]]]]) -> str:
    """Draw each of `rows` as a title above a row of named confusion matrices."""
    matrices = [matrix for _, own in rows for _, matrix in own]
    return _TEMPLATES.get_template("confusions.svg").render(
        rows=rows,
        most_labels=max(len(matrix.labels) for matrix in matrices),
        longest_label=max(len(label) for matrix in matrices for label in matrix.labels),
        across=max(len(own) for _, own in rows),
    )
