"""Running the real inquiries against a stand-in for a model, with no HTTP, for trials by the thousand."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from tokenprint.client.questions import Output, Question
from tokenprint.config.schema import Config
from tokenprint.lab.model import LabModel
from tokenprint.method import MethodName, Rows, get_method
from tokenprint.probes import Naming
from tokenprint.probes.behaviour.asking import Asker
from tokenprint.probes.behaviour.enrolling import Enroller
from tokenprint.probes.behaviour.enrolment import Enrolment
from tokenprint.probes.behaviour.inquiry import BehaviourInquiry
from tokenprint.probes.behaviour.runs import Notes, Observed
from tokenprint.probes.counts.asking.strategy import Strategy
from tokenprint.probes.counts.proof.measurement import Measurement, derive
from tokenprint.probes.counts.proof.readings import Reading
from tokenprint.probes.echo.cuts import cut_of
from tokenprint.probes.echo.evidence import table_of
from tokenprint.probes.echo.inquiry import EchoInquiry
from tokenprint.probes.echo.naming import name_vocabulary
from tokenprint.references import Reference, bundled_library
from tokenprint.wire import BUILT_IN_FORMATS


class Simulated(NamedTuple):
    measurement: Measurement
    requests: int
    quick: bool


def simulate_echo(model: LabModel, seed: int = 0, references: Sequence[Reference] = ()) -> tuple[Naming, int]:
    """One run of the echo, and the requests that it took. The candidates are `references`, or else the library."""
    table = table_of(tuple(each for each in references or bundled_library(get_method()) if each.boundaries))
    inquiry, cuts = EchoInquiry(table, seed, {}), []
    for questions in inquiry.batches():
        for question in questions:
            answer = model.write(question.text, question.output_tokens)
            assert question.summarise
            summary = question.summarise(Output(answer.text.strip(), answer.reached_cap))
            inquiry.hear(question, reply := {"summary": summary, "cap": question.output_tokens})
            cuts.append(cut_of(question.role, reply, answer.billed_output))
    return name_vocabulary(table, cuts), len(cuts)


def asks_for_logprobs(question: Question) -> bool:
    return any("logprobs" in fields for fields in question.options)


def simulate_behaviour(
    write: Callable[[Question], tuple[Output, int]],
    accepted: Enrolment | None = None,
    rivals: Sequence[Enrolment] = (),
    seed: int = 0,
) -> tuple[Observed, int]:
    """An enrolment, or a check against `accepted`, and the requests that it took.

    `write` gives a question's output and its prompt count. A check ends at its verdict, without enrolling again.
    """
    asker, requests = Asker(BUILT_IN_FORMATS["openai"], Random(seed)), 0
    notes = Notes(against=accepted and accepted.id, tolerance=Config().template_tolerance, rivals=list(rivals))
    inquiry = BehaviourInquiry(Enroller(asker, may_sample=True), asker, notes, accepted)
    for questions in inquiry.batches():
        if inquiry.notes.cause:
            break
        for question in questions:
            output, count = write(question)
            assert question.summarise
            reply = {"summary": question.summarise(output), "cap": question.cap, "usage": {"prompt_tokens": count}}
            inquiry.hear(question, reply)
        requests += len(questions)
    return Observed(inquiry.notes, asker.readings), requests


def simulate(
    model: LabModel, seed: int = 0, *, method: MethodName = "anchored", quick: Sequence[Rows] = ()
) -> Simulated:
    """A full run or, with `quick` candidates, a quick check that escalates as a real one does."""
    strings = get_method(method)
    known = [*(rows for each in bundled_library(strings) for rows in (each.rows, *each.variants)), *quick]
    strategy = Strategy(strings, np.random.default_rng(seed), known)
    for asks in strategy.steps(quick):
        strategy.readings += [Reading(ask, model.count(ask.message(strings)) or None) for ask in asks]
    measurement = derive(strings, strategy.readings, confirming=strategy.confirmed)
    return Simulated(measurement, len(strategy.readings), strategy.confirmed is not None)
