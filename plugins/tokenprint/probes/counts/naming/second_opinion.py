"""Weighing the counts against the vocabulary that the model was seen to write with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tokenprint.findings import when
from tokenprint.probes import Naming
from tokenprint.probes.counts.naming.matching import could_be_a_gateways, marked_name, match
from tokenprint.probes.counts.naming.sales import Judgement
from tokenprint.probes.counts.proof.measurement import Measurement
from tokenprint.references import Library, Reference, Sale

Agreement = Literal["agrees", "disagrees", "undecided"]
_OPENAI_OR_A_CUT = "either an OpenAI model answers or a gateway cuts the replies itself"


@dataclass(frozen=True)
class SecondOpinion:
    library: Library
    naming: Naming
    counts: Measurement
    fault: str | None
    """What is wrong with the counts, where they are unsound."""

    @cached_property
    def _counted_as(self) -> tuple[Reference, ...]:
        return () if self.fault else match(self.library, self.counts.rows).references

    @cached_property
    def _differs(self) -> bool:
        return bool(self._counted_as) and all(self.naming.rules_out(each) for each in self._counted_as)

    @cached_property
    def may_be_a_gateways_cut(self) -> bool:
        """A gateway that enforces the cap itself would use OpenAI's tokenizer, whatever the model counts with."""
        by_openai = all(each.tiktoken for each in self.naming.references)
        return self._differs and by_openai and not could_be_a_gateways(self.library, self.counts)

    @cached_property
    def agreement(self) -> Agreement:
        if self.naming.is_current and any(map(self.naming.allows, self._counted_as)):
            return "agrees"
        return "disagrees" if self._differs and not self.may_be_a_gateways_cut else "undecided"

    @cached_property
    def references(self) -> tuple[Reference, ...]:
        """What the model writes with. Sound counts of an unknown vocabulary show that a match is only a relative."""
        if self.agreement == "agrees":
            return tuple(filter(self.naming.allows, self._counted_as))
        return self.naming.references if self.fault or self.agreement == "disagrees" else ()

    @property
    def label(self) -> str:
        return " or ".join(each.name for each in self.references)

    @cached_property
    def overrules(self) -> bool:
        """Whether the echo, and not the counts, says what the model is."""
        if self.agreement == "agrees":
            return could_be_a_gateways(self.library, self.counts)
        return bool(self.references)

    @property
    def stands_in(self) -> bool:
        """Whether it makes up for counts that are withheld or estimated. Any other fault is a finding in itself."""
        return bool(self.references) and self.naming.is_current and self.fault in ("no-counts", "estimated")

    @property
    def description(self) -> str:
        naming = self.naming
        if not (naming.references and (naming.is_current or self.references or self.may_be_a_gateways_cut)):
            return f"the echo is undecided: {naming.reason}"
        if not naming.is_current:
            return f"{self._finding} (by an earlier echo; the latest is undecided: {naming.reason})"
        return f"{self._finding} (by the echo of {when(naming.asked_at)})" if naming.asked_at else self._finding

    @property
    def _finding(self) -> str:
        counted, written = " or ".join(map(marked_name, self._counted_as)), self.naming.label
        if self.may_be_a_gateways_cut:
            return f"it counts as {counted}, but its replies end where {written} would end them, so {_OPENAI_OR_A_CUT}"
        if not self.references:
            return f"its replies end where those of {written} would, which does not settle what it is"
        if self.agreement == "agrees":
            return f"it both counts and writes as {self.label}"
        return f"it counts as {counted}, writes as {written}" if counted else f"it writes as {written}"

    @property
    def _alternative(self) -> str:
        return f"; {_OPENAI_OR_A_CUT}" if all(each.tiktoken for each in self.references) else ""

    def judge_sale(self, sale: Sale) -> Judgement:
        if all(map(sale.rules_out, self.references)):
            return Judgement("contradicts", f"{self.description}, which {sale.label} does not use{self._alternative}")
        fitting = [each for each in self.references if sale.fits(each)]
        if self._may_confirm and fitting and all(each.boundaries == fitting[0].boundaries for each in self.references):
            return Judgement("fits", f"{self.description}, as {sale.label} does")
        return Judgement("undecided", f"{self.description}, which does not settle whether it is {sale.label}")

    def judge_expectation(self, expected: Reference) -> Judgement:
        if self.naming.rules_out(expected):
            return Judgement("contradicts", f"{self.description}{self._alternative}")
        fits = self._may_confirm and all(each.boundaries == expected.boundaries for each in self.references)
        return Judgement("fits" if fits else "undecided", self.description)

    @property
    def is_one_backend(self) -> bool:
        return self.fault not in ("two-backends", "unstable")

    @property
    def _may_confirm(self) -> bool:
        """A second backend can miss a few requests, and an old result says nothing of today."""
        return self.naming.is_current and self.is_one_backend
