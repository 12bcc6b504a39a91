import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    """One to a module: while Playwright's event loop runs, Django refuses to use the database."""
    # The same engine without the browser's own interface, which takes longer to draw than the pages do.
    chromium = shutil.which("chromium-headless-shell") or program("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])


@pytest.fixture(scope="module")
def site(browser, prepared_site, tmp_path_factory):
    """The example that `make run` serves."""
    with prepared_site(tmp_path_factory.mktemp("site")) as site:
        site.start("--demo")
        site.password = re.search(r"with the password (\S+)", site.log)[1]
        yield site


@pytest.fixture(scope="module")
def context(browser, site):
    """A new window costs Chromium a second, so each test gets a tab. The blank one keeps the window open."""
    with browser.new_context(base_url=site.url) as context:
        context.set_default_timeout(60_000)
        context.new_page()
        yield context


@pytest.fixture
def page(context):
    context.clear_cookies()
    with context.new_page() as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: faults.append(line.text) if "Content Security" in line.text else None)
        yield page
        assert faults == []


def drop(page, *paths):
    """Drops real files and folders on the page, as the desktop would."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 300, "data": data})


@pytest.fixture
def maintainer_page(page, site):
    page.goto("/")
    page.get_by_role("link", name="Sign in").click()
    page.locator("[name=login]").fill("maintainer")
    page.locator("[name=password]").fill(site.password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("link", name="Sign in")).to_have_count(0)
    return page
