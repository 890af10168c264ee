"""Reading `models.toml`, with errors that name the entry and the cure."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tokenprint.config import schema
from tokenprint.config.presets import add_preset_cases, presets, with_preset
from tokenprint.config.schema import Config, Endpoint
from tokenprint.errors import TokenprintError, suggest
from tokenprint.redaction import printable
from tokenprint.wire import OutputCap, WireFormat

LARGEST_FILE = 10_000_000
_MOST_PROBLEMS_SHOWN = 20
_TABLES: dict[str, type[schema.Table]] = {
    "controls": schema.Controls,
    "writing": schema.Writing,
    "endpoints": schema.Endpoint,
    "models": schema.ModelEntry,
    "catalogues": schema.CatalogueEntry,
}


def read_config_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise TokenprintError(f"{path} is over {LARGEST_FILE // 10**6} MB. List models with [[catalogues]].")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise TokenprintError(
            f"{path} does not exist. Name the suite's folder (`--suite`), or run `tokenprint init DIR`."
        ) from None
    except UnicodeDecodeError:
        raise TokenprintError(f"{path} is not UTF-8 text, which TOML requires. Save it as UTF-8.") from None
    except OSError as error:
        raise TokenprintError(f"{path} cannot be read: {error.strerror}.") from None


def parse_config(text: str, path: Path, formats: Mapping[str, WireFormat]) -> Config:
    """The settings in `text`, with every endpoint in use filled in from its preset."""
    try:
        raw = tomllib.loads(text)
        config = Config.model_validate(raw)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TokenprintError(f"{path} is not valid TOML: {printable(str(error))}. Correct it there.") from None
    except ValidationError as error:
        problems = [_describe(detail, raw) for detail in error.errors()]
    else:
        used = {entry.endpoint for entry in config.models} | {entry.endpoint for entry in config.catalogues}
        names = [*config.endpoints, *sorted(used & set(presets()) - set(config.endpoints))]
        config.endpoints = {name: with_preset(name, config.endpoints.get(name)) for name in names}
        problems = [
            *_endpoint_problems(config, formats),
            *_model_problems(config),
            *_catalogue_problems(config, formats),
            *_control_problems(config),
        ]
        if not problems:
            add_preset_cases(config)
            return config
    raise TokenprintError("\n".join(f"{path}: {printable(p)}" for p in problems[:_MOST_PROBLEMS_SHOWN]))


def _describe(detail: ErrorDetails, raw: dict[str, Any], top: type[schema.Table] = Config) -> str:
    """Values are never echoed: a misplaced one may be a key."""
    steps = [step for step in detail["loc"] if step != "[key]"]
    table, place = _TABLES.get(str(steps[0])) if len(steps) > 1 else None, ""
    if table and isinstance(steps[1], int):
        entry = raw[str(steps[0])][steps[1]]
        model = entry.get("model") if isinstance(entry, dict) else None
        place = f"[[{steps[0]}]] entry {steps[1] + 1}" + (f" ({model})" if isinstance(model, str) else "")
        steps = steps[2:]
    elif table:
        depth = 2 if steps[0] == "endpoints" else 1
        place, steps = f"[{'.'.join(map(str, steps[:depth]))}]", steps[depth:]
    key = ".".join(map(str, steps))
    if detail["type"] == "extra_forbidden":
        fields = (schema.Price if key.startswith("price.") else table or top).model_fields
        if table and key in Config.model_fields:
            cure = "Move it above the first table."
        elif key in ("key", "api_key", "apikey", "token"):
            cure = "A key is never accepted here: put it in a variable, and name that with `key_env`."
        else:
            cure = suggest(str(steps[-1]), fields)
        problem = f"`{key}` is not a setting. {cure}"
    elif detail["type"] == "missing":
        problem = f"`{key}` is missing. Add it."
    elif key in ("models", "catalogues"):
        problem = f"write each entry of `{key}` under [[{key}]], with double brackets."
    else:
        rule = detail["msg"].removeprefix("Value error, ").replace("Input should", "must")
        problem = f"`{key}` {rule}." if key else f"{rule}."
    return f"{place}: {problem}" if place else problem


def endpoint_problems(endpoint: Endpoint, formats: Mapping[str, WireFormat]) -> Iterator[str]:
    if endpoint.preset and endpoint.preset not in presets():
        yield f"there is no preset `{endpoint.preset}`. {suggest(endpoint.preset, presets())}"
    elif bool(endpoint.url) == bool(endpoint.url_env):
        yield "give either `url` or `url_env`."
    if endpoint.api not in formats:
        yield f"there is no `api` called `{endpoint.api}`. {suggest(endpoint.api, formats)}"
        return
    wire = formats[endpoint.api]
    if endpoint.count_only and not wire.count_only("model", "text"):
        yield f"the `{wire.name}` API has no counting route. Remove `count_only`."
    request = wire.generate("model", "text", OutputCap(next(iter(wire.cap_fields), ""))).body
    own_fields = {"stream", *wire.cap_fields, *(key for key in request if not isinstance(request[key], dict))}
    for field in sorted(endpoint.body.keys() & own_fields):
        yield f"`body.{field}` is set by tokenprint itself. Remove it."
    try:
        json.dumps(endpoint.body, allow_nan=False)
    except (TypeError, ValueError):
        yield "`body` holds a value that JSON cannot, such as a date. Put it in quotes."


def stated_endpoint(
    name: str | None, settings: dict[str, Any], config: Config, formats: Mapping[str, WireFormat]
) -> Endpoint:
    """An endpoint from the command line: these settings, over the named preset or endpoint of `config`."""
    if name and name not in config.endpoints and name not in presets():
        raise TokenprintError(f"There is no endpoint `{name}`. {suggest(name, {*config.endpoints, *presets()})}")
    try:
        stated = Endpoint.model_validate(settings)
    except ValidationError as error:
        raise TokenprintError("\n".join(_describe(detail, {}, Endpoint) for detail in error.errors())) from None
    endpoint = (
        config.endpoints[name].model_copy(update={key: getattr(stated, key) for key in settings})
        if name in config.endpoints
        else with_preset(name or "", stated)
    )
    for problem in endpoint_problems(endpoint, formats):
        raise TokenprintError(problem[0].upper() + problem[1:])
    return endpoint


def _endpoint_problems(config: Config, formats: Mapping[str, WireFormat]) -> Iterator[str]:
    for name, endpoint in config.endpoints.items():
        yield from (f"[endpoints.{name}]: {problem}" for problem in endpoint_problems(endpoint, formats))


def _unknown_endpoint(name: str, config: Config) -> str:
    cure = suggest(name, {*config.endpoints, *presets()})
    return f"there is no endpoint `{name}`. {cure} For a new one, add an [endpoints.{name}] table."


def _model_problems(config: Config) -> Iterator[str]:
    numbers: dict[str, int] = {}
    for number, entry in enumerate(config.models, 1):
        place = f"[[models]] entry {number} ({entry.id})"
        if entry.endpoint not in config.endpoints:
            yield f"{place}: {_unknown_endpoint(entry.endpoint, config)}"
        if numbers.setdefault(entry.id, number) != number:
            yield f"{place}: this is a duplicate of entry {numbers[entry.id]}. Remove one."
        if entry.essays and not config.writing:
            yield f"{place}: `essays` needs a [writing] table that names an `attributor`."


def _catalogue_problems(config: Config, formats: Mapping[str, WireFormat]) -> Iterator[str]:
    listed: set[str] = set()
    for number, catalogue in enumerate(config.catalogues, 1):
        place = f"[[catalogues]] entry {number}"
        if not (endpoint := config.endpoints.get(catalogue.endpoint)):
            yield f"{place}: {_unknown_endpoint(catalogue.endpoint, config)}"
        elif endpoint.api in formats and not formats[endpoint.api].list_path:
            yield f"{place}: the `{endpoint.api}` API has no model list. Name its models under [[models]]."
        if catalogue.endpoint in listed:
            yield f"{place}: `{catalogue.endpoint}` already has a catalogue. Merge their patterns."
        listed.add(catalogue.endpoint)


def _control_problems(config: Config) -> Iterator[str]:
    named = {entry.id for entry in config.models}
    listed = {catalogue.endpoint for catalogue in config.catalogues}
    expanded = {entry.id for entry in config.models if entry.providers}
    mentions = [("[controls]", id) for ids in (*config.controls.unrelated, config.controls.exceptions) for id in ids]
    mentions += [(f"the `same_as` of {entry.id}", entry.same_as) for entry in config.models if entry.same_as]
    for place, id in mentions:
        if not (id in named or id.partition("/")[0] in listed or id.rpartition("@")[0] in expanded):
            yield f"{place}: `{id}` is not one of this suite's models. {suggest(id, named)}"
    for ids in config.controls.unrelated:
        if len(set(ids)) < len(ids):
            yield f"[controls]: an `unrelated` list names a model twice: {', '.join(ids)}. Remove one."
