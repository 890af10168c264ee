"""Which listings a suite needs, and which of their entries it may keep."""

from collections.abc import Iterator
from dataclasses import replace

from tokenprint.config.schema import CatalogueEntry, Config, ModelEntry
from tokenprint.redaction import without_account
from tokenprint.roster.targets import News
from tokenprint.store.snapshots import Snapshot

UNSELECTED = "another model"
"""What an alias points to, where its target is not selected and so must not be named."""


def listing_subjects(config: Config) -> dict[str, CatalogueEntry | ModelEntry]:
    """What must be listed before the models are known: catalogues, and the hosts of expanded models."""
    catalogues: dict[str, CatalogueEntry | ModelEntry] = {entry.endpoint: entry for entry in config.catalogues}
    return catalogues | {entry.id: entry for entry in config.models if entry.providers}


def only_selected(snapshot: Snapshot, config: Config) -> Snapshot:
    """A list can hold private fine-tunes and paths, so nothing is kept of the models that the suite leaves out."""
    catalogue = next((entry for entry in config.catalogues if entry.endpoint == snapshot.subject), None)
    if not catalogue:
        return snapshot
    named = {without_account(entry.model) for entry in config.models if entry.endpoint == catalogue.endpoint}
    masked = catalogue.model_copy(update={"include": [*catalogue.include, *map(without_account, catalogue.include)]})

    def is_selected(model: str) -> bool:
        return without_account(model) in named or masked.selects(model)

    entries = {
        id: entry.model_copy(update={"alias_of": UNSELECTED})
        if entry.alias_of and not is_selected(entry.alias_of)
        else entry
        for id, entry in snapshot.entries.items()
        if is_selected(id)
    }
    return snapshot if entries == snapshot.entries else replace(snapshot, entries=entries, edited=True)


def without_accounts(snapshot: Snapshot) -> Snapshot:
    """The snapshot as it may be stored. Only a live run needs the account number in a model's name."""
    if all(without_account(id) == id for id in snapshot.entries):
        return snapshot
    entries = (entry.model_copy(update={"id": without_account(id)}) for id, entry in snapshot.entries.items())
    return replace(snapshot, entries={entry.id: entry for entry in entries}, edited=True)


def news_between(earlier: Snapshot, latest: Snapshot) -> Iterator[News]:
    before, after, subject = earlier.outline, latest.outline, latest.subject
    since = f"since the snapshot of {earlier.time:%Y-%m-%d}"
    for id in sorted(before.keys() | after.keys()):
        if id not in before:
            yield News(endpoint=subject, kind="appeared", model=id, detail=since)
        elif id not in after:
            yield News(endpoint=subject, kind="vanished", model=id, detail=since)
        elif before[id] != after[id]:
            detail = f"from {before[id] or 'itself'} to {after[id] or 'itself'}"
            yield News(endpoint=subject, kind="re-pointed", model=id, detail=detail)
