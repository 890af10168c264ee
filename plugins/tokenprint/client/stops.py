"""The ways in which asking one model ends early, and the cure for each."""

from tokenprint.redaction import safe_words_only
from tokenprint.wire.failures import Failure, FailureKind

SKIPPED = "skipped"
"""The code of a stop whose cause is on our side, such as a spent budget. It says nothing about the model."""
PASSING: tuple[FailureKind, ...] = ("throttled", "busy", "transient", "timeout", "offline")
"""The failures that may be over a moment later."""

_CURES: dict[FailureKind, str] = {
    "key": "access to this model was refused",
    "balance": "the account that pays for this model needs credit",
    "quota": "try again when the allowance is renewed",
    "model": "check the model's name (`model`), and that `url` and `api` suit this endpoint",
    "address": "set `url` to the final address of the API, which often ends in /v1",
    "refused": "a field that the server needs can be set with `body`, and the output cap's name with `cap_field`",
    "throttled": "set `requests_per_minute`, or try again later",
    "busy": "lower `concurrency`, or try again later",
    "transient": "try again later, or check `url` and `api`",
    "timeout": "raise `timeout`, or lower `concurrency`",
    "offline": "check `url`; for a private certificate authority, set `ca_file`",
}


class Stopped(Exception):
    """No more can be asked of this model. The message is safe to store; `detail` is for the terminal only."""

    def __init__(self, code: str, message: str, detail: str | None = None) -> None:
        super().__init__(message)
        self.code, self.detail = code, detail


def skipped(reason: str) -> Stopped:
    return Stopped(SKIPPED, reason)


def describe(failure: Failure, *, storable: bool) -> str:
    words = safe_words_only(failure.words) if storable else failure.words
    return f"{failure.summary}: {words}" if words.strip("… ") else failure.summary


def stopped_by(failure: Failure, cure: str | None = None) -> Stopped:
    wait = f"asked to wait {failure.retry_after:.0f} s; " if failure.retry_after else ""
    advice = f"[{wait}{cure or _CURES[failure.kind]}]"
    stored, shown = (f"{describe(failure, storable=storable)} {advice}" for storable in (True, False))
    return Stopped(failure.kind, stored, shown)
