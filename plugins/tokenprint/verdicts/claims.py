"""What may be said of each model, and how firmly. Never that it is one exact model."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from tokenprint.comparison.labels import plain_label
from tokenprint.references import Reference
from tokenprint.suite.roster import Target, contract_text
from tokenprint.verdicts.observations import Observation
from tokenprint.verdicts.schema import Claim, Confidence, ModelVerdict


class _Witnesses:
    """Models by something that they share."""

    def __init__(self, observations: Iterable[Observation], shared: Callable[[Observation], Hashable]) -> None:
        self._targets: dict[Hashable, list[Target]] = defaultdict(list)
        for observation in sorted(observations, key=lambda each: each.target.id):
            self._targets[shared(observation)].append(observation.target)

    def besides(self, observation: Observation, shared: Hashable, *, namesakes: bool = True) -> str | None:
        """Another model. A namesake, the same model on another host, repeats its label and its contract."""
        own = observation.target
        others = (each for each in self._targets[shared] if each is not own and (namesakes or each.model != own.model))
        return next((each.id for each in others), None)


@dataclass(frozen=True)
class _Support:
    claim: Claim
    basis: str
    exact: bool = False
    family: str | None = None


def _contract(observation: Observation) -> tuple[str, str | None]:
    shape = observation.run.metadata.reply_shape if observation.run else []
    return observation.target.endpoint, contract_text(observation.target, shape)


def _label(observation: Observation) -> str:
    return plain_label(observation.verdict.declared_family or "")


class Attributor:
    def __init__(self, observations: Sequence[Observation], references: Sequence[Reference]) -> None:
        self._references = {reference.name: reference for reference in references}
        settled = [each for each in observations if each.settled]
        self._members = _Witnesses(settled, lambda each: each.verdict.group)
        self._twins = _Witnesses(settled, lambda each: each.verdict.signature)

        credible = [each for each in settled if not (each.verdict.contradictions or each.verdict.exception)]
        declared = [each for each in credible if each.verdict.declared_family]
        self._declared = _Witnesses(declared, lambda each: (each.verdict.group, _label(each)))
        self._declared_twins = _Witnesses(declared, lambda each: (each.verdict.signature, _label(each)))
        self._labels: dict[str | None, dict[str, str]] = defaultdict(dict)
        for each in sorted(declared, key=lambda each: each.verdict.declared_family or ""):
            self._labels[each.verdict.group].setdefault(_label(each), each.verdict.declared_family or "")
        self._published = {
            each.verdict.group: each.expected
            for each in sorted(settled, key=lambda each: each.target.id, reverse=True)
            if each.expected and each.verdict.expect and each.verdict.expect.outcome == "matches"
        }

        self._contract_of = {each.target.id: _contract(each) for each in settled}
        self._same_contract = _Witnesses(settled, lambda each: self._contract_of[each.target.id])
        self._groups_with: dict[tuple[str, str | None], set[str | None]] = defaultdict(set)
        self._contracts_on: dict[str, set[str | None]] = defaultdict(set)
        for each in settled:
            endpoint, contract = self._contract_of[each.target.id]
            self._groups_with[endpoint, contract].add(each.verdict.group)
            self._contracts_on[endpoint].add(contract)

    def attribute(self, observation: Observation) -> None:
        """Give a settled model its claim, its confidence and the reason."""
        verdict, support = observation.verdict, self._support(observation)
        against = [*verdict.contradictions, *_writing_against(verdict, support.family, self._references)]
        second = self._contract_witness(observation)
        confidence: Confidence
        if support.claim == "observed":
            confidence, why = "low", "Nothing corroborates it."
        elif against:
            confidence, why = "moderate" if support.exact else "low", f"Against it: {' '.join(against)}"
        elif not support.exact:
            confidence, why = ("moderate", "The match is not exact: some rows are corrupt, rewritten or shifted.")
        elif not observation.evidence.latest_full:
            confidence, why = ("moderate", "Only three packs were read; the rows shown are those that they confirm.")
        elif second:
            confidence = "very-high"
            why = (
                f"Its serving contract equals that of {second} and of no other group there, and nothing is against it. "
                "Both signals pass through one platform."
            )
        else:
            confidence, why = "high", "The match is exact, with no second kind of signal."
        verdict.claim, verdict.family, verdict.confidence = support.claim, support.family, confidence
        verdict.reason = f"{support.basis} {why}"

    def _support(self, observation: Observation) -> _Support:
        group, signature = observation.verdict.group, observation.verdict.signature
        if group is None:
            return _Support("observed", "Its clean rows fit more than one group.")
        if group in self._references:
            exact = signature is not None and observation.verdict.tokenizer == group
            return _Support("family", f"Consistent with the published vocabulary {group}.", exact, group)
        if published := self._published.get(group):
            basis = f"Consistent with the vocabulary in {published.name}, run offline."
            return _Support("family", basis, observation.rows == published.rows, published.name)
        unlabelled = not observation.verdict.declared_family
        witnesses = {
            label: witness
            for label in self._labels[group]
            if (witness := self._declared.besides(observation, (group, label), namesakes=unlabelled))
        }
        if len(witnesses) == 1:
            [(label, witness)] = witnesses.items()
            twin = (
                self._declared_twins.besides(observation, (signature, label), namesakes=unlabelled)
                if signature
                else None
            )
            family = self._labels[group][label]
            basis = f"Consistent with {family}, the declared family of {twin or witness} in its group."
            return _Support("family", basis, twin is not None, family)
        if member := self._members.besides(observation, group):
            twin = self._twins.besides(observation, signature) if signature else None
            return _Support("lineage", f"It likely shares tokenizer lineage with {twin or member}.", twin is not None)
        return _Support("observed", f"{observation.verdict.observed} No other model is in its group.")

    def _contract_witness(self, observation: Observation) -> str | None:
        """A model of its group with the same contract, where that contract sets the group apart."""
        endpoint, contract = shared = self._contract_of[observation.target.id]
        distinctive = contract and len(self._contracts_on[endpoint]) > 1 and len(self._groups_with[shared]) == 1
        return self._same_contract.besides(observation, shared, namesakes=False) if distinctive else None


def _writing_against(verdict: ModelVerdict, family: str | None, references: Mapping[str, Reference]) -> list[str]:
    """Writing can only lower confidence. Corpora name families more loosely than vocabularies do."""
    if not (verdict.writing and verdict.writing.family):
        return []
    written = plain_label(verdict.writing.family)
    users = references[family].used_by if family and family in references else ()
    names = [plain_label(name) for name in (verdict.declared_family, family, *users) if name]
    if not names or any(written in name or name in written for name in names):
        return []
    return [f"Its writing is attributed to {verdict.writing.family}."]
