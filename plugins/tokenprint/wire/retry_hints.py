"""How long a provider asks to be left alone, in each of the forms that providers use."""

import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from tokenprint.wire.base import dig

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def _duration(text: str) -> float:
    return sum(float(size) * _SECONDS_IN[unit] for size, unit in re.findall(r"([\d.]+)(ms|s|m|h)", text[:40]))


def _hints(headers: Mapping[str, str], body: Any, throttled: bool) -> Iterator[tuple[Any, Callable[[str], float]]]:
    yield headers.get("retry-after-ms"), lambda text: float(text) / 1000
    yield headers.get("retry-after"), float
    yield headers.get("retry-after"), lambda text: parsedate_to_datetime(text).timestamp() - time.time()
    yield dig(body, "error.availability.retry_after"), float
    details = dig(body, "error.details")
    for detail in details if isinstance(details, list) else []:
        yield dig(detail, "retryDelay"), _duration
    if not throttled:
        return  # The reset headers below come with every reply.
    yield headers.get("x-ratelimit-reset"), lambda text: float(text) / 1000 - time.time()
    for limit in ("requests", "tokens"):
        remaining = headers.get(f"x-ratelimit-remaining-{limit}") or headers.get(
            f"anthropic-ratelimit-{limit}-remaining"
        )
        if remaining not in (None, "0"):
            continue  # Another limit was hit, and this one may not reset for hours.
        yield headers.get(f"x-ratelimit-reset-{limit}"), _duration
        yield (
            headers.get(f"anthropic-ratelimit-{limit}-reset"),
            lambda text: datetime.fromisoformat(text).timestamp() - time.time(),
        )


def retry_delay(headers: Mapping[str, str], body: Any, *, throttled: bool) -> float | None:
    """The first usable hint, in seconds. Zero, negative and unreadable hints are passed over."""
    for hint, to_seconds in _hints(headers, body, throttled):
        if hint is None:
            continue
        try:
            seconds = to_seconds(str(hint))
        except (ValueError, OverflowError):
            continue
        if 0 < seconds < math.inf:
            return seconds
    return None
