"""Several hosts behind one model's name, and OpenRouter's rules for choosing among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from tokenprint.lab.exchange import Json, Refusal
from tokenprint.lab.model import LabModel

DEFAULT_PROVIDER = "Lab"


def tag_of(host: LabModel) -> str:
    return host.tag or re.sub(r"\W+", "-", (host.provider or DEFAULT_PROVIDER).lower())


@dataclass
class Hosts:
    hosts: Sequence[LabModel]
    ignores_pin: float = 0.0
    """The share of pinned requests that go to another host regardless."""
    seed: int = 0

    def __post_init__(self) -> None:
        self._random = Random(self.seed)

    def route(self, preferences: Json) -> list[LabModel]:
        """Return the hosts to try in turn, given a request's `provider` object. Without one, the order is random."""
        asked_for = [*(preferences.get("order") or ()), *(preferences.get("only") or ())]
        offered = [host for host in self.hosts if not host.opt_in or tag_of(host) in asked_for]
        hosts = self._random.sample(offered, len(offered))
        allowed = _named(hosts, preferences["only"]) if preferences.get("only") else hosts
        order = _named(allowed, preferences["order"]) if preferences.get("order") else allowed[:1]
        if preferences.get("allow_fallbacks", True):
            order += _other_than(order, allowed)
        if not order:
            raise Refusal(404, "No endpoints found that match the provider preferences.")
        if self._random.random() < self.ignores_pin:
            return _other_than(order[:1], hosts) or order
        return order


def _named(hosts: list[LabModel], names: list[str]) -> list[LabModel]:
    def spellings(host: LabModel) -> set[str]:
        return {tag_of(host), tag_of(host).partition("/")[0], (host.provider or DEFAULT_PROVIDER).lower()}

    return [host for name in names for host in hosts if name.lower() in spellings(host)]


def _other_than(chosen: list[LabModel], hosts: list[LabModel]) -> list[LabModel]:
    return [host for host in hosts if not any(host is other for other in chosen)]
