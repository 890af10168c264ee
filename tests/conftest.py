import asyncio
import os
import sys
import time
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import settings
from suites import SPEED, UserSuite

from tokenprint.files import cache_directory
from tokenprint.lab import Lab

# pytester forgets the modules that an in-process run imports, and these do not survive a second import.
for module in (
    "tokenprint.run.campaign",
    "tokenprint.probes.counts.asking.inquiry",
    "tokenprint.api.session",
    "tokenprint.references.build",
    "httpcore",
    "anyio._backends._asyncio",
):
    import_module(module)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# pytester moves HOME, which would otherwise make every test download its vocabularies again.
os.environ["TOKENPRINT_CACHE"] = str(cache_directory())

CONTROL_MODULES = [path.stem for path in (Path(__file__).parents[1] / "controls").glob("test_*.py")]


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    """The client waits out outages of a minute, which no test has time for."""
    monkeypatch.setattr("tokenprint.client.clock.now", lambda: time.monotonic() * SPEED)
    monkeypatch.setattr("tokenprint.client.clock.sleep", lambda seconds: asyncio.sleep(seconds / SPEED))


@pytest.fixture
def pytester(pytester, monkeypatch):
    """Outside CI, and free of this repository's own control modules, whose names a scratch suite shares."""
    monkeypatch.delenv("CI", raising=False)
    for module in CONTROL_MODULES:
        monkeypatch.delitem(sys.modules, module, raising=False)
    return pytester


@pytest.fixture
def no_hub(monkeypatch):
    """A real catalogue names dozens of hub repositories, and no test may fetch them."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture
def lab():
    with Lab({}) as running:
        yield running


@pytest.fixture
def suite(pytester, lab):
    return UserSuite(pytester, lab)
