"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)


def _settings(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> dict[str, Any]:
    import tomllib

    settings: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter("write NAME=VALUE, such as timeout=120 or 'body={enable_thinking=false}'")
        for spelling in (value, f"'{value}'"):  # A shell takes the quotes off a word.
            try:
                [(key, parsed)] = tomllib.loads(f"{name} = {spelling}").items()
            except ValueError:
                continue
            settings[key] = settings[key] | parsed if isinstance(settings.get(key), dict) else parsed
            break
        else:
            raise click.BadParameter(f"the value of {name} is not TOML")
    return settings


suite = click.option("--suite", type=FOLDER, default=".", help="The suite's folder.", show_default=True)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
api = click.option(
    "--api", help="openai (the default), openai-responses, openai-embeddings, anthropic, gemini, ollama or bedrock."
)
key_env = click.option("--key-env", metavar="VARIABLE", help="The variable that holds the key.")
settings = click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_settings,
    help="Any setting of an [endpoints] table. Repeatable.",
)
