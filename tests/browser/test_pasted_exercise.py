from playwright.sync_api import expect

PASSAGE = (
    "机（つくえ）は安い。（ A ）、本は高い。（ B ）、鍵は高い（ので・のに）買った。\n"
    "A 1 また 2 しかし\nB 1 また 2 でも"
)


def test_each_blank_is_answered_and_one_can_be_corrected(serve, visit, store):
    page = visit(serve()[1])
    first = page.locator("#first").get_by_role("textbox")
    first.fill(PASSAGE)
    expect(page.locator("#exercise .blank")).to_have_text(["（A）", "（B）", "（3）"])
    expect(page.locator("#exercise .top").first).to_have_text("しかし")
    expect(page.locator("#open-blank-3")).to_have_count(0)  # inside a sentence, it is no pair
    page.locator("#open-blank-1").click()
    page.locator(".choose[data-word='また']").click()
    expect(page.locator("#saved")).to_contain_text("Saved label")
    [label] = (event.label for event in store.current())
    assert (label.pair.first, label.pair.second, label.connective) == (
        "机は安い。",
        "本は高い。",
        "また",
    )

    first.fill("机は安い。（　）、本は高い。\n1 また 2 しかし 4 でも")
    expect(page.locator("#predict .notice.bad")).to_contain_text("looks like options")
    expect(page.locator(".choose")).to_have_count(0)
