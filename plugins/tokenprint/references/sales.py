"""What a model is sold as, and which references that confirms or rules out."""

from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce

from tokenprint.references.library import Library
from tokenprint.references.names import Reading, read_name, rules
from tokenprint.references.reference import Reference

Fingerprints = frozenset[tuple[int, ...]]
_CLOSED_MAKERS = ("openai", "anthropic")
"""Nobody else can build on their models, so nothing in a seller's list excuses a model that bears such a name."""


@dataclass(frozen=True)
class Sale:
    """A reference that neither fits nor is ruled out leaves the sale undecided."""

    label: str
    maker: str
    known: tuple[Reference, ...]
    """That very release's vocabulary, where a file shows it. A model that matches no reference then contradicts."""
    fitting: Fingerprints = field(repr=False)
    excluded: Fingerprints = field(repr=False)

    def fits(self, reference: Reference) -> bool:
        return reference.rows in self.fitting

    def rules_out(self, reference: Reference) -> bool:
        """Whether a positive match with this reference contradicts the name."""
        return reference.rows in self.excluded


@lru_cache(maxsize=16384)
def sold_as(library: Library, *names: str | None) -> Sale | None:
    """Read a user's `family`, or a model's own name followed by its hub id and its catalogue label."""
    given = [name for name in names if name]
    labels = [name for name in given[1:] if name in rules().catalogue_labels]
    sales = [_sale_of_name(library, name) for name in given[:1] + [n for n in given[1:] if n not in labels]]
    labelled = next((_sale(library, reading) for label in labels if (reading := read_name(label))), None)
    if not any(sales):
        # Catalogues mislabel fine-tunes, so a label with no name behind it can confirm and cannot accuse.
        return labelled and replace(labelled, known=(), excluded=frozenset())
    if sales[0] and sales[0].maker in _CLOSED_MAKERS and sales[0].excluded:
        return sales[0]
    sale = reduce(_together, filter(None, sales))
    if None in sales[1:]:
        # The hub id names some other model, which may have extended the vocabulary.
        sale = replace(sale, known=())
    if labelled and labelled.maker != sale.maker and not labelled.fitting & sale.fitting:
        sale = replace(sale, known=(), excluded=sale.excluded - labelled.fitting)
    return sale


def _sale_of_name(library: Library, name: str) -> Sale | None:
    if reference := library.find(name):
        reading = read_name(name) if name.casefold() in rules().ambiguous_references else None
        if reading is None or reference in library.own:
            return _exactly(library, reference, name.casefold(), reference.maker)
        widened = reading._replace(fits=frozenset([reference.name]), allows=reading.allows | reading.fits)
        return _sale(library, widened)
    reading = read_name(name)
    if reference := library.for_repository(name):
        label, maker = (reading.label, reading.maker) if reading else (name, reference.maker)
        return _exactly(library, reference, label, maker)
    return reading and _sale(library, reading)


@lru_cache(maxsize=1024)
def _exactly(library: Library, reference: Reference, label: str, maker: str) -> Sale:
    fitting = frozenset([reference.rows, *reference.variants])
    known = (reference,) if reference.sha256 and not reference.reconstructed else ()
    excluded = frozenset(each.rows for each in library if not _are_twins(each, reference))
    return Sale(label, maker, known, fitting, excluded - fitting)


def _are_twins(one: Reference, other: Reference) -> bool:
    """Two conversions of one file can differ on a row, so a single row is no ground for an accusation."""
    return sum(a != b for a, b in zip(one.rows, other.rows, strict=True)) <= 1


@lru_cache(maxsize=4096)
def _sale(library: Library, reading: Reading) -> Sale:
    """A name never rules out a suite's own reference, which may be the very vocabulary that the library lacks."""
    fitting = [each for each in library.bundled if each.name in reading.fits]
    spared = reading.fits | reading.allows
    excluded = [each for each in library.bundled if each.name not in spared and _excludes(reading, each)]
    known = tuple(each for each in fitting if reading.certainty == "file" and not each.reconstructed)
    fingerprints = frozenset(rows for each in fitting for rows in (each.rows, *each.variants))
    return Sale(reading.label, reading.maker, known, fingerprints, frozenset(each.rows for each in excluded))


def _excludes(reading: Reading, reference: Reference) -> bool:
    if reading.certainty == "family":
        return not reference.tiktoken and reference.maker != reading.maker
    if reading.certainty == "borrower":
        return reference.reconstructed
    return reading.certainty != "none"


def _together(first: Sale, second: Sale) -> Sale:
    """Two names for one model. The second may settle what the first left open; otherwise both must agree."""
    if second.known and second.excluded >= first.excluded:
        return replace(second, label=first.label, maker=first.maker)
    known = first.known if first.known == second.known else ()
    return Sale(first.label, first.maker, known, first.fitting & second.fitting, first.excluded & second.excluded)
