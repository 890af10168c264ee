"""Naming the vocabulary behind a run's cuts, or saying why it cannot be named."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from tokenprint.probes import Naming
from tokenprint.probes.echo.choosing import likeliest
from tokenprint.probes.echo.cuts import PROBLEMS, Cut
from tokenprint.probes.echo.evidence import Evidence, Table

_SHARE_OF_A_WHOLE_COPY = 0.75  # A relay may count the whole copy with another vocabulary than the model's.


def _was_cut_afterwards(evidence: Evidence) -> bool:
    """A relay that cuts the text itself has often been billed for the whole of it, and passes that on."""
    tokens = evidence.table.tokens[likeliest(evidence)]
    whole = sum(tokens[list(cut.words)].sum() + cut.copy.opening_words for cut in evidence.cuts)
    billed, caps = sum(cut.billed for cut in evidence.cuts), sum(cut.cap for cut in evidence.cuts)
    return billed > caps and billed >= _SHARE_OF_A_WHOLE_COPY * int(whole)


def _why_undecided(evidence: Evidence, cuts: Sequence[Cut]) -> str:
    if evidence.cuts and not evidence.exact.any():
        return (
            "the replies end where no known vocabulary would end them, so the vocabulary is unknown, "
            "or hidden tokens vary, or a relay cuts the text itself"
        )
    if problems := Counter(cut.copy.problem for cut in cuts if cut.copy.problem):
        return PROBLEMS[problems.most_common(1)[0][0]]
    return "the replies were too few, or began too differently, to rule out chance"


def name_vocabulary(table: Table, cuts: Sequence[Cut]) -> Naming:
    evidence = Evidence.of(table, cuts)
    if not evidence.is_enough:
        return Naming(reason=_why_undecided(evidence, cuts))
    if _was_cut_afterwards(evidence):
        return Naming(reason="the endpoint bills for more than it sends, so it seems to cut the text itself")
    named = tuple(compress(table.references, evidence.possible))
    ruled_out = frozenset(each.boundaries for each in compress(table.references, ~evidence.possible))
    return Naming(named, ruled_out, f"{len(evidence.cuts)} replies each end where its tokens do")
