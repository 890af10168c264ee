"""What may be said of each model, and how firmly. It is never that the model is one exact release."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from tokenprint.probes import Signal
from tokenprint.probes.counts.naming.second_opinion import SecondOpinion
from tokenprint.probes.counts.reporting.observations import Observation
from tokenprint.probes.counts.reporting.survey import Survey
from tokenprint.references import Library
from tokenprint.roster.targets import Target, plain_label
from tokenprint.verdicts.schema import Claim, Confidence

Contract = tuple[str, str | None]
"""An endpoint, and what is known of how it serves a model: listed parameters and limits, and the reply's fields."""


class _Witnesses:
    """Models, indexed by something that they share."""

    def __init__(self, observations: Iterable[Observation], shared: Callable[[Observation], Hashable]) -> None:
        self._targets: dict[Hashable, list[Target]] = defaultdict(list)
        for observation in sorted(observations, key=lambda each: each.target.id):
            self._targets[shared(observation)].append(observation.target)

    def besides(self, observation: Observation, shared: Hashable, *, namesakes: bool = True) -> str | None:
        """Another model that shares this. A namesake, the same model on another host, may be left out."""
        own = observation.target
        others = (each for each in self._targets[shared] if each is not own and (namesakes or each.model != own.model))
        return next((each.id for each in others), None)


@dataclass(frozen=True)
class _Support:
    claim: Claim
    basis: str
    exact: bool = False
    family: str | None = None


def _contract(observation: Observation) -> Contract:
    terms, shape = observation.target.contract, observation.run.metadata.reply_shape if observation.run else []
    return observation.target.endpoint, json.dumps([terms, shape], sort_keys=True) if terms or shape else None


def _label(observation: Observation) -> str:
    return plain_label(observation.target.declared_family or "")


def _by_the_echo(observation: Observation, opinion: SecondOpinion) -> dict[str, Any]:
    """Counts that were tampered with remain the model's reason, since they are a finding in themselves."""
    if not (observation.measured or opinion.stands_in) or not opinion.naming.is_current:
        return {}
    lead = "It is not what it is sold as. " if observation.claimed.is_contradicted else ""
    counts = "are another vocabulary's" if observation.measured else "are missing or estimated"
    reason = (
        f"{lead}It writes with the vocabulary {opinion.label}: {opinion.naming.reason}. "
        f"The token counts that the endpoint reports {counts}, so this rests on the echo test alone."
    )
    return {"claim": "family", "family": opinion.label, "confidence": "moderate", "reason": reason}


class Claims:
    def __init__(self, library: Library, survey: Survey) -> None:
        self._library, self._survey = library, survey
        settled = [
            each for each in survey.observations if each.settled and not (each.is_gateways_count or each.writes_as)
        ]
        self._members = _Witnesses(settled, self._group)
        self._twins = _Witnesses(settled, lambda each: each.signature)

        credible = [each for each in settled if not (self._contradictions(each) or each.claimed.exception)]
        declared = [each for each in credible if each.target.declared_family]
        self._declared = _Witnesses(declared, lambda each: (self._group(each), _label(each)))
        self._declared_twins = _Witnesses(declared, lambda each: (each.signature, _label(each)))
        self._labels: dict[str | None, dict[str, str]] = defaultdict(dict)
        for each in sorted(declared, key=lambda each: each.target.declared_family or ""):
            self._labels[self._group(each)].setdefault(_label(each), each.target.declared_family or "")
        self._published = {
            self._group(each): each.expected
            for each in sorted(settled, key=lambda each: each.target.id, reverse=True)
            if each.claimed.expect and each.claimed.expect.outcome == "matches"
        }

        self._contract_of = {each: _contract(each) for each in settled}
        self._same_contract = _Witnesses(settled, self._contract_of.__getitem__)
        self._groups_with: dict[Contract, set[str | None]] = defaultdict(set)
        self._contracts_on: dict[str, set[str | None]] = defaultdict(set)
        for each, (endpoint, contract) in self._contract_of.items():
            self._groups_with[endpoint, contract].add(self._group(each))
            self._contracts_on[endpoint].add(contract)

    def _group(self, observation: Observation) -> str | None:
        return self._survey.grouping.group_of.get(observation.rows)

    def _contradictions(self, observation: Observation) -> list[str]:
        return list(self._survey.signals[observation.target.id].fields["contradictions"])

    def of(self, observation: Observation, signals: Iterable[Signal]) -> dict[str, Any]:
        """The verdict's claim, family, confidence and reason. A model that was not measured gets none."""
        if observation.writes_as and (opinion := observation.claimed.by_echo):
            return _by_the_echo(observation, opinion)
        if not observation.measured:
            return {}
        if not observation.settled:
            waiting = "That is a change, so no family is named until a later run confirms it."
            return {"reason": f"It {observation.match.describe()}. {waiting}"}
        support = self._support(observation)
        attributed = [signal.family for signal in signals if signal.family]
        against = self._contradictions(observation)
        against += [
            f"Its writing is attributed to {each}." for each in attributed if self._is_other(each, observation, support)
        ]
        confidence, why = self._confidence(observation, support, against)
        # Confidence is in the vocabulary, so it must not be read as confidence in the seller.
        lead = "It is not what it is sold as. " if observation.claimed.is_contradicted else ""
        reason = f"{lead}{support.basis} {why}"
        return {"claim": support.claim, "family": support.family, "confidence": confidence, "reason": reason}

    def _confidence(self, observation: Observation, support: _Support, against: list[str]) -> tuple[Confidence, str]:
        if support.claim == "observed":
            return "low", "No other evidence points to a family."
        if against:
            lowered = " That lowers the confidence." * (not observation.claimed.is_contradicted)
            return "moderate" if support.exact else "low", " ".join(against) + lowered
        if not support.exact:
            return (
                "moderate",
                "The match is not exact: some test strings could not be counted, or cost slightly more or less.",
            )
        if any(reference.reconstructed for reference in observation.match.references):
            return (
                "moderate",
                "The maker has not published this vocabulary, so the reference cannot be checked against it.",
            )
        if not observation.track.latest_full:
            return "moderate", "The test strings were counted in three batches, and never one by one."
        if (opinion := observation.claimed.opinion) and opinion.agreement == "agrees" and not opinion.naming.asked_at:
            return "very-high", "The match is exact, and the model's own replies show the same vocabulary."
        if witness := self._contract_witness(observation):
            return "very-high", (
                f"The match is exact. The endpoint also lists the same settings and limits for it as for {witness}, "
                "and for no model with another vocabulary. Both facts come from the same platform."
            )
        if observation.agreement == "agrees":
            return "high", "The match is exact. The echo test agreed earlier, but was not run with the latest counts."
        return "high", "The match is exact, but the reported counts are the only evidence."

    def _support(self, observation: Observation) -> _Support:
        group, signature = self._group(observation), observation.signature
        if observation.is_gateways_count:
            return _Support("observed", f"It {observation.match.describe()}, but a gateway may have made those counts.")
        if group is None:
            return _Support("observed", "The test strings that could be counted fit more than one vocabulary.")
        if reference := self._library.find(group):
            kind = (
                "reconstructed"
                if reference.reconstructed
                else "suite's own"
                if reference in self._library.own
                else "published"
            )
            exact = signature is not None and observation.match.tokenizer == group
            return _Support("family", f"Consistent with the {kind} vocabulary {group}.", exact, group)
        if published := self._published.get(group):
            basis = f"Consistent with the tokenizer published in {published.name}."
            return _Support("family", basis, observation.rows == published.rows, published.name)
        if by_label := self._support_from_labels(observation, group):
            return by_label
        if member := self._members.besides(observation, group):
            twin = self._twins.besides(observation, signature) if signature else None
            return _Support(
                "lineage", f"It counts as {twin or member} does, so they are likely related.", twin is not None
            )
        return _Support("observed", f"It {observation.match.describe()}. No other model here counts as it does.")

    def _support_from_labels(self, observation: Observation, group: str) -> _Support | None:
        """The one family that the other models of its group declare. A model's own label is no evidence for it."""
        unlabelled, signature = not observation.target.declared_family, observation.signature
        witnesses = {
            label: witness
            for label in self._labels[group]
            if (witness := self._declared.besides(observation, (group, label), namesakes=unlabelled))
        }
        if len(witnesses) != 1:
            return None
        [(label, witness)] = witnesses.items()
        twin = (
            self._declared_twins.besides(observation, (signature, label), namesakes=unlabelled) if signature else None
        )
        family = self._labels[group][label]
        basis = f"Consistent with {family}: it counts as {twin or witness} does, which is said to be of that family."
        return _Support("family", basis, twin is not None, family)

    def _contract_witness(self, observation: Observation) -> str | None:
        """A model of its group with the same contract, where that contract sets the group apart."""
        endpoint, contract = shared = self._contract_of[observation]
        distinctive = contract and len(self._contracts_on[endpoint]) > 1 and len(self._groups_with[shared]) == 1
        return self._same_contract.besides(observation, shared, namesakes=False) if distinctive else None

    def _is_other(self, attributed: str, observation: Observation, support: _Support) -> bool:
        """Corpora name families more loosely than vocabularies do, so names agree when one holds the other."""
        reference = self._library.find(support.family or "")
        known = (observation.target.declared_family, support.family, *(reference.used_by if reference else ()))
        names, written = [plain_label(name) for name in known if name], plain_label(attributed)
        return bool(names) and not any(written in name or name in written for name in names)
