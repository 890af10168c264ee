"""Finding out by trying which evidence an endpoint gives, since many accept a setting and ignore it."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tokenprint.probes.behaviour.asking import Asker, Asking
from tokenprint.probes.behaviour.caches import are_stale, repeats_are_copies
from tokenprint.probes.behaviour.enrolment import Enrolment, Manner, provider_of
from tokenprint.probes.behaviour.evidence import greedy, logprobs, sampled
from tokenprint.probes.behaviour.prompts import CHOICES, OPENINGS
from tokenprint.probes.behaviour.readings import Reading, Traces, by_question, has_logprobs, words_in

REPEATS, MOST_REPEATS, ANSWERS = 2, 5, 10
_USUAL_TRIES, _MOST_TRIES = 3, 15
USUAL_FOR_TEXT = _USUAL_TRIES + REPEATS * len(OPENINGS)
MOST_FOR_TEXT = _MOST_TRIES + MOST_REPEATS * len(OPENINGS)
MOST_FOR_SAMPLING = MOST_FOR_TEXT + ANSWERS * len(CHOICES)
_FIRST, _SECOND, *_ = OPENINGS
_QUESTIONS_THAT_SHOW_A_CANNED_REPLY = 6
_MOST_TOKENS_A_CHARACTER, _HIDDEN_TOKENS_THAT_ARE_NO_REASONING = 2, 32


class Enrolled(NamedTuple):
    manner: Manner
    why_not: str | None = None


def _failed(why: str) -> Enrolled:
    return Enrolled(Manner(), why)


_CACHED = _failed("a cache answers in its place")


class Enroller:
    def __init__(self, asker: Asker, *, may_sample: bool) -> None:
        self._asker, self._may_sample = asker, may_sample

    @property
    def _replies(self) -> Traces:
        return by_question(self._asker.readings["enrol"])

    def enrol(self) -> Asking[Enrolled]:
        asker = self._asker
        asker.foresee(USUAL_FOR_TEXT)
        if not (manner := (yield from self._least_reasoning())):
            return _failed("it wrote nothing, even with its reasoning turned down or given room")
        marked = manner.model_copy(update={"is_marked": True})
        if asker.wire.marked(1) and "error" not in (yield from asker.try_one(_SECOND, marked)):
            manner = marked
        if with_logprobs := (yield from self._with_logprobs(manner)):
            yield from self._repeat_openings(with_logprobs)
            if are_stale(asker.readings["enrol"]):
                return _CACHED
            if 2 * sum(any(map(has_logprobs, each)) for each in self._replies.values()) > len(OPENINGS):
                return Enrolled(with_logprobs.model_copy(update={"evidence": "log-probabilities"}))
        else:
            tried = len(asker.readings["try"])
            yield from asker.ask("try", [_FIRST, _SECOND] * 2, manner)
            # Even a cache that is soon emptied would make a model that samples seem steady.
            if repeats_are_copies(asker.readings["try"][tried:]):
                return _CACHED
            if self._may_be_steady():
                yield from self._repeat_openings(manner)
        if greedy.is_steady(self._replies):
            return Enrolled(manner.model_copy(update={"evidence": "greedy text"}))
        return (yield from self._sample(manner))

    def _thinks(self, reply: Mapping[str, Any]) -> bool:
        summary = reply["summary"]
        shown = _MOST_TOKENS_A_CHARACTER * summary["characters"] + _HIDDEN_TOKENS_THAT_ARE_NO_REASONING
        return not summary["characters"] or self._asker.wire.output_tokens(reply) > shown

    def _least_reasoning(self) -> Asking[Manner | None]:
        """The first way of asking in which the model does not reason or, failing that, in which it still answers."""
        accepted = []
        for manner in (Manner(), *(Manner(reasoning_option=name) for name in self._asker.wire.reasoning_options)):
            if "error" not in (reply := (yield from self._asker.try_one(_FIRST, manner))):
                if not self._thinks(reply):
                    return manner
                accepted.append((manner, reply))
        # The last options only turn reasoning down, and a server that took them may well have heeded them.
        if answering := [manner for manner, reply in accepted if reply["summary"]["characters"]]:
            return answering[-1]
        roomy = (accepted[-1][0] if accepted else Manner()).model_copy(update={"thinks": True})
        reply = yield from self._asker.try_one(_SECOND, roomy)
        return roomy if "error" not in reply and reply["summary"]["characters"] else None

    def _with_logprobs(self, manner: Manner) -> Asking[Manner | None]:
        for name in self._asker.wire.logprob_options:
            asking = manner.model_copy(update={"logprob_option": name})
            reply = yield from self._asker.try_one(_FIRST, asking)
            if "error" not in reply and has_logprobs(reply["summary"]["trace"]):
                return asking
        return None

    def _may_be_steady(self) -> bool:
        """Whether the tries show replies of some length, at least two of which open alike."""
        tries = by_question(self._asker.readings["try"]).values()
        openings = [[tuple(words[:3]) for words in map(words_in, traces) if len(words) > 3] for traces in tries]
        return any(len(set(each)) < len(each) for each in openings)

    def _repeat_openings(self, manner: Manner) -> Asking[None]:
        """A fleet whose repeats disagree is asked more often, so that each of its modes is enrolled."""
        yield from self._asker.ask("enrol", [*OPENINGS] * REPEATS, manner)
        agree = logprobs.are_one_mode if manner.logprob_option else greedy.are_one_text
        if not all(agree(each[0], each[-1]) for each in self._replies.values()):
            yield from self._asker.ask("enrol", [*OPENINGS] * (MOST_REPEATS - REPEATS), manner)

    def _sample(self, manner: Manner) -> Asking[Enrolled]:
        if not self._may_sample:
            return _failed("it gives only sampled answers, and its endpoint allows too few requests for those")
        names, few = list(CHOICES), _QUESTIONS_THAT_SHOW_A_CANNED_REPLY
        scouts = names[:: len(names) // few][:few]
        yield from self._asker.ask("enrol", scouts, manner)
        if len({trace for name in scouts for trace in self._replies.get(name, ())}) < 2:
            return _failed("it gives the same reply to different questions")
        others = [name for name in names if name not in scouts]
        self._asker.foresee(len(others) + len(names) * (ANSWERS - 1))
        yield from self._asker.ask("enrol", others + names * (ANSWERS - 1), manner)
        if len(sampled.telling_questions(self._replies)) < sampled.FEWEST_QUESTIONS:
            return _failed("its answers to one question vary too much to know it by")
        return Enrolled(manner.model_copy(update={"evidence": "sampled answers"}))


def id_of(readings: Sequence[Reading], replaces: str | None) -> str:
    return hashlib.sha256(repr((sorted(reading[:2] for reading in readings), replaces)).encode()).hexdigest()[:12]


def _distinct(traces: Sequence[str]) -> list[str]:
    kept: list[str] = []
    for trace in sorted(traces):
        if not any(greedy.are_one_text(each, trace) and logprobs.are_one_mode(each, trace) for each in kept):
            kept.append(trace)
    return kept


def enrolment_of(manner: Manner, readings: Sequence[Reading], replaces: str | None) -> Enrolment:
    replies = dict(sorted(by_question(readings).items()))
    counts = {each.question: each.prompt_tokens for each in readings if each.prompt_tokens}
    shifts = {each.prompt_tokens - counts[each.question] for each in readings if each.prompt_tokens}
    leaving = greedy.own_rate_of_leaving(replies)
    return Enrolment(
        **dict(manner),
        id=id_of(readings, replaces),
        traces={name: ";".join(sorted(each) if name in CHOICES else _distinct(each)) for name, each in replies.items()},
        spread=round(logprobs.spread(replies), 3),
        leaving=leaving and round(leaving, 3),
        prompt_tokens=dict(sorted(counts.items())),
        shifts=sorted(shifts | {0}),
        provider=provider_of(readings),
        replaces=replaces,
    )
