"""The date and time. Everything that is dated asks here, so that a test can move the clock."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
