"""Changing which models and references a suite has, together with their stored files."""

import re
from pathlib import Path

from tokenprint.api.comparing import recorded_rows
from tokenprint.api.suites import Place
from tokenprint.config import editing
from tokenprint.config.load import read_config_text
from tokenprint.errors import TokenprintError, suggest
from tokenprint.probes.counts.naming.matching import match
from tokenprint.store import MODELS_FILE
from tokenprint.store.models import ModelFiles, other_models
from tokenprint.store.snapshots import move_snapshots
from tokenprint.store.vocabularies import StoredVocabulary, write_own_reference
from tokenprint.suite import Suite


def _open(suite: Place) -> tuple[Suite, str]:
    text = read_config_text(Path(suite) / MODELS_FILE)
    return Suite.of_text(text, Path(suite), editing.formats_named_in(text)), text


def _stored_ids(suite: Suite) -> list[str]:
    return [stored.record.model for stored in other_models(suite.folder, ())]


def _is_within(id: str, name: str) -> bool:
    """Whether `name` is this model, its endpoint, or the model of which this is one host."""
    return id == name or id.startswith(f"{name}/" if "/" not in name else f"{name}@")


def _ids_within(suite: Suite, name: str) -> list[str]:
    expanded = any(entry.id == name and entry.providers for entry in suite.config.models)
    return [id for id in _stored_ids(suite) if id == name or (("/" not in name or expanded) and _is_within(id, name))]


def rename(old: str, new: str, *, suite: Place = ".") -> list[str]:
    """Rename a model or an endpoint in models.toml, and move its history. Gives the ids whose files moved."""
    if ("/" in old) != ("/" in new) or old == new:
        raise TokenprintError("Give two different endpoints' names, or two different ids such as ENDPOINT/MODEL.")
    opened, text = _open(suite)
    folder = opened.folder
    with folder.locked():
        edited = editing.renamed(text, opened.config, old, new)
        moves = {id: new + id.removeprefix(old) for id in _ids_within(opened, old)}
        if edited == text and not moves:
            known = {*opened.config.endpoints, *(entry.id for entry in opened.config.models), *_stored_ids(opened)}
            raise TokenprintError(f"This suite has no model or endpoint `{old}`. {suggest(old, known)}")
        config = Suite.of_text(edited, Path(suite), opened.formats).config
        if new.partition("/")[0] not in config.endpoints:
            raise TokenprintError(
                f"models.toml has no endpoint `{new.partition('/')[0]}`. {suggest(new, config.endpoints)}"
            )
        for files in (ModelFiles(folder, id) for id in moves):
            if (damage := files.read().damage).newer or damage.record:
                raise TokenprintError(
                    f"{files.id} cannot be renamed: {damage.newer or f'{files.record} is damaged. Restore it.'}"
                )
        # The old files go last, so that an interruption loses nothing.
        for old_id, new_id in moves.items():
            ModelFiles(folder, old_id).copy_to(ModelFiles(folder, new_id))
        editing.save(folder.root / MODELS_FILE, edited)
        for subject in {
            old,
            *(entry.id for entry in opened.config.models if entry.providers and _is_within(entry.id, old)),
        }:
            move_snapshots(folder, subject, new + subject.removeprefix(old))
        for old_id in moves:
            ModelFiles(folder, old_id).remove()
    return list(moves.values())


def remove(id: str, *, suite: Place = ".") -> list[str]:
    """Take a model out of models.toml, and delete what is stored for it. Gives the ids whose files went."""
    opened, text = _open(suite)
    with opened.folder.locked():
        edited, stored = editing.without_model(text, opened.config, id), _ids_within(opened, id) if "/" in id else []
        if edited == text and not stored:
            known = {*(entry.id for entry in opened.config.models), *_stored_ids(opened)}
            raise TokenprintError(f"This suite has no model `{id}`. {suggest(id, known)}")
        Suite.of_text(edited, Path(suite), opened.formats)
        editing.save(opened.folder.root / MODELS_FILE, edited)
        for each in stored:
            ModelFiles(opened.folder, each).remove()
    return stored


def add_reference(name: str, source: str, *, suite: Place = ".") -> str:
    """Name the vocabulary of a measured model, or of `PATH#ID` in a report. Gives the file that holds it."""
    opened, _ = _open(suite)
    if not re.fullmatch(r"[a-z\d][a-z\d._-]{0,39}", name) or name.startswith("unknown-"):
        raise TokenprintError("A reference's name is up to 40 small letters, digits, dots and dashes, such as grok4.")
    if taken := opened.library.expected(name):
        raise TokenprintError(f"`{name}` already means the reference {taken.name}. Choose another name.")
    method_hash, rows = recorded_rows([source], Path(suite))[source]
    if method_hash != opened.method.hash:
        raise TokenprintError(f"{source} was not measured with this suite's method, {opened.method.label}.")
    costs = [cost for id in opened.method.ids if (cost := rows.get(id)) is not None]
    if len(costs) < len(opened.method.ids):
        raise TokenprintError(f"Some of the strings could not be counted on {source}. Use a model with all 50 rows.")
    if same := match(opened.library, tuple(costs)).references:
        raise TokenprintError(f"{source} counts exactly as the reference {same[0].name}. Use that name.")
    origin = f"measured on {source.rpartition('#')[2]}"
    stored = StoredVocabulary(source=name, method_hash=method_hash, rows=costs, origin=origin)
    with opened.folder.locked():
        return write_own_reference(opened.folder, stored, opened.method)
