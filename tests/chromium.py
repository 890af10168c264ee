"""A real browser, for the tests of pages."""

import pytest
from playwright.sync_api import sync_playwright
from tools import required_program


@pytest.fixture(scope="module")
def browser():
    program = required_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
