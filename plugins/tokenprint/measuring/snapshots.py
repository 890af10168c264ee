"""Taking today's snapshot of each listing that a suite's models come from."""

import asyncio
from collections.abc import Collection
from datetime import UTC, datetime

from tokenprint.catalogue.listings import Snapshot, store_snapshot
from tokenprint.config.schema import ModelEntry
from tokenprint.measuring.connection import Stopped
from tokenprint.measuring.engine import connect, run_with
from tokenprint.measuring.listing import fetch_listing, hosts_path
from tokenprint.suite.layout import Suite
from tokenprint.suite.roster import listing_subjects


def take_snapshots(
    suite: Suite, subjects: Collection[str], *, store: bool
) -> tuple[dict[str, Snapshot], list[str]]:
    """The snapshots taken, and a problem for each listing that could not be had."""
    entries = {subject: entry for subject, entry in listing_subjects(suite).items() if subject in subjects}
    connections = connect(suite, (entry.endpoint for entry in entries.values()))
    snapshots: dict[str, Snapshot] = {}
    problems: list[str] = []

    async def take(subject: str) -> None:
        entry, now = entries[subject], datetime.now(UTC)
        connection = connections[entry.endpoint]
        model = entry.model if isinstance(entry, ModelEntry) else None
        try:
            listed = await fetch_listing(connection, model)
        except Stopped as error:
            problems.append(f"The listing of {subject} could not be fetched: {error}")
            return
        snapshots[subject] = Snapshot("", now, {item.id: item for item in listed})
        if store:
            uri = connection.public_uri(hosts_path(model) if model else connection.wire.list_path or "")
            store_snapshot(suite.writable(suite.listing_folder(subject)), subject, uri, listed, now)

    async def take_all() -> None:
        await asyncio.gather(*map(take, entries))

    run_with(connections, take_all)
    return snapshots, sorted(problems)
