import os
import sys
from importlib import import_module

import pytest
from hypothesis import settings
from suites import UserSuite

from tokenprint.files import cache_directory
from tokenprint.lab import Lab
from tokenprint.plugin.outcomes import REQUIRED_MODULES

# pytester forgets the modules that an in-process run imports, and these do not survive a second import.
for module in ("tokenprint.measuring.campaign", "tokenprint.references.build", "httpcore", "anyio._backends._asyncio"):
    import_module(module)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# pytester moves HOME, which would otherwise make every test download its vocabularies again.
os.environ["TOKENPRINT_CACHE"] = str(cache_directory())


@pytest.fixture
def pytester(pytester, monkeypatch):
    """Outside CI, and free of this repository's own control modules, whose names a scratch suite shares."""
    monkeypatch.delenv("CI", raising=False)
    for module in REQUIRED_MODULES:
        monkeypatch.delitem(sys.modules, module.removesuffix(".py"), raising=False)
    return pytester


@pytest.fixture
def lab():
    with Lab({}) as running:
        yield running


@pytest.fixture
def suite(pytester, lab):
    return UserSuite(pytester, lab)
