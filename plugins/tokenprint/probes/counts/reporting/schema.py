"""The counts' parts of the report."""

from tokenprint.findings import Part
from tokenprint.method import MethodName
from tokenprint.probes.counts.naming.matching import Expected
from tokenprint.probes.counts.naming.sales import SaleOutcome
from tokenprint.probes.counts.naming.second_opinion import Agreement

RowMap = dict[str, int | None]


class Neighbour(Part):
    name: str
    """A group, or a reference that no model of the suite is in."""
    equal: int
    shared: int


class Expectation(Part):
    source: str
    outcome: Expected
    detail: str


class SoldAs(Part):
    label: str
    """Its `expect`, else its `family`, else the family that its name gives."""
    outcome: SaleOutcome
    detail: str


class EchoVerdict(Part):
    tokenizer: str | None
    """The one vocabulary that the model writes with."""
    candidates: list[str]
    """That one, or all of those that the echo cannot tell apart."""
    outcome: Agreement
    """Against the counts."""
    detail: str


class Link(Part):
    """Two bare signatures that differ by one token on a few rows: one tokenizer behind two templates."""

    signatures: tuple[str, str]
    rows: list[str]


class Group(Part):
    name: str
    reference: bool
    models: list[str]
    signatures: list[str]
    rows: RowMap
    links: list[Link]


class ReferenceEntry(Part):
    name: str
    aliases: list[str]
    used_by: list[str]
    origin: str
    sha256: str
    rows: RowMap
    reconstructed: bool = False
    """Its figures come from a third party's reconstruction of a closed vocabulary."""


class StringEntry(Part):
    id: str
    category: str
    text: str
    message: str
    """What is sent."""
    rewritable: bool


class MethodEntry(Part):
    name: MethodName
    label: str
    hash: str
    baseline: str
    baseline_tokens: int
    strings: list[StringEntry]


class ResolvingPower(Part):
    measured: int
    fully_clean: int
    signatures: int
    groups: int
    pairs: int
    indistinguishable_pairs: int
    """Pairs of measured models in one group: a swap of one for the other would not change the group."""
