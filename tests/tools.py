"""Outside programs that some tests need."""

import os
import shutil

import pytest


def required_program(name):
    """Its path. Where it is absent the test is skipped, or fails if TOKENPRINT_REQUIRE_TOOLS is set."""
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("TOKENPRINT_REQUIRE_TOOLS") else pytest.skip)(f"{name} is not on PATH")
    return path
