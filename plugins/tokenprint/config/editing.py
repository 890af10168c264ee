"""Editing the text of `models.toml`, keeping its comments and layout."""

import codecs
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from tokenprint.config.presets import presets
from tokenprint.config.schema import Config
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically
from tokenprint.wire import BUILT_IN_FORMATS, WireFormat


def formats_named_in(text: str) -> dict[str, WireFormat]:
    """A format from a pytest hook is out of sight here, so its name is taken on trust."""
    try:
        names = [endpoint["api"] for endpoint in tomllib.loads(text)["endpoints"].values() if "api" in endpoint]
        return dict.fromkeys(names, BUILT_IN_FORMATS["anthropic"]) | BUILT_IN_FORMATS
    except (tomllib.TOMLDecodeError, AttributeError, KeyError, TypeError):
        return BUILT_IN_FORMATS


def save(path: Path, text: str) -> None:
    """Write the file with the line endings and the byte-order mark that it had."""
    before = path.read_bytes()
    content = text.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
    write_atomically(path, codecs.BOM_UTF8 * before.startswith(codecs.BOM_UTF8) + content)


def _split_id(id: str) -> tuple[str, str]:
    endpoint, _, model = id.partition("/")
    if not endpoint or not model:
        raise TokenprintError(f"Write the model as ENDPOINT/MODEL, such as openai/gpt-4o-mini, not {id!r}.")
    return endpoint, model


def with_model(text: str, id: str, settings: dict[str, str]) -> str:
    """The table is appended as text, which is instant however long the file is."""
    endpoint, model = _split_id(id)
    if re.search(r"^\s*models\s*=", text, re.M):
        raise TokenprintError("models.toml lists its models inline. Add this one there, or use [[models]] tables.")
    gap = "\n" if text.endswith("\n") or not text else "\n\n"
    return text + gap + tomlkit.dumps({"models": [{"endpoint": endpoint, "model": model} | settings]})


def _edit_cases(document: Any, edit: Callable[[str], str | None]) -> None:
    """Rename or drop the ids under [controls], and rename those in `same_as`."""
    for entry in document.get("models", ()):
        if (held := entry.get("same_as")) and (new := edit(str(held))) != held:
            if not new:
                raise TokenprintError(f'{entry["model"]} has `same_as = "{held}"`. Remove or change that first.')
            entry["same_as"] = new
    controls = document.get("controls", {})
    if (unrelated := controls.get("unrelated")) and any(edit(id) != id for ids in unrelated for id in ids):
        edited = ([new for id in ids if (new := edit(str(id)))] for ids in unrelated)
        controls["unrelated"] = [ids for ids in edited if len(ids) > 1]
    exceptions = controls.get("exceptions", {})
    for id in [id for id in exceptions if edit(id) != id]:
        reason = exceptions.pop(id)
        if new := edit(id):
            exceptions[new] = reason


def without_model(text: str, config: Config, id: str) -> str:
    document: Any = tomlkit.parse(text)
    for number, entry in enumerate(config.models):
        if entry.id == id:
            del document["models"][number]
            _edit_cases(document, lambda each: None if each == id or each.startswith(f"{id}@") else each)
            return tomlkit.dumps(document)
    return text


def renamed(text: str, config: Config, old: str, new: str) -> str:
    """`old` and `new` are both ids or both endpoints. The text is unchanged where it does not hold `old`."""
    document: Any = tomlkit.parse(text)
    if not (_rename_model if "/" in old else _rename_endpoint)(document, config, old, new):
        return text
    within = f"{old}@" if "/" in old else f"{old}/"
    _edit_cases(document, lambda id: new + id.removeprefix(old) if id == old or id.startswith(within) else id)
    return tomlkit.dumps(document)


def _rename_model(document: Any, config: Config, old: str, new: str) -> bool:
    number = next((number for number, entry in enumerate(config.models) if entry.id == old), None)
    if number is None:
        return False
    table, (endpoint, model) = document["models"][number], _split_id(new)
    if provider := config.models[number].provider:
        if not model.endswith(f"@{provider}"):
            raise TokenprintError(f"{old} is pinned to {provider}, so its new id must end in @{provider}.")
        model = model.removesuffix(f"@{provider}")
    table["endpoint"] = endpoint
    if model != old.partition("/")[2].removesuffix(f"@{provider}"):  # The id hides an account number that must stay.
        table["model"] = model
    return True


def _rename_endpoint(document: Any, config: Config, old: str, new: str) -> bool:
    if old not in config.endpoints:
        return False
    if new in config.endpoints:
        raise TokenprintError(f"There is already an endpoint `{new}`. To move models to it, rename them one by one.")
    endpoints = document.setdefault("endpoints", tomlkit.table(is_super_table=True))
    table = endpoints.pop(old) if old in endpoints else tomlkit.table()
    if "preset" not in table and old in presets():
        table["preset"] = old
    elif "preset" not in table and new in presets():
        raise TokenprintError(f"`{new}` is a preset, whose settings the endpoint would take on. Choose another name.")
    endpoints[new] = table
    for entry in (*document.get("models", ()), *document.get("catalogues", ())):
        if entry["endpoint"] == old:
            entry["endpoint"] = new
    return True
