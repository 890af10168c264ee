"""Keeping a model on one provider, where a gateway chooses among several."""

import contextlib
import re
from dataclasses import dataclass
from typing import Any

from tokenprint.cassettes.runs import Pin
from tokenprint.catalogue.listings import Listed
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
    may_list_hosts: bool = True
    _hosts: list[Listed] | None = None

    async def start(self) -> None:
        if self.requested and not self.pin:
            hosts = await self._listed_hosts()
            by_tag = [host for host in hosts if self.requested in (host.id, host.id.partition("/")[0])]
            if by_tag:
                self.pin = Pin(name=by_tag[0].provider_name or self.requested, tag=self.requested)
            else:
                self.pin = await self.pin_for(self.requested)

    async def pin_for(self, name: str) -> Pin:
        """Replies give a display name, but routing takes a slug, which only the list of hosts has."""
        hosts = await self._listed_hosts()
        return Pin(name=name, tag=next((host.id for host in hosts if host.provider_name == name), name))

    async def first_served_by(self, name: str | None) -> None:
        if self.requested and self.pin:
            if name and _plain(name) not in (_plain(self.pin.name), _plain(self.pin.tag)):
                raise Stopped(f"{name} answered, although the request was pinned to {self.requested}")
            self.pin = Pin(name=name or self.pin.name, tag=self.pin.tag)
        elif not name:
            self.pin = None
        elif not self.pin or self.pin.name != name:
            self.pin = await self.pin_for(name)

    async def _listed_hosts(self) -> list[Listed]:
        if self._hosts is None:
            self._hosts = []
            if self.may_list_hosts:
                with contextlib.suppress(Stopped):
                    self._hosts = await fetch_listing(self.connection, self.model, attempts=1)
        return self._hosts
