from playwright.sync_api import expect

from connective.pairs import Pair
from db.labels.label import Label

TEXT = "皿は安い。例えば、鍵は高い。\r\n<b>メモ</b>\r\n机は安い。だから、本は高い。\r\n"


def test_accept_dismiss_and_take_the_text_away(serve, visit, store, tmp_path):
    page = visit(serve()[1], permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("tab", name="Check").click()
    (tmp_path / "原稿.txt").write_bytes(TEXT.encode("cp932"))
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open a file").click()
    chooser.value.set_files(tmp_path / "原稿.txt")
    expect(page.locator(".joint.unlikely")).to_have_text(["例えば", "だから"])
    expect(page.locator(".manuscript")).to_contain_text("<b>メモ</b>")
    expect(page.locator("#finding .chart .point")).to_have_count(6)

    page.locator(".accept[data-word='しかし']").click()
    expect(page.locator(".joint.accepted")).to_have_text("しかし")
    assert store.counts() == {}
    page.locator("#saving").click()
    expect(page.locator("#saving")).to_be_checked()
    page.locator("#dismiss").click()
    expect(page.locator(".joint.dismissed")).to_have_text("だから")
    assert [(e.label.pair.second, e.label.connective) for e in store.current()] == [
        ("本は高い。", "だから")
    ]

    for _ in range(2):
        with page.expect_download() as download:
            page.locator("#download").click()
        assert download.value.suggested_filename == "原稿.txt"
        assert download.value.path().read_bytes() == TEXT.replace("例えば", "しかし").encode(
            "cp932"
        )
    page.locator("#copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == TEXT.replace("例えば", "しかし")

    page.locator("#joint-1").click()
    page.locator("#reopen").click()
    expect(page.locator(".joint.unlikely")).to_have_text("だから")
    assert store.counts() == {}

    # Undo leaves what was there before, whether or not the decision repeated it.
    for word in "だから", "でも":
        earlier = store.save(Label(Pair("机は安い。", "本は高い。"), word, ["また"], "メモ")).label
        page.locator("#dismiss").click()
        expect(page.locator(".joint.dismissed")).to_have_count(1)
        assert [(e.label.words, e.label.note) for e in store.current()] == [
            (["だから", "また"], "メモ")
        ]
        page.locator("#joint-1").click()
        page.locator("#reopen").click()
        expect(page.locator(".joint.unlikely")).to_have_text("だから")
        assert [event.label for event in store.current()] == [earlier]

    page.locator("#manuscript textarea").fill(
        "```\n皿は安い。例えば、鍵は高い。\n```\n\n机は安い。しかし、本は高い。"
    )
    page.get_by_role("button", name="Check the text").click()
    expect(page.locator("#tally")).to_contain_text("Joints checked: 1. Findings: 0.")
