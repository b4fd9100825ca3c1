"""Opens reports in a browser."""

import pytest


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
