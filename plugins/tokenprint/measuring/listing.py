"""Fetching an endpoint's model list, or the hosts of one model."""

import asyncio
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from tokenprint.catalogue.listings import Listed, listed_from
from tokenprint.measuring.caller import ATTEMPTS, backoff
from tokenprint.measuring.connection import Connection
from tokenprint.measuring.stops import Stopped

LARGEST_PAGE = 32_000_000
MOST_PAGES = 1000
MOST_ENTRIES = 20_000


def hosts_path(model: str) -> str:
    return f"/models/{quote(model, safe='/:~')}/endpoints"


async def _get(connection: Connection, path: str, query: Mapping[str, str] | None, attempts: int) -> Any:
    for attempt in range(1, attempts + 1):
        async with connection.turn():
            reply = await connection.send(path, None, query, LARGEST_PAGE)
        if not reply.failure:
            break
        if attempt == attempts or (wait := backoff(reply.failure, attempt)) is None:
            raise Stopped(reply.failure.message)
        await asyncio.sleep(wait)
    return reply.body


async def fetch_listing(connection: Connection, hosts_of: str | None = None, attempts: int = ATTEMPTS) -> list[Listed]:
    """Raises `Stopped` rather than give part of a list, whose other models would seem to have vanished."""
    try:
        if hosts_of:
            body = await _get(connection, hosts_path(hosts_of), None, attempts)
            entries = body["data"]["endpoints"]
        else:
            entries = await _all_pages(connection, attempts)
        listed = [listed_from(entry) for entry in entries]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Stopped(f"the reply is not a list in the `{connection.wire.name}` format") from None
    if not listed:
        raise Stopped("the list is empty")
    return listed


async def _all_pages(connection: Connection, attempts: int) -> list[Any]:
    entries: list[Any] = []
    query = None
    for _ in range(MOST_PAGES):
        page = connection.wire.model_page(await _get(connection, connection.wire.list_path or "", query, attempts))
        entries += page.entries
        if len(entries) > MOST_ENTRIES or (query and page.next_query == query):
            break
        if not (query := page.next_query):
            return entries
    raise Stopped(f"the list does not end within the limits of {MOST_PAGES} pages and {MOST_ENTRIES} models")
