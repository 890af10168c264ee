"""Running the real measuring strategy against a lab model, with no HTTP, for trials by the thousand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokenprint.lab.model import LabModel
from tokenprint.method import MethodName, Rows, get_method
from tokenprint.probes import Naming
from tokenprint.probes.counts.asking.strategy import Strategy
from tokenprint.probes.counts.proof.measurement import Measurement, derive
from tokenprint.probes.counts.proof.readings import Reading
from tokenprint.probes.echo.cuts import cut_of
from tokenprint.probes.echo.evidence import table_of
from tokenprint.probes.echo.inquiry import EchoInquiry
from tokenprint.probes.echo.naming import name_vocabulary
from tokenprint.references import Reference, bundled_library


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
            summary = question.summarise(answer.text.strip(), answer.reached_cap)
            inquiry.hear(question, reply := {"summary": summary, "cap": question.output_tokens})
            cuts.append(cut_of(question.role, reply, answer.billed_output))
    return name_vocabulary(table, cuts), len(cuts)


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
