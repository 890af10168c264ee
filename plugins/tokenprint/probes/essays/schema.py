"""The essays' part of the report."""

from pydantic import Field

from tokenprint.findings import Part


class WritingSignal(Part):
    """Supporting evidence from the model's essays."""

    essays: int
    family: str | None
    """Null where the attributor abstained, or the signal is withheld."""
    reason: str
    cassettes: list[str] = Field(default_factory=list)
