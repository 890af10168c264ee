"""Running the real measuring strategy against a lab model, with no HTTP, for trials by the thousand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokenprint.fingerprint.measurement import Measurement, derive
from tokenprint.fingerprint.readings import Reading
from tokenprint.lab.model import LabModel
from tokenprint.measuring.strategy import Strategy
from tokenprint.method import MethodName, Rows, get_method
from tokenprint.references import library


class Simulated(NamedTuple):
    measurement: Measurement
    requests: int
    quick: bool


def simulate(
    model: LabModel, seed: int = 0, *, method: MethodName = "anchored", quick: Sequence[Rows] = ()
) -> Simulated:
    """A full run or, with `quick` candidates, a quick check that escalates as a real one does."""
    strings = get_method(method)
    known = [*(reference.rows for reference in library(strings)), *quick]
    strategy = Strategy(strings, np.random.default_rng(seed), known)
    for asks in strategy.steps(quick):
        strategy.readings += [Reading(ask, model.count(ask.message(strings)) or None) for ask in asks]
    measurement = derive(strings, strategy.readings, confirming=strategy.confirmed)
    return Simulated(measurement, len(strategy.readings), strategy.confirmed is not None)
