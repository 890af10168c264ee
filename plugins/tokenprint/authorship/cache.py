"""A disk cache of what models compute, keyed by the model and its input, so that nothing is computed twice."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import TypeVar

from tqdm import tqdm

from tokenprint.errors import TokenprintError
from tokenprint.files import cache_directory, portable_name

Item = TypeVar("Item")


def digest(content: object) -> str:
    """A stable hash of anything that JSON can hold, and of dataclasses."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=asdict).encode()).hexdigest()


def cached(
    producer: str,
    items: Sequence[Item],
    compute: Callable[[list[Item]], Sequence[bytes]],
    *,
    chunk: int,
    activity: str,
    unit: str,
) -> list[bytes]:
    """Return `compute`'s result for each item. Results are saved every `chunk` items, so a stopped run resumes."""
    keys = [digest(item) for item in items]
    with _database(producer) as database:
        known: dict[str, bytes] = {}
        for key in set(keys):
            known.update(database.execute("SELECT key, value FROM results WHERE key = ?", (key,)))
        missing = list({key: item for key, item in zip(keys, items, strict=True) if key not in known}.items())
        with tqdm(total=len(missing), desc=activity, unit=unit, disable=None, leave=False, delay=1) as bar:
            for start in range(0, len(missing), chunk):
                batch = dict(missing[start : start + chunk])
                fresh = dict(zip(batch, compute(list(batch.values())), strict=True))
                with database:
                    database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", fresh.items())
                known.update(fresh)
                bar.update(len(batch))
    return [known[key] for key in keys]


@contextmanager
def _database(producer: str) -> Iterator[sqlite3.Connection]:
    path = cache_directory() / "authorship" / f"{portable_name(producer)}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=120)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
            yield database
    except sqlite3.DatabaseError as error:
        raise TokenprintError(f"Cannot use the cache {path}: {error}. It is safe to delete.") from error
