"""Judging one model's failures by what else has worked: whom to slow down, and when to stop waiting."""

import math
from collections.abc import Callable

from tokenprint.client import clock
from tokenprint.client.connection import Connection
from tokenprint.client.pace import Pace, Turn
from tokenprint.wire.failures import Failure

LONGEST_HINT = 120
_OUTAGE = 60.0  # Seconds that an outage may last without failing anything.
_NEVER_WORKED = 3.0  # Where nothing has ever worked, a mistake in the settings is likelier than an outage.
_STALLED_AFTER = 3.0
_FEWEST_ATTEMPTS = 4
_TIMEOUTS = 2
_STRAY_FAILURES = 3
"""This many errors in a row can be chance. Slowing down for each would bring a flaky gateway's run to a crawl."""


class Patience:
    def __init__(self, connection: Connection, model: str, *, worked_before: bool, last_chance: bool) -> None:
        self.pace = Pace(connection.endpoint.concurrency)
        self.on_stall: Callable[[], None] = lambda: None
        """Called once the model has been failing for a while, so that another model can take its place."""
        self.last_success = -math.inf
        self._connection, self._model, self._worked_before = connection, model, worked_before
        self._failing_since: float | None = None
        self._failures = self._timeouts = 0
        self._fastest, self._last_chance = math.inf, last_chance

    @property
    def has_worked(self) -> bool:
        return self.last_success > -math.inf

    def succeeded(self, own: Turn, shared: Turn, seconds: float, timeout: float) -> None:
        self.last_success, self._failing_since, self._failures, self._timeouts = clock.now(), None, 0, 0
        self._connection.note_success(self._model)
        self._fastest = min(self._fastest, seconds)
        if seconds > max(timeout / 4, 2 * self._fastest) and not self._connection.pace.was_alone(shared):
            self._connection.pace.narrow(shared)  # The server queues requests, and the queue is nearing the timeout.
        else:
            self.pace.succeeded(own)
            self._connection.pace.succeeded(shared)

    def failed(self, failure: Failure, own: Turn, shared: Turn, *, may_be_the_text: bool) -> bool:
        """Slow down after a failure that may pass, and say whether to go on trying."""
        connection = self._connection
        others_work = self._failing_since is not None and connection.last_success > self._failing_since
        only_this_model = failure.one_model or (others_work and not self.has_worked)
        if self._failing_since is None:
            self._failing_since = clock.now()
        connection.note_failure()
        self._failures += 1
        alone = connection.pace.was_alone(shared)
        self._timeouts += failure.kind == "timeout" and (alone or not self.has_worked)
        if self._is_exhausted(failure, own.started - self._failing_since, shared):
            self.pace.stop_waiting()
            connection.pace.stop_waiting()
            return False
        if clock.now() - self._failing_since > _STALLED_AFTER:
            self.on_stall()
        if not self._is_stray(failure):
            self._slow_down(failure, own, shared, only_this_model=only_this_model, may_be_the_text=may_be_the_text)
        return True

    def _is_stray(self, failure: Failure) -> bool:
        connection = self._connection
        if failure.kind in ("throttled", "timeout") or failure.retry_after or connection.pace.is_on_trial:
            return False
        return connection.has_worked.is_set() and max(self._failures, connection.failures_in_a_row) <= _STRAY_FAILURES

    def _slow_down(
        self, failure: Failure, own: Turn, shared: Turn, *, only_this_model: bool, may_be_the_text: bool
    ) -> None:
        connection, alone = self._connection, self._connection.pace.was_alone(shared)
        if not (alone or only_this_model):
            connection.pace.narrow(shared)
        overload = failure.kind in ("throttled", "busy")
        if overload and not only_this_model and connection.shares_overload(self._model):
            if alone or failure.retry_after:
                connection.pace.back_off(shared, failure.retry_after)
        elif failure.retry_after or (self.pace.was_alone(own) and not may_be_the_text):
            self.pace.back_off(own, failure.retry_after)
        elif not self.pace.was_alone(own):
            self.pace.narrow(own)

    def _is_exhausted(self, failure: Failure, failing_for: float, shared: Turn) -> bool:
        if self._timeouts >= _TIMEOUTS or (failure.retry_after or 0) > LONGEST_HINT:
            return True
        connection = self._connection
        temporary = failure.kind in ("throttled", "busy") or failure.status in (502, 504)
        hopeful = temporary or self._worked_before or connection.has_worked.is_set()
        limit = _OUTAGE if self.has_worked or (hopeful and not self._last_chance) else _NEVER_WORKED
        all_failing_for = shared.started - (connection.failing_since or shared.started)
        return all_failing_for > limit or (failing_for > limit and self._failures >= _FEWEST_ATTEMPTS)
