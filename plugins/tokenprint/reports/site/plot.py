"""The geometry of the plot of a model's distance from its enrolment."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenprint.findings import when
from tokenprint.probes.behaviour.schema import Point
from tokenprint.reports.site.prose import counted

_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 310, 10, 130


class Mark(NamedTuple):
    x: float
    y: float
    is_above: bool


class Plot(NamedTuple):
    marks: list[Mark]
    threshold: str
    """The path of its line. It steps where the threshold moved."""
    highest: float
    description: str
    left: int = _LEFT
    right: int = _RIGHT
    top: int = _TOP
    bottom: int = _BOTTOM


def _description(points: Sequence[Point]) -> str:
    above, last = sum(point.distance > point.threshold for point in points), points[-1]
    return (
        f"{above or 'None'} of {counted(len(points), 'check')} {'were' if above > 1 else 'was'} above the threshold. "
        f"The latest, at {when(last.time)}, had a distance of {last.distance:.3g} "
        f"against a threshold of {last.threshold:.3g}."
    )


def plot_of(points: Sequence[Point]) -> Plot:
    """The scale starts at zero, so that the gap to the threshold is seen in proportion."""
    start = min(point.time for point in points)
    length = max(point.time for point in points) - start
    highest = max(max(point.distance, point.threshold) for point in points)
    inset = 8  # Keeps the marks off the axis.

    def x_of(point: Point) -> float:
        share = (point.time - start) / length if length else 0.5
        return round(_LEFT + inset + share * (_RIGHT - _LEFT - 2 * inset), 1)

    def y_of(value: float) -> float:
        return round(_BOTTOM - value / highest * (_BOTTOM - _TOP), 1)

    ordered = sorted(points, key=lambda point: point.time)
    steps = "".join(f"H{x_of(point)}V{y_of(point.threshold)}" for point in ordered)
    return Plot(
        marks=[Mark(x_of(point), y_of(point.distance), point.distance > point.threshold) for point in ordered],
        threshold=f"M{_LEFT} {y_of(ordered[0].threshold)}{steps}H{_RIGHT}",
        highest=highest,
        description=_description(points),
    )
