"""The counts of all of a suite's models, seen together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from tokenprint import clock
from tokenprint.config.schema import Controls
from tokenprint.method import Rows
from tokenprint.probes import Assessment, Signal
from tokenprint.probes.counts.naming.diagnosis import diagnose
from tokenprint.probes.counts.naming.expectations import Expectations
from tokenprint.probes.counts.naming.grouping import Grouping
from tokenprint.probes.counts.reporting import controls, groups, wording
from tokenprint.probes.counts.reporting.notes import GATEWAY_CAVEAT, notes_on
from tokenprint.probes.counts.reporting.observations import Observation
from tokenprint.probes.counts.reporting.schema import EchoVerdict
from tokenprint.references import Library
from tokenprint.store.vocabularies import expectation_file


@dataclass(frozen=True)
class Survey(Assessment):
    """An assessment, with what the claims and the rest of the report are built from."""

    observations: Sequence[Observation] = ()
    grouping: Grouping = field(default_factory=Grouping)


def _of_the_echo(observation: Observation) -> dict[str, Any]:
    if not (opinion := observation.claimed.opinion):
        return {}
    names = [each.name for each in opinion.references]
    tokenizer = names[0] if len(names) == 1 else None
    echo = EchoVerdict(tokenizer=tokenizer, candidates=names, outcome=opinion.agreement, detail=opinion.description)
    if not observation.writes_as:
        return {"echo": echo}
    return {"echo": echo, "group": observation.writes_as.name, "observed": f"By the echo, {opinion.description}."}


class _Surveyor:
    def __init__(self, library: Library, expectations: Expectations, measured: Sequence[Observation]) -> None:
        self.library, self._expectations = library, expectations
        self.grouping = groups.group_models(library, measured)
        self._neighbours = groups.neighbours_of(library, self.grouping)
        self._models_with: dict[Rows, list[Observation]] = defaultdict(list)
        for each in measured:
            self._models_with[each.rows].append(each)

    def twins_of(self, observation: Observation) -> list[str]:
        """The other models with the very same rows. Those that nothing is wrong with come first."""
        others = [each for each in self._models_with[observation.rows] if each is not observation]
        return [each.target.id for each in sorted(others, key=lambda e: bool(e.change or e.claimed.is_contradicted))]

    def signal(self, observation: Observation, *, reproduced: bool, discerning: bool) -> Signal:
        claimed, run = observation.claimed, observation.run
        fields: dict[str, Any] = {"expect": claimed.expect, "sold_as": claimed.sold_as, "exception": claimed.exception}
        findings, about_change = list(notes_on(observation)), []
        if run and run.answered:
            fields |= {"provider": run.result.provider, "row_providers": run.result.row_providers}
            fields["served_as"] = wording.names_in(run.metadata.served_as, observation.target.id) or None
        if run and run.status == "unmeasurable":
            fault, reason = diagnose(self.library, run.result)
            if (opinion := claimed.opinion) and not (opinion.references and opinion.naming.is_current):
                reason = f"{reason}; {opinion.description}"
            fields |= {"fault": fault, "reason": reason, "counts": run.result.counts}
            findings += wording.findings_on_claims(claimed, [])
        elif observation.measured:
            fields |= self._measured(observation) | {"provisional": not reproduced}
            twins = self.twins_of(observation) if claimed.is_contradicted or observation.change else []
            findings += wording.findings_on_claims(claimed, twins)
            change = observation.change
            if twins and change and change.run is run and change.comparison.cause in ("tokenizer", "provider"):
                about_change = [wording.counts_exactly_as(twins)]
            findings += [] if discerning or claimed.by_echo or observation.agreement == "agrees" else [GATEWAY_CAVEAT]
        fields |= _of_the_echo(observation)
        return Signal(findings=findings, fields=fields, about_change=about_change)

    def _measured(self, observation: Observation) -> dict[str, Any]:
        found, overheads = observation.match, observation.measurement.overheads
        return {
            "rows": dict(zip(self.library.method.ids, found.rows, strict=True)),
            "tokenizer": found.tokenizer,
            "reconstructed": any(reference.reconstructed for reference in found.references),
            "rewriting": found.rewriting,
            "overhead": overheads[0],
            "overheads": list(overheads),
            "signature": observation.signature,
            "group": self.grouping.group_of.get(found.rows),
            "neighbours": self._neighbours[found.rows],
            "contradictions": self._contradictions(observation),
            **dict.fromkeys(("reason", "observed"), f"It {found.describe()}."),
        }

    def _contradictions(self, observation: Observation) -> list[str]:
        target, claimed, found = observation.target, observation.claimed, []
        if claimed.is_contradicted and claimed.expect and not claimed.by_echo:
            found.append(f"It {claimed.expect.detail} from its `expect`, {claimed.expect.source}.")
        elif claimed.is_contradicted and claimed.sold_as:
            found.append(f"It contradicts what it is sold as: {claimed.sold_as.detail}.")
        if observation.label_is_contradicted and target.label:
            source = target.expect or target.hub_id
            published = self._expectations.get(source) if source else None
            found.append(wording.on_label(self.library, observation.rows, target.label, published))
        return found


def survey(
    library: Library, expectations: Expectations, observations: Sequence[Observation], settings: Controls
) -> Survey:
    measured, now = [each for each in observations if each.measured], clock.now()
    surveyor = _Surveyor(library, expectations, measured)
    reproduced: dict[str, datetime | None] = {
        each.target.id: controls.reproduced_since(each, settings, now) for each in observations
    }
    divergence, discerning = controls.divergence_control(observations, settings)
    described = groups.describe_groups(library, surveyor.grouping, observations)
    sources = {source for each in observations if (source := each.target.expect or each.target.hub_id)}
    return Survey(
        signals={
            each.target.id: surveyor.signal(
                each, reproduced=bool(reproduced[each.target.id]), discerning=each.target.endpoint in discerning
            )
            for each in observations
        },
        controls=[
            controls.family_control(observations, surveyor.grouping, settings),
            divergence,
            controls.reproducibility_control(observations, reproduced, settings, now),
            controls.corruption_control(observations, settings),
        ],
        files=[expectation_file(source, library.method) for source in sources],
        observations=observations,
        grouping=surveyor.grouping,
        sections={
            "groups": described,
            "resolving_power": groups.resolving_power(
                [each for each in observations if each.measured or each.writes_as], described
            ),
            "method": groups.describe_method(library.method),
            "references": groups.describe_references(library),
        },
    )
