"""The probes that a suite has."""

from collections.abc import Callable, Iterable
from typing import Any

from tokenprint.errors import TokenprintError
from tokenprint.method import METHODS, Rows, get_method
from tokenprint.probes import Probe
from tokenprint.probes.behaviour.probe import Behaviour
from tokenprint.probes.counts.probe import Counts
from tokenprint.probes.echo import Echo
from tokenprint.probes.essays import Essays
from tokenprint.review import Case
from tokenprint.roster import Target
from tokenprint.suite import Suite

NewProbe = Callable[[Suite], Probe[Any, Any]]


class Probes:
    def __init__(self, suite: Suite, added: Iterable[NewProbe] = ()) -> None:
        by_method = {name: Counts(suite, get_method(name)) for name in METHODS}
        self.counts = by_method[suite.config.method]
        """Every model gets this one. It runs first, and gives the model its status."""
        # Probes do not import each other, so they are introduced here.
        self.echo = echo = Echo(suite, self.counts.expected_of)
        self.counts.naming_of = echo.naming
        behaviour = Behaviour(suite, self._own_rows)
        self.others: list[Probe[Any, Any]] = [echo, behaviour, Essays(suite), *(new(suite) for new in added)]
        """The probes that follow the counts, in the order in which they run."""
        self.by_series: dict[str, Probe[Any, Any]] = {p.series: p for p in (*by_method.values(), *self.others)}
        if len(self.by_series) < len(by_method) + len(self.others):
            raise TokenprintError("Two probes have one `series`. Give each its own.")

    def _own_rows(self, case: Case) -> Rows | None:
        run = case.track(self.counts).latest_answer
        return run.result.rows if run and not self.counts.is_in_doubt(case) else None

    def on(self, target: Target) -> list[Probe[Any, Any]]:
        return [self.counts, *(probe for probe in self.others if probe.is_on(target))]

    def in_use(self, targets: Iterable[Target]) -> list[Probe[Any, Any]]:
        listed = list(targets)
        return [self.counts, *(probe for probe in self.others if any(map(probe.is_on, listed)))]
