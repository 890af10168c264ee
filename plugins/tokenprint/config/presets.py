"""Filling in endpoints from the bundled presets."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from tokenprint.config.schema import Config, Controls, Endpoint


@cache
def presets() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("presets.toml").read_text(encoding="utf-8"))


def with_preset(name: str, stated: Endpoint | None = None) -> Endpoint:
    """The endpoint as stated, over the preset that it names or is named after."""
    own = stated.model_dump(exclude_unset=True) if stated else {}
    preset_name = own.get("preset", name)
    if preset_name not in presets():
        return stated or Endpoint()
    inherited = {key: value for key, value in presets()[preset_name].items() if key != "controls"}
    if "url" in own or "url_env" in own:
        # A preset's key belongs to the preset's host, never to a URL that the user supplied.
        for key in ("url", "url_env", "key_env", "price"):
            inherited.pop(key, None)
    if own.get("api", inherited.get("api")) != inherited.get("api"):
        inherited.pop("cap_field", None)
    merged = {key: inherited.get(key, {}) | own.get(key, {}) for key in ("headers", "body")}
    return Endpoint.model_validate(inherited | own | merged | {"preset": preset_name})


def preset_cases(config: Config) -> Controls:
    """The cases for the controls that the presets in use bring."""
    controls = Controls()
    for name, endpoint in config.endpoints.items():
        cases = presets().get(endpoint.preset or "", {}).get("controls", {})
        controls.families += cases.get("families", [])
        controls.unrelated += [[f"{name}/{model}" for model in models] for models in cases.get("unrelated", [])]
        controls.exceptions |= {f"{name}/{model}": why for model, why in cases.get("exceptions", {}).items()}
    return controls


def add_preset_cases(config: Config) -> None:
    stated, brought = config.controls, preset_cases(config)
    stated.families += [label for label in brought.families if label not in stated.families]
    stated.unrelated += [ids for ids in brought.unrelated if ids not in stated.unrelated]
    stated.exceptions = brought.exceptions | stated.exceptions
