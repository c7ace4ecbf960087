"""Take the READMEs' pictures of the page. Needs Chromium and a Japanese font."""

import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.installation import APP, new_installation

PORT = 7871
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def take_pictures() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for language, first_tab in ("en", "Predict"), ("ja", "予測"):
            page = browser.new_page(locale=language, viewport={"width": 1000, "height": 1050})
            page.goto(f"http://127.0.0.1:{PORT}")
            page.get_by_role("tab", name=first_tab).wait_for()
            page.get_by_role("button", name="雨が降った").click()
            page.locator("#predict .chart .point").first.wait_for()
            page.screenshot(path=IMAGES / f"page-{language}.png")


if __name__ == "__main__":
    with (
        new_installation() as tsunagi,
        subprocess.Popen(
            [*APP, "--port", str(PORT)], env=tsunagi.environment, stdout=subprocess.PIPE
        ) as server,
    ):
        try:
            assert server.stdout is not None
            server.stdout.readline()  # it prints its address once it is listening
            take_pictures()
        finally:
            server.terminate()
