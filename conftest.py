"""Starts the lab that this suite measures. A replay needs no server."""

import os
from contextlib import ExitStack

import pytest


def pytest_tokenprint_before_measuring(config: pytest.Config) -> None:
    from tokenprint.lab import example_lab

    running = ExitStack()
    config.add_cleanup(running.close)
    os.environ["TOKENPRINT_LAB_URL"] = running.enter_context(example_lab()).url
