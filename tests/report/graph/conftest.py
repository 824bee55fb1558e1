import shutil

import pytest

from podfit.report.graph import html
from tests.report.graph.clusters import SHOP
from tests.support.analysis import project_of
from tests.support.tools import require

QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file, offline. Any request for more, any script error and any dialog fails the test."""
    context = browser.new_context(viewport={"width": 1360, "height": 800}, offline=True)
    page, file, seen = context.new_page(), tmp_path / "map.html", []
    page.on("request", lambda request: seen.append(request.url))
    page.on("pageerror", seen.append)
    page.on("console", lambda message: seen.append(message.text))
    page.on("dialog", lambda dialog: (seen.append(dialog.message), dialog.dismiss()))

    def open_page(text):
        file.write_text(text, encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert seen == [file.as_uri()]


@pytest.fixture(scope="module")
def shop_html():
    return html.render(project_of(SHOP))


@pytest.fixture
def page(show, shop_html):
    return show(shop_html)
