"""Fixtures for the tests of the page."""

import pytest

from tests.support.servers import serving


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "home") as server:
        yield server


@pytest.fixture
def visit(browser):
    from tests.support.page import visiting  # The quick run lacks Playwright.

    yield from visiting(browser)
