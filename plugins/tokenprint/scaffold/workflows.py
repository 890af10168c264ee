"""The GitHub workflows, and the secrets that the measuring one passes on."""

import re
from pathlib import Path

from tokenprint.config import editing
from tokenprint.config.load import parse_config, read_config_text
from tokenprint.files import write_atomically
from tokenprint.store import MODELS_FILE

MEASURING = "tokenprint-measure.yml"
WORKFLOWS = ("tokenprint-replay.yml", MEASURING)
_PLACE_FOR_SECRETS = re.compile(r"^( +)# The variables that models\.toml names\..*\n", re.MULTILINE)


def place_of(folder: Path) -> tuple[Path, str]:
    """The folder for workflows, and the suite's path as they quote it.

    GitHub reads workflows only at the top of the repository, which may lie above the suite.
    """
    suite = folder.resolve()
    top = next((parent for parent in (suite, *suite.parents) if (parent / ".git").exists()), suite)
    return top / ".github" / "workflows", suite.relative_to(top).as_posix().replace("'", "''")


def _variables_of(folder: Path) -> list[str]:
    text = read_config_text(path := folder / MODELS_FILE)
    endpoints = parse_config(text, path, editing.formats_named_in(text)).endpoints.values()
    return sorted(
        {name for each in endpoints for name in (each.key_env, each.url_env, *each.headers_env.values()) if name}
    )


def _measuring_workflow(folder: Path) -> tuple[Path, str] | None:
    """Its path and its text, where it runs this suite."""
    workflows, suite = place_of(folder)
    if not (path := workflows / MEASURING).is_file() or path.is_symlink():
        return None
    text = path.read_text(encoding="utf-8", errors="surrogateescape")
    return (path, text) if f"working-directory: '{suite}'" in text else None


def is_measured_nightly(folder: Path) -> bool:
    return _measuring_workflow(folder) is not None


def pass_secrets(folder: Path) -> list[str]:
    """Have the suite's measuring workflow pass each variable that models.toml names, and give those that are new."""
    if not (workflow := _measuring_workflow(folder)) or not (place := _PLACE_FOR_SECRETS.search(workflow[1])):
        return []
    path, text = workflow
    if new := [name for name in _variables_of(folder) if not re.search(rf"^ +{name}:", text, re.MULTILINE)]:
        lines = "".join(f"{place[1]}{name}: ${{{{ secrets.{name} }}}}\n" for name in new)
        write_atomically(path, (text[: place.end()] + lines + text[place.end() :]).encode(errors="surrogateescape"))
    return new
