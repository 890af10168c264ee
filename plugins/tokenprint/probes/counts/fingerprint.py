"""An accepted fingerprint, and whether a later run differs from it."""

from collections.abc import Iterable
from functools import cached_property

from pydantic import BaseModel, ConfigDict, Field

from tokenprint.config.schema import InertText
from tokenprint.method import Rows
from tokenprint.probes.counts import served_names
from tokenprint.probes.counts.naming.matching import match, only_rewritable, within_template_reach
from tokenprint.probes.counts.proof.measurement import Measurement, moved_rows, rows_hash
from tokenprint.references import Library
from tokenprint.review import SAME, Comparison, Run

_SHARE_AT_A_NEW_OVERHEAD = 0.2
"""From this share of the readings on, a new overhead is a change. A rarer one may have been missed at first."""
_TEMPLATES_DIFFER_BY = 100
"""Tokens. Two hosts' chat templates differ by less, so a larger jump at a new host is a hidden prompt."""
_TEMPLATE = Comparison("changed", "template", swap=False)
_ACCOUNTING = Comparison("changed", "accounting", swap=False)


class Fingerprint(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)
    tokenizer: InertText | None = None
    """The reference that the rows match. It is here for whoever reviews the file, and is never compared."""
    hash: str
    served_as: dict[InertText, list[InertText]] = Field(default_factory=dict)
    formerly_served_as: dict[InertText, list[InertText]] = Field(default_factory=dict)
    route: InertText
    provider: InertText | None = None
    overheads: list[int] = Field(min_length=1)
    elsewhere: dict[InertText, list[int]] = Field(default_factory=dict)
    """The overheads first seen, with these rows, at each other provider or route."""
    rows: dict[str, int | None]

    @cached_property
    def vector(self) -> Rows:
        return tuple(self.rows.values())

    def provider_changed(self, run: Run[Measurement]) -> bool:
        return bool(self.provider and run.result.provider and self.provider != run.result.provider)

    def other_place(self, run: Run[Measurement]) -> str | None:
        """Where a run was served, unless as the accepted one was. Overheads are comparable only in one place."""
        if self.provider_changed(run):
            return f"{route_of(run)} at {run.result.provider}"
        return None if self.route == route_of(run) else route_of(run)

    def overheads_for(self, run: Run[Measurement]) -> list[int] | None:
        return self.elsewhere.get(place) if (place := self.other_place(run)) else self.overheads


def route_of(run: Run[Measurement]) -> str:
    return f"{run.metadata.api} (counting only)" if run.metadata.count_only else run.metadata.api


def overheads_near(overheads: Iterable[int], reach: int) -> set[int]:
    return {overhead + step for overhead in overheads for step in range(-reach, reach + 1)}


def fingerprint_of(library: Library, run: Run[Measurement], previous: Fingerprint | None) -> Fingerprint:
    """Where a name that was accepted before comes back, the endpoint alternates, and all its names are kept."""
    measurement, served, former = run.result, run.metadata.served_as, {}
    if previous:
        earlier = served_names.united(previous.served_as, previous.formerly_served_as)
        new = served_names.strangers(earlier, served, run.metadata.model)
        same_rows = not moved_rows(previous.vector, measurement.rows)
        if same_rows and all(len(names) < len(served[source]) for source, names in new.items()):
            renamed = served_names.strangers(previous.served_as, served, run.metadata.model)
            served = served_names.united(previous.served_as, served)
            former = {} if renamed else previous.formerly_served_as
        elif same_rows:
            former = earlier
    return Fingerprint(
        tokenizer=match(library, measurement.rows).tokenizer,
        hash=rows_hash(library.method, measurement.rows),
        served_as=served_names.united(served),
        formerly_served_as=former,
        route=route_of(run),
        provider=measurement.provider,
        overheads=sorted(measurement.overheads),
        rows=dict(zip(library.method.ids, measurement.rows, strict=True)),
    )


def completed(library: Library, accepted: Fingerprint, run: Run[Measurement]) -> Fingerprint:
    place = accepted.other_place(run)
    return accepted.model_copy(
        update={
            "tokenizer": accepted.tokenizer or match(library, accepted.vector).tokenizer,
            "served_as": served_names.completed(accepted.served_as, run.metadata.served_as, run.metadata.model),
            "elsewhere": ({place: sorted(run.result.overheads)} if place else {}) | accepted.elsewhere,
        }
    )


def compare(library: Library, accepted: Fingerprint, run: Run[Measurement], tolerance: int) -> Comparison:
    """`tolerance` is how far the overhead may move, as it does where a template prints the date."""
    renamed = served_names.strangers(accepted.served_as, run.metadata.served_as, run.metadata.model)
    by_rows = _compare_rows(library, accepted, run)
    if renamed and not (by_rows and by_rows.swap):
        return Comparison("changed", "model")
    if by_rows:
        return by_rows
    known = accepted.overheads_for(run)
    near = overheads_near(known, tolerance) if known else overheads_near(accepted.overheads, _TEMPLATES_DIFFER_BY)
    seen = zip(run.result.overheads, run.result.overhead_shares, strict=True)
    return _TEMPLATE if sum(share for each, share in seen if each not in near) >= _SHARE_AT_A_NEW_OVERHEAD else SAME


def _compare_rows(library: Library, accepted: Fingerprint, run: Run[Measurement]) -> Comparison | None:
    if not run.valid:
        # Unsound counts may be a mishap, but a second backend has been caught for good.
        caught = run.result.fault == "two-backends"
        return Comparison("changed", "accounting", lasting=caught, swap=caught)
    before, after = accepted.vector, run.result.rows
    if not (moved := moved_rows(before, after)):
        return None
    if accepted.provider_changed(run):
        return Comparison("changed", "provider")
    old, new = match(library, before), match(library, after)
    if old.references and new.references:
        return _ACCOUNTING if set(old.references) & set(new.references) else Comparison("changed", "tokenizer")
    if only_rewritable(library.method, moved):
        return _ACCOUNTING
    return _TEMPLATE if within_template_reach(library.method, before, after) else Comparison("changed", "tokenizer")
