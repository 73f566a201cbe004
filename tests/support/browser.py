"""Opening a report in a real browser."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def open_page(path, *, dark=False, width=1280, height=900):
    """A Playwright page with the file. A script error, a blocked resource or a request fails the test."""
    from playwright.sync_api import sync_playwright

    url, problems = Path(path).resolve().as_uri(), []

    def refuse(route):
        problems.append(f"request for {route.request.url}")
        route.abort()

    with sync_playwright() as playwright:
        candidates = [*map(shutil.which, BROWSERS), playwright.chromium.executable_path]
        program = next((name for name in candidates if name and Path(name).exists()), None)
        if program is None:
            pytest.skip("no Chromium or Chrome is installed")
        with playwright.chromium.launch(executable_path=program) as browser:
            page = browser.new_page(
                color_scheme="dark" if dark else "light", viewport={"width": width, "height": height}
            )
            page.route(lambda other: other.split("#")[0] != url, refuse)
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
            page.goto(url)
            yield page
    assert problems == []
