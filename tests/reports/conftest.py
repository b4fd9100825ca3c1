import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser(needs):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    needs(chromium, "Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report. The test fails if the page throws, or asks for anything else."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: "report.html" in request.url or trouble.append(request.url))

    def opened(result):
        result.write(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield opened
    page.close()
    assert not trouble
