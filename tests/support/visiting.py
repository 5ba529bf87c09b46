"""The fixtures of browser tests. Playwright allows one instance in a process."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import Visitors
from tests.support.needs import chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    path = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visitors(browser):
    """Fails the test if any of its pages logged an error or broke the content security policy."""
    visitors = Visitors(browser)
    yield visitors
    visitors.close()
    assert visitors.errors == []
