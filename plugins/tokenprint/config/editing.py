"""Adding a model to `models.toml`. The table is appended as text, so every byte already there stays."""

import re
import tomllib
from pathlib import Path

from tokenprint.config.load import parse_config, read_config_text
from tokenprint.config.writing import toml_table
from tokenprint.errors import TokenprintError
from tokenprint.files import write_atomically
from tokenprint.wire import BUILT_IN_FORMATS, WireFormat


def _formats_named_in(text: str) -> dict[str, WireFormat]:
    """A format from a pytest hook is out of sight here, so its name is taken on trust."""
    try:
        names = [endpoint["api"] for endpoint in tomllib.loads(text)["endpoints"].values() if "api" in endpoint]
        return dict.fromkeys(names, BUILT_IN_FORMATS["anthropic"]) | BUILT_IN_FORMATS
    except (tomllib.TOMLDecodeError, AttributeError, KeyError, TypeError):
        return BUILT_IN_FORMATS


def add_model(path: Path, name: str, settings: dict[str, str]) -> str:
    """The new model's id. The file is left alone unless the result is valid."""
    endpoint, _, model = name.partition("/")
    if not endpoint or not model:
        raise TokenprintError(f"Write the model as ENDPOINT/MODEL, such as openai/gpt-4o-mini, not {name!r}.")
    text = read_config_text(path)
    if re.search(r"^\s*models\s*=", text, re.M):
        raise TokenprintError(f"{path} lists its models inline. Add this one there, or use [[models]] tables.")
    addition = f"\n{toml_table('[[models]]', {'endpoint': endpoint, 'model': model} | settings)}\n"
    addition = addition if text.endswith("\n") or not text else f"\n{addition}"
    config = parse_config(text + addition, path, _formats_named_in(text))
    content = path.read_bytes()
    write_atomically(path, content + addition.replace("\n", "\r\n" if b"\r\n" in content else "\n").encode())
    return config.models[-1].id
