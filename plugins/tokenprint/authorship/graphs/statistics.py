"""The statistics of the paper's appendices: a corpus's language, and the shape of its graphs."""

import re
from collections.abc import Sequence
from statistics import fmean, pstdev

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from tqdm import tqdm

from tokenprint.authorship import defaults
from tokenprint.authorship.corpus import Text
from tokenprint.authorship.graphs.builder import Edges, Graph
from tokenprint.errors import TokenprintError
from tokenprint.markdown import table

# The value in McCarthy and Jarvis's definition of MTLD.
_MTLD_THRESHOLD = 0.72
_CLAUSES = frozenset({"acl", "conj", "advcl", "ccomp", "csubj", "discourse", "parataxis"})


def words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+(?:['’][^\W\d_]+)*", text.lower())


def mtld(tokens: Sequence[str]) -> float:
    """Return McCarthy and Jarvis's lexical diversity (MTLD).

    It is the mean number of words that it takes for the share of distinct words to fall to 72%.
    """

    def one_way(sequence: Sequence[str]) -> float:
        factors, length, seen = 0.0, 0, set()
        for token in sequence:
            length += 1
            seen.add(token)
            if len(seen) / length <= _MTLD_THRESHOLD:
                factors, length, seen = factors + 1, 0, set()
        if length:
            factors += (1 - len(seen) / length) / (1 - _MTLD_THRESHOLD)
        return len(sequence) / (factors or 1)

    return (one_way(tokens) + one_way(tokens[::-1])) / 2


def clauses_per_sentence(texts: Sequence[Sequence[str]], parser: str) -> list[float]:
    """The syntactic complexity of each text, given as its units, by the spaCy pipeline called `parser`."""
    import spacy  # Takes seconds, and only this figure needs it.

    try:
        pipeline = spacy.load(parser, enable=["tok2vec", "parser"])
    except OSError as error:
        raise TokenprintError(
            f"Syntactic complexity needs spaCy's model {parser!r}. "
            f"Install it with `python -m spacy download {defaults.PARSER}`, or pass --no-syntax."
        ) from error
    return [
        sum(token.dep_ in _CLAUSES for sentence in pipeline.pipe(units) for token in sentence) / len(units)
        for units in tqdm(texts, desc="Parsing", unit="text", leave=False, disable=None)
    ]


def has_isolated_component(nodes: int, edges: Edges) -> bool:
    adjacency = coo_array((np.ones(edges.ends.shape[1]), tuple(edges.ends)), shape=(nodes, nodes))
    return bool(connected_components(adjacency, directed=False, return_labels=False) > 1)


def is_single_path(nodes: int, edges: Edges) -> bool:
    """Whether there is one source and one sink. With no cycles, every node then lies between the two."""
    return all(nodes - len(np.unique(side)) == 1 for side in edges.ends)


def describe(texts: Sequence[Text], graphs: Sequence[Graph], parser: str | None) -> str:
    """Two Markdown tables, with a row for each variant and author."""
    tokens = [words(" ".join(graph.units)) for graph in graphs]
    language: dict[str, Sequence[float]] = {"Words": list(map(len, tokens)), "MTLD": list(map(mtld, tokens))}
    if parser:
        language["Clauses per sentence"] = clauses_per_sentence([graph.units for graph in graphs], parser)
    groups: dict[tuple[str, str], list[int]] = {}
    for position, text in enumerate(texts):
        groups.setdefault((text.variant, text.model or text.family or "unknown"), []).append(position)
    language_rows = [
        [*group, len(members), *(_spread([values[at] for at in members]) for values in language.values())]
        for group, members in groups.items()
    ]
    graph_rows = [
        [*group, threshold, *_shape([graphs[at] for at in members], threshold)]
        for group, members in groups.items()
        for threshold in defaults.THRESHOLDS
    ]
    shape = ["Nodes", "Edges", "Edges per node", "Isolated components", "Single path"]
    return "\n\n".join(
        [
            table(["Variant", "Author", "Texts", *language], language_rows),
            table(["Variant", "Author", "Threshold", *shape], graph_rows),
        ]
    )


def _spread(values: Sequence[float]) -> str:
    digits = 0 if fmean(values) >= 10 else 2
    return f"{fmean(values):.{digits}f} ± {pstdev(values):.{digits}f}"


def _shape(graphs: Sequence[Graph], threshold: str) -> list[str]:
    each = [(len(graph.units), graph.edges(threshold)) for graph in graphs]
    return [
        f"{fmean(nodes for nodes, _ in each):.1f}",
        f"{fmean(len(edges.features) for _, edges in each):.1f}",
        f"{fmean(len(edges.features) / nodes for nodes, edges in each):.1f}",
        f"{fmean(has_isolated_component(*graph) for graph in each):.0%}",
        f"{fmean(is_single_path(*graph) for graph in each):.0%}",
    ]
