"""Fetching an endpoint's model list, or the hosts of one model."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from tokenprint.client import clock
from tokenprint.client.connection import Connection
from tokenprint.client.listed import Listed, listed_from
from tokenprint.client.patience import LONGEST_HINT
from tokenprint.client.stops import PASSING, Stopped, stopped_by
from tokenprint.client.transport import Request

LARGEST_PAGE = 32_000_000
MOST_PAGES = 1000
MOST_ENTRIES = 20_000
THROUGH_AN_OUTAGE = (0.5, 1, 2, 4, 8, 16, 32)
"""The seconds to wait between attempts. Together they outlast an outage of a minute."""
_WAITS_WITH_NO_SIGN_OF_LIFE = 3


def hosts_path(model: str) -> str:
    return f"/models/{quote(model, safe='/:~')}/endpoints"


class _Lister:
    def __init__(self, connection: Connection, waits: Sequence[float], worked_before: bool) -> None:
        self._connection, self._waits, self._worked_before = connection, waits, worked_before

    async def get(self, path: str, query: Mapping[str, str] | None = None) -> Any:
        connection, attempt = self._connection, 0
        url = connection.url(path, None)
        url = url.copy_merge_params(dict(query)) if query else url
        request = Request(url, None, connection.endpoint.timeout, largest_reply=LARGEST_PAGE)
        while True:
            async with connection.pace.turn():
                reply = await connection.transports.send(request)
            if not (failure := reply.failure):
                return reply.body
            alive = self._worked_before or failure.kind in ("throttled", "busy") or failure.status in (502, 504)
            waits = self._waits if alive and failure.kind != "timeout" else self._waits[:_WAITS_WITH_NO_SIGN_OF_LIFE]
            if attempt >= len(waits) or failure.kind not in PASSING or (failure.retry_after or 0) > LONGEST_HINT:
                no_list = failure.kind in ("model", "refused")
                raise stopped_by(failure, "check `url` and `api`, or name the models one by one" if no_list else None)
            await clock.sleep(failure.retry_after or waits[attempt])
            attempt += 1

    async def all_pages(self) -> list[Any]:
        wire, query = self._connection.wire, None
        entries: list[Any] = []
        for _ in range(MOST_PAGES):
            page = wire.model_page(await self.get(wire.list_path or "", query))
            entries += page.entries
            if len(entries) > MOST_ENTRIES or (query and page.next_query == query):
                break
            if not (query := page.next_query):
                return entries
        raise Stopped(
            "listing", f"the list does not end within the limits of {MOST_PAGES} pages and {MOST_ENTRIES} models"
        )


async def fetch_listing(
    connection: Connection,
    hosts_of: str | None = None,
    *,
    waits: Sequence[float] = THROUGH_AN_OUTAGE,
    worked_before: bool = False,
) -> list[Listed]:
    """Raises `Stopped` rather than give part of a list, whose other models would seem to have vanished."""
    lister = _Lister(connection, waits, worked_before)
    try:
        entries = (
            (await lister.get(hosts_path(hosts_of)))["data"]["endpoints"] if hosts_of else await lister.all_pages()
        )
        listed = listed_from(entries)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Stopped("listing", f"the reply is not a list in the `{connection.wire.name}` format") from None
    if not listed:
        raise Stopped("listing", "the list is empty")
    return listed
