"""The HTML report in a real browser."""

import os
import shutil

import pytest

import canonica as cn

from helpers import related_sets

NAMES = ["<script>x</script>", "<img src=x onerror=alert(1)>", "$a_b$ & 5%", "long_name_" * 9]


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        stop = pytest.fail if os.environ.get("CANONICA_NEEDS_BROWSER") else pytest.skip
        stop("the browser test was not run: chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        # No name resolves, so the browser's own background requests go nowhere.
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield driver.chromium.launch(executable_path=program, args=offline).new_page()


def test_the_page_stands_alone_and_fits_a_phone(page, tmp_path):
    x, y = related_sets(200, 4, 9)
    file = tmp_path / "report.html"
    cn.cancor(x.set_axis(NAMES, axis=1), y).report(file)
    requests, problems = [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.goto(file.as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]
    assert problems == []
    assert page.locator("script").count() == 0
    assert set(NAMES) <= set(page.locator("tbody th").all_inner_texts())
    images = page.evaluate("[...document.images].map(own => own.naturalWidth && own.alt)")
    assert images
    assert all(images)
    for media, width in [("screen", 1200), ("screen", 360), ("print", 680)]:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
