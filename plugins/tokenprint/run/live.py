"""What only a live run knows, beyond the cassettes that it wrote."""

from dataclasses import dataclass, field


@dataclass
class LiveRun:
    attempted: set[str] = field(default_factory=set)
    """Models that got a new cassette. For these an outage is the verdict, not a note on an older run."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Models that were to be measured and were not, with the reason."""
    notes: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    requests: int = 0
    spent: float = 0.0
    budget: float | None = None
    unpriced: int = 0
