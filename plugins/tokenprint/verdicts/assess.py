"""Putting a report together from a suite's evidence. The gate is judged afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache, partial

from tokenprint.comparison.labels import contradicts_label, label_finding
from tokenprint.method import Method
from tokenprint.references import library
from tokenprint.suite.evidence import Evidence
from tokenprint.suite.expectations import read_expectation
from tokenprint.suite.layout import Suite
from tokenprint.suite.live import LiveRun
from tokenprint.suite.roster import Roster
from tokenprint.verdicts import controls
from tokenprint.verdicts.claims import Attributor
from tokenprint.verdicts.groups import place_in_groups, resolving_power
from tokenprint.verdicts.observations import Observation, Observer
from tokenprint.verdicts.schema import MethodEntry, News, ProbeEntry, ReferenceEntry, Report, Spending
from tokenprint.verdicts.writing import add_writing_signals

LIMITS = (
    "A swap between two models that share a vocabulary passes, unless the overhead moves with it.",
    "A relay that counts with the right vocabulary passes, whatever model answers.",
    "A vocabulary can be reused across releases and by other makers, so a match shows lineage, never an exact model.",
    "A quick check reads five counts. It sees a second backend with a fifth of the traffic only about half the time, "
    "and can miss changes that cancel within a pack.",
    "Counts and serving contracts are both reported by the platform under test.",
)
GATEWAY_CAVEAT = "Divergence has not passed on this endpoint, so the count may be the gateway's own."
_INHERITED_FACTS = (
    "tokenizer",
    "overhead",
    "overheads",
    "rows",
    "signature",
    "group",
    "measured_at",
    "check",
    "local",
    "cassette",
)


def describe_method(method: Method) -> MethodEntry:
    rewritable = method.maskable.union(*method.rewritable.values())
    return MethodEntry(
        name=method.name,
        label=method.label,
        hash=method.hash,
        baseline=method.baseline,
        baseline_tokens=method.baseline_tokens,
        strings=[
            ProbeEntry(**asdict(probe), message=method.messages[row], rewritable=row in rewritable)
            for row, probe in enumerate(method.strings)
        ],
    )


def describe_references(method: Method) -> list[ReferenceEntry]:
    return [
        ReferenceEntry(
            name=reference.name,
            aliases=list(reference.aliases),
            used_by=list(reference.used_by),
            origin=reference.origin,
            sha256=reference.sha256,
            rows=dict(zip(method.ids, reference.rows, strict=True)),
        )
        for reference in library(method)
    ]


def _inherit(observations: Sequence[Observation]) -> None:
    """An alias or variant shows its parent's facts. It was not measured, so it gets no claim of its own."""
    verdicts = {each.target.id: each.verdict for each in observations}
    for verdict in verdicts.values():
        parent, seen = verdict, {verdict.id}
        while parent.inherits in verdicts and parent.inherits not in seen:
            seen.add(parent.inherits)
            parent = verdicts[parent.inherits]
        if parent is not verdict and parent.status == "measured":
            for fact in _INHERITED_FACTS:
                setattr(verdict, fact, getattr(parent, fact))


def assess(suite: Suite, roster: Roster, evidence: Mapping[str, Evidence], live: LiveRun, *, in_ci: bool) -> Report:
    method, settings = suite.method, suite.config.controls
    expectation = cache(partial(read_expectation, suite))
    observer = Observer(suite, live, datetime.now(UTC), in_ci)
    observations = [
        observer.observe(target, evidence[id], expectation(target.expect) if target.expect else None)
        for id, target in roster.targets.items()
    ]
    measured = [each for each in observations if each.verdict.status == "measured"]
    for each in measured:
        label, source = each.verdict.declared_family, each.target.expect or each.target.hub_id
        if label and contradicts_label(method, each.rows, label):
            published = expectation(source) if source else None
            each.verdict.contradictions.append(label_finding(method, each.rows, label, published))

    grouping, groups = place_in_groups(method, measured)
    divergence, discerning = controls.divergence_control(observations, settings)
    judged = [
        controls.family_control(observations, grouping, settings),
        divergence,
        controls.reproducibility_control(observations, settings),
        controls.corruption_control(observations, settings),
        *add_writing_signals(suite, observations),
    ]
    attributor = Attributor(observations, library(method))
    for each in measured:
        each.verdict.provisional = not controls.is_reproduced(each, settings)
        if each.target.endpoint not in discerning:
            each.verdict.notes.append(GATEWAY_CAVEAT)
        if each.settled:
            attributor.attribute(each)
        else:
            each.verdict.reason += " It has changed, so its claim is withheld until a later run confirms that."
    _inherit(observations)

    problems = [*live.problems, *roster.problems]
    if live.skipped and not live.attempted:
        problems.append(f"No model was measured: {next(iter(live.skipped.values()))}.")
    if roster.targets and not problems and not any(each.run or each.verdict.strict for each in observations):
        problems.append("No model has been measured. Run `pytest --measure`.")
    if not roster.targets and not problems:
        problems.append("models.toml lists no models. Add one with `tokenprint add ENDPOINT/MODEL`.")
    spending = None
    if live.budget is not None:
        spending = Spending(
            requests=live.requests, usd=live.spent, budget_usd=live.budget, unpriced_models=live.unpriced
        )
    return Report(
        controls=judged,
        min_gap_hours=settings.min_gap_hours,
        publish=suite.config.publish,
        spending=spending,
        problems=problems,
        endpoint_notes={name: endpoint.note for name, endpoint in suite.config.endpoints.items() if endpoint.note},
        snapshots=roster.snapshots,
        news=[News(**asdict(item)) for item in roster.news],
        resolving_power=resolving_power(measured, groups),
        limits=list(LIMITS),
        method=describe_method(method),
        references=describe_references(method),
        groups=groups,
        models=[each.verdict for each in observations],
    )
