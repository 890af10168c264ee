"""Running the real measuring strategy against a lab model, with no HTTP, for trials by the thousand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokenprint.lab.model import LabModel
from tokenprint.method import MethodName, Rows, get_method
from tokenprint.probes.counts.asking.strategy import Strategy
from tokenprint.probes.counts.proof.measurement import Measurement, derive
from tokenprint.probes.counts.proof.readings import Reading
from tokenprint.references import bundled_library


class Simulated(NamedTuple):
    measurement: Measurement
    requests: int
    quick: bool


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
