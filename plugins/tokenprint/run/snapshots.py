"""Taking today's snapshot of each listing that a suite's models come from."""

import asyncio
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path

from tokenprint.cassettes.storage import Exchange
from tokenprint.cassettes.writing import cassette_name, write_cassette
from tokenprint.catalogue.listings import Listed, ListingMetadata, Snapshot, read_snapshots
from tokenprint.config.schema import ModelEntry
from tokenprint.measuring.engine import connect, run_with
from tokenprint.measuring.listing import fetch_listing, hosts_path
from tokenprint.measuring.stops import Stopped
from tokenprint.suite.layout import Suite
from tokenprint.suite.roster import listing_subjects


def _store(folder: Path, subject: str, uri: str, entries: Sequence[Listed], time: datetime) -> None:
    """Record a listing as one page, and drop the snapshots that `read_snapshots` no longer needs."""
    body = {"data": [entry.model_dump(mode="json", exclude_defaults=True) for entry in entries]}
    metadata = ListingMetadata(subject=subject, time=time)
    write_cassette(folder / cassette_name(time), metadata, [Exchange(uri, None, 200, body)])
    needed = {snapshot.name for snapshot in read_snapshots(folder) if snapshot}
    for path in folder.glob("*.json"):
        if path.name not in needed:
            path.unlink()


def take_snapshots(suite: Suite, subjects: Collection[str], *, store: bool) -> tuple[dict[str, Snapshot], list[str]]:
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
            _store(suite.inside(suite.listing_folder(subject)), subject, uri, listed, now)

    async def take_all() -> None:
        await asyncio.gather(*map(take, entries))

    run_with(connections, take_all)
    return snapshots, sorted(problems)
