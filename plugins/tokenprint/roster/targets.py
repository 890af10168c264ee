"""A suite's models."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tokenprint.config.schema import Price
from tokenprint.findings import Finding, Part
from tokenprint.store.models import StoredModel
from tokenprint.store.snapshots import Snapshot


def plain_label(label: str) -> str:
    """A family's name without the case, spaces and dashes in which people differ."""
    return re.sub(r"[\s_-]", "", label.casefold())


@dataclass(frozen=True)
class Target:
    """One model of the suite."""

    id: str
    endpoint: str
    model: str
    named: bool = True
    strict: bool = True
    """Any problem with it fails the run. Otherwise only a swap does, and the rest is news."""
    family: str | None = None
    label: str | None = None
    """A catalogue's tokenizer label: a hint, where `family` is the user's word."""
    expect: str | None = None
    expect_source: str | None = None
    """`expect` as it was written, which may be a private path."""
    hub_id: str | None = None
    provider: str | None = None
    unmeasurable: str | None = None
    price: Price | None = None
    price_is_stated: bool = False
    embeds: bool = False
    essays: int = 0
    behaviour: bool = False
    same_as: str | None = None
    contract: Mapping[str, Any] = field(default_factory=dict)
    inherits: str | None = None
    passed_over: str | None = None
    """Why no request is spent on it."""
    vanished: bool = False

    @property
    def declared_family(self) -> str | None:
        return self.family or self.label


class News(Part):
    endpoint: str
    kind: Literal["appeared", "vanished", "re-pointed"]
    model: str
    detail: str


@dataclass(frozen=True)
class Roster:
    targets: Mapping[str, Target] = field(default_factory=dict)
    snapshots: Mapping[str, Sequence[Snapshot]] = field(default_factory=dict)
    """For each listing, the latest snapshot and then any earlier one, both cut down to the selected models."""
    news: Sequence[News] = ()
    orphans: Sequence[StoredModel] = ()
    """What is stored for models that the suite no longer has."""
    problems: Sequence[Finding] = ()

    @property
    def labels(self) -> dict[str, str]:
        names = (name for target in self.targets.values() for name in (target.family, target.label) if name)
        return {plain_label(name): name for name in names}

    @property
    def held_to(self) -> dict[str, str]:
        """For each model with a `same_as`, the model at the end of that chain."""
        links = {id: target.same_as for id, target in self.targets.items() if target.same_as}
        ends = {}
        for id in links:
            chain = [id]
            while (following := links.get(chain[-1])) and following not in chain:
                chain.append(following)
            ends[id] = min(chain[chain.index(following) :]) if following else chain[-1]
        return ends

    @property
    def measurable(self) -> list[Target]:
        return [target for target in self.targets.values() if not target.passed_over]

    @property
    def tested(self) -> list[Target]:
        """The models that get tests of their own."""
        return [t for t in self.targets.values() if not t.passed_over or (t.vanished and t.strict)]
