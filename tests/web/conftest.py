"""One server and one browser for all the tests of the page."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import FOURMC, serving

_PATIENCE = 30_000  # Milliseconds. A busy machine is no failure.


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    with serving(*FOURMC, "web", cwd=tmp_path_factory.mktemp("web")) as client:
        yield client


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def tab(browser):
    """Empty, and as wide as a phone. No script may fail in it, or reach past loopback."""
    with browser.new_context(viewport={"width": 380, "height": 700}) as context:
        tab = context.new_page()
        faults = []
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield tab
        assert not faults


@pytest.fixture
def page(tab, client):
    tab.goto(f"{client.base_url}/?model=E.coli")
    expect(tab.locator("#submit")).to_have_attribute("aria-disabled", "false")
    return tab
