"""Saying what is wrong with an unmeasurable run's counts, as exactly as the evidence allows."""

import math
from collections.abc import Sequence

import numpy as np

from tokenprint.probes.counts.proof.measurement import Measurement
from tokenprint.references import Library

Counts = dict[int, list[int]]

_FEWEST_ROWS = 20  # With fewer, too many explanations fit.
_ROWS_THAT_NAME_A_BACKEND = 4
_SHARES_THAT_NAME_BACKENDS = (0.4, 0.9)
"""The main backend must explain this share of the counts, and the second nearly all of the rest."""
_SMALLEST_PADDING = 0.015  # A factor closer to 1 than this cannot be told from rounding.
_SMALLEST_SLOPE = 0.1  # Counts that hardly grow would fit any sizes.


def _scale(counts: Sequence[int], sizes: Sequence[int]) -> float | None:
    """The factor by which the counts follow these sizes to within rounding, if they do."""
    slope, intercept = np.polyfit(sizes, counts, 1)
    fits = np.abs(slope * np.array(sizes) + intercept - counts).max() <= 1
    return float(slope) if fits and slope > _SMALLEST_SLOPE else None


def _named_backends(library: Library, baselines: Sequence[int], counts: Counts) -> dict[str, str]:
    """Up to two vocabularies with their descriptions, each named by the counts that nothing before it explained."""
    method = library.method
    unexplained = {(row, count + method.baseline_surplus) for row, seen in counts.items() for count in seen}
    named: dict[str, str] = {}
    for share in _SHARES_THAT_NAME_BACKENDS:
        fits = [
            (unexplained & {(row, baseline + reference.rows[row]) for row in counts}, reference.name, baseline)
            for reference in library
            if reference.name not in named
            for baseline in baselines[:2]
        ]
        explained, name, baseline = max(fits, key=lambda fit: len(fit[0]))
        if len(explained) < max(_ROWS_THAT_NAME_A_BACKEND, share * len(unexplained)):
            break
        named[name] = f"{name} (overhead {baseline - method.baseline_tokens}, {len(explained)} rows)"
        unexplained -= explained
    return named


def _two_backends(measurement: Measurement, named: dict[str, str]) -> str:
    both = [*named.values(), "an unnamed vocabulary"][:2]
    fitting = f"; the counts fit {' and '.join(both)}" if named else ""
    providers = sorted({name for names in measurement.row_providers.values() for name in names})
    served = f"; it was served by {' and '.join(providers)}" if len(providers) > 1 else ""
    return f"two backends seem to share this name: {measurement.reason}{fitting}{served}"


def _distortion(library: Library, baselines: Sequence[int], counts: Counts) -> tuple[str, str] | None:
    """How steady counts that do not add up were made: by padding, by rounding, or from the text's length."""
    usual = [seen[0] for seen in counts.values()]
    if len(set(usual)) == 1:
        return None
    for reference in library:
        if (factor := _scale(usual, [reference.rows[row] for row in counts])) and abs(factor - 1) > _SMALLEST_PADDING:
            verb = "padded to" if factor > 1 else "scaled to"
            return "padded", f"the counts are {verb} about {factor:.2f} times those of {reference.name}"
    if (step := math.gcd(*usual, *baselines)) > 1:
        return "rounded", f"the counts are rounded to multiples of {step}"
    messages = [library.method.messages[row] for row in counts]
    for unit, sizes in (("character", map(len, messages)), ("byte", (len(text.encode()) for text in messages))):
        if factor := _scale(usual, list(sizes)):
            return "estimated", f"the counts are estimated from length, {factor:.2f} tokens a {unit}"
    return None


def diagnose(library: Library, measurement: Measurement) -> tuple[str, str]:
    """The fault's code and its reason."""
    fault, detail = measurement.fault or "unstable", measurement.reason
    counts = {row: measurement.counts[id] for row, id in enumerate(library.method.ids) if id in measurement.counts}
    baselines = measurement.counts.get("baseline", [])
    if len(counts) < _FEWEST_ROWS or not baselines or fault == "estimated":
        return fault, detail
    if fault in ("two-backends", "unstable"):
        named = _named_backends(library, baselines, counts)
        return fault, _two_backends(measurement, named) if fault == "two-backends" or len(named) == 2 else detail
    distortion = _distortion(library, baselines, counts)
    return (distortion[0], f"{distortion[1]}; {detail}") if distortion else (fault, detail)
