"""Saying what is wrong with an unmeasurable run's counts, as exactly as the evidence allows."""

import math
from collections.abc import Sequence

import numpy as np

from tokenprint.fingerprint.measurement import Measurement
from tokenprint.method import Method
from tokenprint.references import library

_UNNAMED = "an unnamed vocabulary"
_FEWEST_ROWS = 20
_ROWS_THAT_NAME_A_BACKEND = 4


def _scale(counts: Sequence[int], sizes: Sequence[int]) -> float | None:
    """The factor by which the counts follow these sizes to within rounding, if they do."""
    slope, intercept = np.polyfit(sizes, counts, 1)
    return float(slope) if np.abs(slope * np.array(sizes) + intercept - counts).max() <= 1 and slope > 0.1 else None


def _backends(method: Method, baselines: Sequence[int], counts: dict[int, list[int]]) -> list[str]:
    """Name up to two vocabularies, each by the counts that it explains and nothing before it did."""
    own_token = method.baseline_tokens if method.name == "bare" else 0
    unexplained = {(row, count + own_token) for row, seen in counts.items() for count in seen}
    descriptions: list[str] = []
    for _ in range(2):
        fits = [
            (unexplained & {(row, baseline + reference.rows[row]) for row in counts}, reference.name, baseline)
            for reference in library(method)
            if not any(each.startswith(f"{reference.name} ") for each in descriptions)
            for baseline in baselines[:2]
        ]
        explained, name, baseline = max(fits, key=lambda fit: len(fit[0]))
        share = 0.4 if not descriptions else 0.9
        if len(explained) < max(_ROWS_THAT_NAME_A_BACKEND, share * len(unexplained)):
            descriptions.append(_UNNAMED)
            break
        descriptions.append(f"{name} (overhead {baseline - method.baseline_tokens}, {len(explained)} rows)")
        unexplained -= explained
    return descriptions


def diagnose(method: Method, measurement: Measurement) -> tuple[str, str]:
    """The fault's code and its reason."""
    fault, detail = measurement.fault or "unstable", measurement.reason
    counts = {row: measurement.counts[id] for row, id in enumerate(method.ids) if id in measurement.counts}
    baselines = measurement.counts.get("baseline", [])
    if len(counts) < _FEWEST_ROWS or not baselines:
        return fault, detail
    backends = _backends(method, baselines, counts) if fault in ("two-backends", "unstable") else []
    if fault == "two-backends" or (len(backends) == 2 and _UNNAMED not in backends):
        fitting = f"; the counts fit {' and '.join(backends)}" if len(backends) == 2 else ""
        providers = sorted({name for names in measurement.row_providers.values() for name in names})
        served = f"; it was served by {' and '.join(providers)}" if len(providers) > 1 else ""
        return (fault, f"two backends seem to share this name: {detail}{fitting}{served}")
    usual = [seen[0] for seen in counts.values()]
    if fault in ("unstable", "estimated") or len(set(usual)) == 1:
        return fault, detail
    for reference in library(method):
        if (factor := _scale(usual, [reference.rows[row] for row in counts])) and abs(factor - 1) > 0.015:
            verb = "padded to" if factor > 1 else "scaled to"
            return ("padded", f"the counts are {verb} about {factor:.2f} times those of {reference.name}; {detail}")
    if (step := math.gcd(*usual, *baselines)) > 1:
        return "rounded", f"the counts are rounded to multiples of {step}; {detail}"
    messages = [method.messages[row] for row in counts]
    for unit, sizes in (("character", map(len, messages)), ("byte", (len(text.encode()) for text in messages))):
        if factor := _scale(usual, list(sizes)):
            return ("estimated", f"the counts are estimated from length, {factor:.2f} tokens a {unit}; {detail}")
    return fault, detail
