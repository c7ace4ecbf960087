import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

# The page drops a click on a button that has only just come under the pointer, as nobody could have
# read it. A test clicks that fast and means it. Any input makes the page forget the click before.
DELIBERATE_CLICKS = (
    'addEventListener("pointerdown", () => document.dispatchEvent(new Event("input")))'
)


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

    def open_page(url, locale="en-US", login=None, deliberate=True, **options):
        contexts.append(browser.new_context(locale=locale, **options))
        if deliberate:
            contexts[-1].add_init_script(DELIBERATE_CLICKS)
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


@pytest.fixture
def page(serve, visit):
    """On a server of the tiny model."""
    return visit(serve()[1], permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def wait_on(wait_until):
    """Playwright runs a page's routes and listeners only while it is being called."""
    return lambda page, condition: wait_until(lambda: page.evaluate("null") or condition())
