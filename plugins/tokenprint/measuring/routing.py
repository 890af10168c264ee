"""Keeping a model on one provider, where a gateway chooses among several."""

import contextlib
import re
from dataclasses import dataclass
from typing import Any

from tokenprint.cassettes.runs import Pin
from tokenprint.catalogue.listings import Listed
from tokenprint.measuring.budget import dearest
from tokenprint.measuring.connection import Connection
from tokenprint.measuring.listing import fetch_listing
from tokenprint.measuring.stops import Stopped


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.partition("/")[0].lower())


def routing_fields(pin: Pin | None) -> dict[str, Any]:
    return {"provider": {"order": [pin.tag], "allow_fallbacks": False}} if pin else {}


@dataclass
class Routing:
    connection: Connection
    model: str
    requested: str | None
    """The provider that the user named, which is never swapped for another."""
    pin: Pin | None
    enabled: bool = True
    _hosts: list[Listed] | None = None

    async def start(self) -> None:
        if self.requested and not self.pin:
            hosts = await self._listed_hosts()
            if by_tag := [host for host in hosts if self.requested in (host.id, host.id.partition("/")[0])]:
                price = dearest(host.price for host in by_tag)
                self.pin = Pin(name=by_tag[0].provider_name or self.requested, tag=self.requested, price=price)
            else:
                self.pin = await self.pin_for(self.requested)

    async def pin_for(self, name: str) -> Pin:
        """Replies give a display name, but routing takes a slug, which only the list of hosts has."""
        host = next((host for host in await self._listed_hosts() if host.provider_name == name), None)
        return Pin(name=name, tag=host.id, price=host.price) if host else Pin(name=name, tag=name)

    async def follow(self, name: str | None) -> None:
        """Pin the provider that has served the model, unless the user named another."""
        if self.requested and self.pin:
            if name and _plain(name) not in (_plain(self.pin.name), _plain(self.pin.tag)):
                raise self.not_honoured(name)
            self.pin = self.pin.model_copy(update={"name": name or self.pin.name})
        elif not (name and self.enabled):
            self.pin = None
        elif not self.pin or self.pin.name != name:
            self.pin = await self.pin_for(name)

    @property
    def guessed(self) -> bool:
        """The pin is only a display name, from a gateway that lists no hosts and may take no pin at all."""
        return bool(self.pin and not self.requested and self._hosts == [])

    def not_honoured(self, name: str) -> Stopped:
        return Stopped(f"{name} answered, although the requests were pinned to {self.requested}")

    async def _listed_hosts(self) -> list[Listed]:
        if self._hosts is None:
            self._hosts = []
            with contextlib.suppress(Stopped):
                self._hosts = await fetch_listing(self.connection, self.model, attempts=1)
        return self._hosts
