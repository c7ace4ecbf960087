from playwright.sync_api import expect

from tests.browser.check_tab import check_tab, marks, settled


def test_the_kind_of_text_is_chosen_and_an_ending_is_repaired(visit, serve):
    page = visit(serve()[1])
    box = check_tab(page)
    box.fill("でも、鍵は高いです。なぜなら、店が遠いです。")
    settled(page)
    expect(marks(page, "register")).to_have_count(0)
    expect(page.locator("#rates")).to_contain_text("general prose")
    expect(page.locator("#rates tbody tr").first).to_contain_text("50.0")
    page.locator("#next").click()
    page.locator(".accept[data-word='遠いからです']").click()
    expect(box).to_have_value("でも、鍵は高いです。なぜなら、店が遠いからです。")
    page.locator("#genre").select_option("essay")
    expect(marks(page, "register")).to_have_text("でも")
    page.reload()
    expect(page.locator("#genre")).to_have_value("essay")
    expect(page.locator("#rates")).to_contain_text("papers and reports")
