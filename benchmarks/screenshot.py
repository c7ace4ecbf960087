"""Take the READMEs' pictures of the page. Needs Chromium and a Japanese font."""

from pathlib import Path

from benchmarks.installation import URL, browsing, new_installation

IMAGES = Path(__file__).parents[1] / "docs" / "images"
COMPOSITION = """\
わたしの町

わたしの町は海の近くにあります。夏はとても暑いです。そして、冬はあまり寒くないです。
わたしはこの町が好きです。なぜなら、魚がおいしいです。
先週、強い台風が来ました。そこで、電車が止まりました。
秋はきれいな紅葉が見られます。そのため、ぜひ遊びに来てください。
"""

if __name__ == "__main__":
    with new_installation() as tsunagi, tsunagi.serving():
        for language, first_tab in ("en", "Predict"), ("ja", "予測"):
            with browsing(language) as page:
                page.goto(URL)
                page.get_by_role("tab", name=first_tab).wait_for()
                page.get_by_role("button", name="雨が降った").click()
                page.locator("#predict .chart .point").first.wait_for()
                page.screenshot(path=IMAGES / f"page-{language}.png", animations="disabled")
                page.locator("#check-tab-button").click()
                page.locator("#manuscript textarea").fill(COMPOSITION)
                page.locator("#tally[aria-busy=false]").wait_for()
                page.locator("#next").click()
                page.screenshot(path=IMAGES / f"check-{language}.png", animations="disabled")
