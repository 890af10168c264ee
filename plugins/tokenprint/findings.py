"""What probes and verdicts have to say, in a form that code can act on without reading sentences."""

import shlex
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

State = Literal["pass", "fail", "pending"]
Check = Literal["measurable", "accepted", "expect"]
"""The three tests that every model gets."""
LATEST_ATTEMPT_FAILED = "latest-attempt-failed"
"""The code of a finding that keeps the gate from opening."""


@dataclass(frozen=True)
class Finding:
    code: str
    """A stable name for this kind of finding. Code decides by this, and never by the text."""
    text: str
    fails: Check | None = None
    """The test that this finding fails. With none, the finding is a note."""


class Part(BaseModel):
    """A part of the report. It cannot be changed once it is built."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Control(Part):
    """What the evidence says of one control, whether or not its test ran."""

    name: str
    requirement: str
    state: State
    summary: str
    """The result or, while pending, what would settle it."""
    details: list[str] = Field(default_factory=list)
    gates: bool = True
    """Whether publication waits for it. Otherwise it governs only its own probe's result."""


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def command(flag: str, model: str) -> str:
    """A pytest command for one model, ready to paste."""
    return f"pytest {flag} --tokenprint-model={shlex.quote(model)}"


def nothing_to_compare(model: str, result: str) -> Finding:
    """`result` is the probe's word for what it would accept."""
    text = (
        f"{model} has neither an accepted {result} nor an `expect`, so in CI a swap could never fail it."
        f"\n  Set `expect`, or run this and commit the result: {command('--accept-fingerprints', model)}"
    )
    return Finding("nothing-to-compare", text, "accepted")


def some_of(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
