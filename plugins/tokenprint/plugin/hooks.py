"""Hooks that a suite's `conftest.py`, or another plugin, can implement."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from tokenprint.run.probes import NewProbe
    from tokenprint.wire import WireFormat


@pytest.hookspec
def pytest_tokenprint_wire_formats() -> Iterable["WireFormat"] | None:
    """Return further wire formats. Each one's `name` becomes a value for an endpoint's `api`."""


@pytest.hookspec
def pytest_tokenprint_probes() -> Iterable["NewProbe"] | None:
    """Return further probes: subclasses of `tokenprint.probes.Probe`."""


@pytest.hookspec
def pytest_tokenprint_before_measuring(config: pytest.Config) -> None:
    """Called once, before any variable is read or request sent: start a server, or fetch a key."""
