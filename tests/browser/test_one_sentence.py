from playwright.sync_api import expect

from tests.browser.test_page import ask, open_tab


def test_the_switch_shows_a_pair_either_way_and_each_way_has_its_label(page, store):
    ask(page, "本を読みました。", "鍵は高い")
    page.locator("#choose-none").click()
    expect(page.locator("#saved")).to_contain_text("Saved label: なし")

    page.get_by_role("button", name="One sentence").click()
    expect(page.locator("#saved")).to_contain_text("Click the bar")
    page.locator("#other-choices summary").click()
    page.locator("#other-word").select_option("ても")
    page.locator("#choose-other").click()
    expect(page.locator(".joined")).to_have_text("本を読んでも、鍵は高い")

    page.get_by_role("button", name="Two sentences").click()
    expect(page.locator("#saved")).to_contain_text("なし")
    assert [(e.label.connective, e.label.pair.is_one_sentence) for e in store.current()] == [
        ("なし", False),
        ("ても", True),
    ]
    open_tab(page, "Data")
    expect(page.locator(".item").first).to_contain_text("本を読んでも、鍵は高い")
