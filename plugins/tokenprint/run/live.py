"""What only a live run knows, beyond the cassettes that it wrote."""

from dataclasses import dataclass, field

from tokenprint.findings import Finding, Part


class Spending(Part):
    requests: int
    usd: float
    budget_usd: float
    unpriced_models: int
    unpriced_tokens: int = 0
    """The tokens that were billed at no known price, and so are not in `usd`."""


@dataclass
class LiveRun:
    problems: list[Finding] = field(default_factory=list)
    spending: Spending | None = None
    servers_words: dict[str, str] = field(default_factory=dict)
    """Why a model or a listing failed, in words that may be private. They are shown, and never stored."""
    reply_ids: dict[str, list[str]] = field(default_factory=dict)
