"""Taking today's snapshot of each listing that a suite's models come from."""

import asyncio
from collections.abc import Collection

from tokenprint import clock
from tokenprint.client.engine import run_with
from tokenprint.client.listing import fetch_listing, hosts_path
from tokenprint.client.stops import Stopped
from tokenprint.config.schema import ModelEntry
from tokenprint.findings import Finding
from tokenprint.redaction import without_account
from tokenprint.roster.selection import listing_subjects, only_selected
from tokenprint.run.connections import connect
from tokenprint.run.live import LiveRun
from tokenprint.store.snapshots import Snapshot
from tokenprint.suite import Suite


def take_snapshots(
    suite: Suite, subjects: Collection[str], listed_before: Collection[str], live: LiveRun
) -> dict[str, Snapshot]:
    """The selected entries of each listing. One that cannot be had becomes a problem of the run."""
    entries = {subject: entry for subject, entry in listing_subjects(suite.config).items() if subject in subjects}
    if not entries:
        return {}
    connections = connect(suite, (entry.endpoint for entry in entries.values()))

    async def take(subject: str) -> Snapshot | Stopped:
        entry = entries[subject]
        connection, model = connections[entry.endpoint], entry.model if isinstance(entry, ModelEntry) else None
        try:
            listed = await fetch_listing(connection, model, worked_before=subject in listed_before)
        except Stopped as stop:
            return stop
        uri = connection.public_uri(without_account(hosts_path(model)) if model else connection.wire.list_path or "")
        return only_selected(Snapshot(subject, clock.now(), {each.id: each for each in listed}, uri), suite.config)

    async def take_all() -> list[Snapshot | Stopped]:
        return await asyncio.gather(*map(take, entries))

    snapshots = {}
    for subject, taken in zip(entries, run_with(connections.values(), take_all), strict=True):
        if isinstance(taken, Snapshot):
            snapshots[subject] = taken
        else:
            live.problems.append(Finding("listing-failed", f"The listing of {subject} could not be fetched: {taken}"))
            live.servers_words[f"The listing of {subject}"] = taken.detail or str(taken)
    return snapshots
