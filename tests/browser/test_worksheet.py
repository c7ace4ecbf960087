from playwright.sync_api import expect

from connective.worksheets.sheet import Sheet
from tests.browser.check_tab import check_tab, downloaded
from tests.toys import toy_pairs
from tests.worksheets import TEXT, questions_in
from ui.page.worksheet import as_html


def test_the_sheet_marks_itself_and_prints_its_key(browser):
    questions = questions_in(TEXT.replace("宿題", "<img src=x>の宿題"))
    with browser.new_page() as page:
        page.set_content(as_html(Sheet.of(questions, "</title><img>", None, furigana=False)))
        expect(page.locator("img")).to_have_count(0)
        expect(page.locator("#key")).to_be_hidden()
        right, wrong, skipped = page.locator(".question").all()
        right.locator(f"[value='{questions[0].key}']").check()
        wrong.locator(f"[value='{questions[1].key % 4 + 1}']").check()
        page.get_by_role("button", name="Mark").click()
        expect(page.locator("#score")).to_have_text("1 / 3")
        expect(wrong.locator(".reason")).to_have_count(2)
        expect(skipped.locator("label.right")).to_contain_text("飲んだのに")
        page.get_by_role("button", name="Start again").click()
        expect(page.locator("form .reason, :checked, :disabled")).to_have_count(0)
        page.emulate_media(media="print")
        expect(page.locator("#key")).to_be_visible()
        expect(page.locator("#key")).to_have_css("break-before", "page")


def test_the_check_tab_makes_one(page):
    pairs = [pair for pair in toy_pairs(40) if pair.connective == "しかし"]
    check_tab(page).fill("\n".join(f"{pair.first}しかし、{pair.second}" for pair in pairs))
    page.locator("#level").select_option("N5")
    page.locator("#worksheet").click()
    expect(page.locator("#worksheet-status")).to_contain_text("N5 or below")
    page.locator("#level").select_option("")
    page.locator("#furigana").click()
    name, content = downloaded(page, "#worksheet")
    assert name == "worksheet.html"
    assert "<ruby>高<rt>たか</rt></ruby>" in content.decode()
