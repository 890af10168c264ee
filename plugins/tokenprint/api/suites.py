"""Measuring and replaying a suite without pytest."""

import math
from collections.abc import Collection
from os import PathLike
from pathlib import Path

from tokenprint.api.session import Session
from tokenprint.errors import TokenprintError
from tokenprint.probes import Occasion
from tokenprint.store.documents import DamagedFile, read_document
from tokenprint.suite import Suite
from tokenprint.verdicts.gate import Outcomes, judge
from tokenprint.verdicts.schema import Report

Place = str | PathLike[str]


def check_budget(budget: float | None) -> None:
    if budget is not None and not 0 <= budget < math.inf:
        raise TokenprintError(f"The budget must be US dollars, from 0 up, not {budget}.")


def replay(suite: Place = ".") -> Report:
    """The suite's verdicts from its cassettes. Only pytest runs the controls' tests, so the gate stays pending."""
    session = Session(Suite.open(Path(suite)))
    with session.suite.folder.locked(writing=False):
        session.read_models()
        return judge(session.assess().report, Outcomes())


def measure(
    suite: Place = ".", models: Collection[str] | None = None, *, quick: bool = False, budget: float | None = None
) -> Report:
    """Record the models with these ids, or all, as `pytest --measure` does; then as `replay`."""
    check_budget(budget)
    models = [models] if isinstance(models, str) else models
    session = Session(Suite.open(Path(suite)))
    with session.suite.folder.locked():
        session.refresh_models(lambda id: models is None or id in models)
        session.require_models(models or ())
        ids = {target.id for target in session.roster.tested} if models is None else set(models)
        session.measure(ids, Occasion(quick=quick), budget)
        return judge(session.assess().report, Outcomes())


def read_report(path: Place) -> Report:
    """A `report.json`, or the folder that holds one: your own, or someone else's publication."""
    file = Path(path) / "report.json" if Path(path).is_dir() else Path(path)
    try:
        return read_document(file, Report)
    except DamagedFile as error:
        raise TokenprintError(f"{file} is not a tokenprint report that this version can read: {error}.") from None
