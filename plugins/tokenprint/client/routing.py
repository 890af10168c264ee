"""Keeping a model on one provider, where a gateway chooses among several."""

import contextlib
import re
from typing import Any

from tokenprint.client.connection import Connection
from tokenprint.client.habits import Pin
from tokenprint.client.listed import Listed
from tokenprint.client.listing import fetch_listing
from tokenprint.client.meter import dearest
from tokenprint.client.stops import Stopped

_SPECIAL_TIER = re.compile(r"/(flex|priority|batch|fast|scale|reserved)(/|$)")
"""These tiers queue for minutes or cost more, and are not what an ordinary request gets."""


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.partition("/")[0].lower())


def routing_fields(pin: Pin | None) -> dict[str, Any]:
    return {"provider": {"order": [pin.tag], "allow_fallbacks": False}} if pin else {}


class Routing:
    def __init__(self, connection: Connection, model: str, requested: str | None, pin: Pin | None) -> None:
        """`requested` is the provider that the user named, which is never swapped for another."""
        self.requested, self.pin = requested, pin
        self._connection, self._model = connection, model
        self._hosts: list[Listed] | None = None
        self._remembered = pin
        self._accepted: set[str | None] = set()
        self._takes_pins = True

    async def start(self) -> None:
        if self.requested and not self.pin:
            hosts = await self._listed_hosts()
            if by_tag := [host for host in hosts if self.requested in (host.id, host.id.partition("/")[0])]:
                price = dearest(host.price for host in by_tag)
                self.pin = Pin(name=by_tag[0].provider_name or self.requested, tag=self.requested, price=price)
            else:
                self.pin = await self.pin_for(self.requested)
        elif self.pin and self.pin.tag != self.requested and _SPECIAL_TIER.search(self.pin.tag):
            self.pin = self._remembered = await self.pin_for(self.pin.name)

    async def pin_for(self, name: str) -> Pin:
        """Replies give a display name, but routing takes a slug, which only the list of hosts has."""
        hosts = [host for host in await self._listed_hosts() if host.provider_name == name]
        if not hosts:
            return Pin(name=name, tag=name)
        if standard := next((host for host in hosts if not _SPECIAL_TIER.search(host.id)), None):
            return Pin(name=name, tag=standard.id, price=standard.price)
        return Pin(name=name, tag=hosts[0].id.partition("/")[0], price=dearest(host.price for host in hosts))

    async def follow(self, name: str | None) -> None:
        """Pin the provider that has served the model, unless the user named another."""
        if self.requested and self.pin:
            if name and _plain(name) not in (_plain(self.pin.name), _plain(self.pin.tag)):
                raise self.not_honoured(name)
            self.pin = self.pin.model_copy(update={"name": name or self.pin.name})
        elif not (name and self._takes_pins):
            self.pin = None
        elif not self.pin or self.pin.name != name:
            self.pin = await self.pin_for(name)

    def was_accepted(self, pin: Pin | None) -> None:
        self._accepted.add(pin.tag if pin else None)

    def release(self, pin: Pin | None) -> bool:
        """After a request with this pin failed, drop the pin if it may be the cause. True means ask again.

        The provider of an earlier run may be gone, and a gateway that lists no hosts may take no pin at all.
        """
        if not pin or self.requested or pin.tag in self._accepted:
            return False
        if pin is self._remembered:
            self._remembered = None
        elif self._hosts == []:
            self._takes_pins = False
        else:
            return pin != self.pin
        self.pin = None
        return True

    def not_honoured(self, name: str) -> Stopped:
        return Stopped("provider", f"{name} answered, although the requests were pinned to {self.requested}")

    async def _listed_hosts(self) -> list[Listed]:
        if self._hosts is None:
            self._hosts = []
            with contextlib.suppress(Stopped):
                self._hosts = await fetch_listing(self._connection, self._model, waits=())
        return self._hosts
