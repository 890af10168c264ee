"""Whether a model's counts fit what it is sold as. A false accusation is worse than no verdict."""

from typing import Literal, NamedTuple

from tokenprint.probes.counts.naming.matching import (
    check_expectation,
    could_be_a_gateways,
    marked_name,
    match,
    moved_from,
)
from tokenprint.probes.counts.proof.measurement import Measurement
from tokenprint.references import Library, Reference, Sale, sold_as
from tokenprint.roster import Target

SaleOutcome = Literal["fits", "contradicts", "undecided"]

GATEWAY_COUNTS = (
    "those are the counts that a gateway makes up with OpenAI's tokenizer, so they say nothing of the model"
)
_ROWS_THAT_A_CONVERSION_CAN_MOVE = 10
"""A server's own copy of a vocabulary can split a few strings differently. That is no ground for an accusation."""


class Judgement(NamedTuple):
    outcome: SaleOutcome
    detail: str


def sale_of(library: Library, target: Target) -> Sale | None:
    """What the user's `family` says or, where that names no known family, the model's own name, hub id and label."""
    by_family = sold_as(library, target.family) if target.family else None
    return by_family or sold_as(library, target.model, target.hub_id, target.label)


def judge_sale(library: Library, sale: Sale, measurement: Measurement) -> Judgement:
    found = match(library, measurement.rows)
    judgement = (
        _by_references(library, sale, found.references) if found.references else _by_rows(library, sale, measurement)
    )
    if judgement.outcome == "undecided" and found.references and set(found.references) <= set(library.own):
        # Giving a vocabulary a name must not clear a model that its rows alone would contradict.
        by_rows = _by_rows(library, sale, measurement)
        judgement = by_rows if by_rows.outcome == "contradicts" else judgement
    its_own_maker = sale.maker == "openai" and judgement.outcome == "fits"
    if could_be_a_gateways(library, measurement) and not its_own_maker:
        return Judgement("undecided", f"it counts as {marked_name(found.nearest)}, but {GATEWAY_COUNTS}")
    return judgement


def _by_references(library: Library, sale: Sale, references: tuple[Reference, ...]) -> Judgement:
    counts_as = f"it counts as {' or '.join(map(marked_name, references))}"
    if all(map(sale.fits, references)):
        return Judgement("fits", f"{counts_as}, as {sale.label} does")
    if all(map(sale.rules_out, references)):
        own = [marked_name(each) for each in library if sale.fits(each)]
        uses = f"uses {' or '.join(own)}" if 0 < len(own) <= 3 else "does not use that vocabulary"
        return Judgement("contradicts", f"{counts_as}, and {sale.label} {uses}")
    return Judgement("undecided", f"{counts_as}, which {sale.label} is not known to use but may")


def _by_rows(library: Library, sale: Sale, measurement: Measurement) -> Judgement:
    """No reference matches exactly, so only a release whose own vocabulary is known can be judged."""
    rows = measurement.rows
    fitting = [each for each in library if sale.fits(each)]
    outcomes = {each: check_expectation(library, rows, each)[0] for each in fitting}
    if close := next((each for each in fitting if outcomes[each] == "matches"), None):
        return Judgement("fits", f"it counts as {marked_name(close)}, as {sale.label} does")
    far = [
        each
        for each in sale.known
        if outcomes.get(each) == "contradicted" and len(moved_from(rows, each)) > _ROWS_THAT_A_CONVERSION_CAN_MOVE
    ]
    if far and len(far) == len(sale.known):
        return Judgement(
            "contradicts", f"it does not count as {' or '.join(each.name for each in far)}, which {sale.label} uses"
        )
    return Judgement("undecided", f"it {match(library, rows).describe()}")


def contradicts_label(library: Library, target: Target, measurement: Measurement) -> bool:
    """Whether the catalogue's label, taken alone, is at odds with the counts. Labels are often simply wrong."""
    sale = sold_as(library, target.label) if target.label and not target.family else None
    return sale is not None and judge_sale(library, sale, measurement).outcome == "contradicts"
