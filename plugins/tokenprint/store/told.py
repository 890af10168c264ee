"""The marks of what summaries have told. Each is an empty file, so that branches and shards merge cleanly."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from tokenprint.files import portable_name, write_atomically
from tokenprint.store.folder import Folder

SUITE = "the suite"
"""This stands in for a model's id where a mark is about no one model."""
_TOLD = "cassettes/_told"


def _marks_by_name(folder: Folder) -> dict[str, set[str]]:
    marks = defaultdict(set)
    for file in folder.names_in(_TOLD):
        name, _, mark = file.partition(".")
        marks[name].add(mark)
    return marks


def _files(marks: Mapping[str, Collection[str]]) -> set[str]:
    return {f"{portable_name(id)}.{mark}" for id, each in marks.items() for mark in each}


def read_marks(folder: Folder, ids: Iterable[str]) -> dict[str, set[str]]:
    marks = _marks_by_name(folder)
    return {id: marks[portable_name(id)] for id in ids}


def files_of_marks(folder: Folder, ids: Iterable[str]) -> set[str]:
    return {f"{_TOLD}/{file}" for file in _files(read_marks(folder, ids))}


def write_marks(folder: Folder, marks: Mapping[str, Collection[str]]) -> None:
    """Keep exactly these marks, and no others."""
    old, new = set(folder.names_in(_TOLD)), _files(marks)
    for file in new - old:
        write_atomically(folder.inside(f"{_TOLD}/{file}"), b"", durable=False)
    for file in old - new:
        folder.inside(f"{_TOLD}/{file}").unlink()
