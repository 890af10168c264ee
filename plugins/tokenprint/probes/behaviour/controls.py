"""The probe's own controls, and what it can and cannot tell apart in this suite."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from tokenprint.findings import Control, State, some_of
from tokenprint.probes.behaviour.evidence import Gap
from tokenprint.probes.behaviour.neighbours import Neighbours
from tokenprint.probes.behaviour.peers import Peers, Watched
from tokenprint.probes.behaviour.schema import BehaviourPower

_TWINS_NAMED_FOR_A_MODEL = 3


def _control(name: str, requirement: str, state: State, summary: str) -> Control:
    """A suite may have one model, or none that can be enrolled, so publication does not wait for these."""
    return Control(name=name, requirement=requirement, state=state, summary=summary, gates=False)


def agreement(models: Sequence[Watched]) -> Control:
    checked = {each.id: points for each in models if (points := each.points)}
    never = [id for id, points in checked.items() if all(point.distance > point.threshold for point in points)]
    state: State = "fail" if 2 * len(never) > len(checked) else "pass"
    summary = f"{len(checked) - len(never)} of {len(checked)} checked models have answered as they did when enrolled."
    if never:
        summary += f" These have not, so they changed at once or their endpoint is unsteady: {some_of(never)}."
    if not checked:
        state, summary = "pending", "No model has been checked since it was enrolled. Measure again."
    return _control("behaviour-agreement", "Most models agree with their own earlier answers.", state, summary)


def separation(models: Mapping[str, Watched], peers: Peers) -> Control:
    """Models with different vocabularies are known to differ. One stands for each vocabulary."""
    chosen = dict(min(group.items()) for rows, group in peers.by_vocabulary.items() if rows)
    neighbours, pairs = Neighbours(chosen), {}
    for id, enrolment in chosen.items():
        near = neighbours.nearest(enrolment, id)
        for other, gap in islice((each for each in near if models[id].has_another_vocabulary(models[each[0]])), 1):
            pairs[" and ".join(sorted((id, other)))] = gap.is_change
    alike = [pair for pair, apart in pairs.items() if not apart]
    state: State = "fail" if alike else "pass"
    summary = f"{len(pairs) - len(alike)} of the {len(pairs)} nearest pairs with different vocabularies are told apart."
    if alike:
        summary += f" These are not, so one model may be answering for both: {some_of(alike)}."
    if not pairs:
        state, summary = (
            "pending",
            "It needs two models with different vocabularies, enrolled on the same kind of evidence.",
        )
    return _control("behaviour-separation", "Models that are known to differ answer differently.", state, summary)


def _up_to_the_first_apart(near: Iterable[tuple[str, Gap]]) -> Iterator[tuple[str, Gap]]:
    for id, gap in islice(near, _TWINS_NAMED_FOR_A_MODEL):
        yield id, gap
        if gap.is_change:
            return


def power(models: Sequence[Watched], peers: Peers) -> BehaviourPower:
    near = {each.id: list(_up_to_the_first_apart(peers.with_its_vocabulary(each))) for each in models if each.accepted}
    alike = sorted({(min(id, other), max(id, other)) for id in near for other, gap in near[id] if not gap.is_change})
    compared, unclear = sum(map(bool, near.values())), len({id for pair in alike for id in pair})
    summary = f"{len(near)} of {len(models)} models are enrolled."
    if compared:
        summary += (
            f" Of the {compared} that share a vocabulary with another and can be compared with it, "
            f"{compared - unclear} answer differently enough from the nearest for a swap to be seen."
        )
    elif near:
        summary += (
            " No two of them share both a vocabulary and a kind of evidence, so no swap among them could be tried."
        )
    return BehaviourPower(summary=summary, alike=alike)
