import os

import pytest
from hypothesis import settings
from suites import UserSuite

# pytester forgets the modules that an in-process run imports, and numpy cannot be imported twice.
import tokenprint.measuring.campaign
import tokenprint.plugin.controller
import tokenprint.references.build  # noqa: F401
from tokenprint.files import cache_directory
from tokenprint.lab import Lab

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# pytester moves HOME, which would otherwise make every test download its vocabularies again.
os.environ["TOKENPRINT_CACHE"] = str(cache_directory())


@pytest.fixture
def lab():
    with Lab({}) as running:
        yield running


@pytest.fixture
def suite(pytester, lab, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    return UserSuite(pytester, lab)
