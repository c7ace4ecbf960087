import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Open a page. The test fails if it throws, or asks another host for anything."""
    problems, contexts = [], []

    def open_page(url, locale="en-US", login=None, **options):
        contexts.append(browser.new_context(locale=locale, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.route(
            lambda address: not address.startswith(url),
            lambda route: (problems.append(route.request.url), route.abort()),
        )
        page.goto(url)
        if login:
            page.locator("input[type=text]").fill(login[0])
            page.locator("input[type=password]").fill(login[1])
            page.locator("input[type=password]").press("Enter")
        expect(
            page.get_by_role("tab", name="予測" if locale == "ja-JP" else "Predict")
        ).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
