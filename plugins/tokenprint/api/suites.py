"""Measuring and replaying a suite without pytest."""

import math
from collections.abc import Collection
from os import PathLike
from pathlib import Path

from pydantic import TypeAdapter

from tokenprint.cassettes.storage import DamagedFile, read_document
from tokenprint.errors import TokenprintError
from tokenprint.suite.layout import Suite
from tokenprint.verdicts.gate import TestOutcomes, judge
from tokenprint.verdicts.schema import Report
from tokenprint.workflow import SuiteRun

Folder = str | PathLike[str]


def replay(suite: Folder = ".") -> Report:
    """The suite's verdicts from its cassettes. Only pytest runs the controls' tests, so the gate stays pending."""
    run = SuiteRun(Suite.open(Path(suite)))
    with run.suite.locked():
        run.read_models()
        return judge(run.assess(), TestOutcomes())


def measure(
    suite: Folder = ".", models: Collection[str] | None = None, *, quick: bool = False, budget: float | None = None
) -> Report:
    """Record the models with these ids, or all, as `pytest --measure` does; then as `replay`."""
    if budget is not None and not 0 <= budget < math.inf:
        raise TokenprintError(f"The budget must be US dollars, from 0 up, not {budget}.")
    models = [models] if isinstance(models, str) else models
    run = SuiteRun(Suite.open(Path(suite)))
    with run.suite.locked():
        run.refresh_models(lambda id: models is None or id in models)
        run.require_models(models or ())
        run.measure(
            {target.id for target in run.roster.tested} if models is None else models, quick=quick, budget=budget
        )
        return judge(run.assess(), TestOutcomes())


def read_report(path: Folder) -> Report:
    """A `report.json`, or the folder that holds one: your own, or someone else's publication."""
    file = Path(path) / "report.json" if Path(path).is_dir() else Path(path)
    try:
        return read_document(file, TypeAdapter(Report))
    except DamagedFile as error:
        raise TokenprintError(f"{file} is not a tokenprint report that this version can read: {error}.") from None
