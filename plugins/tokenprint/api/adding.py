"""Adding a model to a suite."""

from pathlib import Path

from tokenprint.config import editing
from tokenprint.config.load import read_config_text
from tokenprint.store import MODELS_FILE
from tokenprint.suite import Suite


def add_model(name: str, settings: dict[str, str], *, suite: Path) -> str:
    """Append a model to models.toml, and give its id. The file is left alone unless the result is valid."""
    text = read_config_text(suite / MODELS_FILE)
    edited = editing.with_model(text, name, settings)
    added = Suite.of_text(edited, suite, editing.formats_named_in(text)).config.models[-1].id
    editing.save(suite / MODELS_FILE, edited)
    return added
