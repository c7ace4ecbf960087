from playwright.sync_api import expect
from sqlalchemy import select

from db.accounts import Accounts
from db.annotation.policy import Policy, set_policy
from db.schema import HandoutRow
from db.transfer.importing import import_labels

TEXT = """今日は店に行った。この皿はとても安い。しかし、あの鍵はとても高い。何も買わなかった。
古い自転車が壊れた。だから、新しい自転車を買った。
店では机を売っている。また、椅子も置いてある。"""


def test_two_people_label_blind_and_an_admin_rules(serve, visit, store, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT, encoding="utf-8")
    import_labels(store, tmp_path / "a.txt")
    set_policy(store.database, Policy(strategy="in_order"))
    for name in "boss", "hana":
        Accounts(store.database).add(name, "long enough", is_admin=name == "boss")
    url = serve()[1]
    boss, hana = (visit(url, login=(name, "long enough")) for name in ("boss", "hana"))
    expect(hana.locator("#visitor")).to_contain_text("hana")
    expect(hana.get_by_role("tab", name="Train")).to_have_count(0)

    boss.get_by_role("tab", name="Annotate").click()
    boss.get_by_text("Settings for the team").click()
    boss.locator("#policy-people").fill("２")
    boss.locator("#policy-guidelines").press_sequentially("<b>1s</b>")
    boss.get_by_role("button", name="Save the settings").click()
    expect(boss.locator(".guidelines")).to_have_text("<b>1s</b>")
    with store.database.reading() as session:
        assert session.scalars(select(HandoutRow)).all() == []
    boss.locator("#start").click()
    expect(boss.locator("#hints")).to_contain_text("The author wrote: しかし")
    boss.locator("#policy-guidelines").press_sequentially("1s")
    assert len(list(store.current(votes=True))) == 3  # typing 1 and s labelled nothing
    boss.locator("#annotate-other summary").click()
    boss.locator("#annotate-other select").select_option("しかし")
    boss.locator("#annotate").get_by_role("button", name="Fits best").click()
    expect(boss.locator("#task")).to_contain_text("自転車")
    boss.keyboard.press("s")
    expect(boss.locator("#task")).to_contain_text("椅子")
    boss.keyboard.press("u")
    expect(boss.locator("#task")).to_contain_text("自転車")

    set_policy(store.database, Policy(strategy="in_order", blind=True, labels_per_pair=2))
    hana.get_by_role("tab", name="Annotate").click()
    expect(hana.locator("#hints")).to_contain_text("Blind")
    expect(hana.locator("#annotate .meter")).to_have_count(0)
    hana.get_by_text("The sentences around").click()
    expect(hana.locator("#around p")).to_contain_text("何も買わなかった。")
    keys = {
        word: hana.locator(f".choose[data-word='{word}']").get_attribute("aria-keyshortcuts")
        for word in ("でも", "だが")
    }
    hana.dispatch_event("body", "keydown", {"key": "n", "isComposing": True})
    hana.keyboard.press(f"Shift+{keys['だが']}")
    expect(hana.locator("#hints")).to_contain_text("Also fits: だが")
    hana.keyboard.press(keys["でも"])
    expect(hana.locator("#last")).to_contain_text("the author: しかし")
    label = store.history(1)[-1].label
    assert (label.words, label.annotator, label.blind, label.origin) == (
        ["でも", "だが"],
        "hana",
        True,
        "queue",
    )

    hana.keyboard.press("u")
    expect(hana.locator("#hints")).to_contain_text("Not blind")
    expect(hana.locator("#annotate .meter")).to_have_count(0)
    hana.keyboard.press(keys["でも"])
    expect(hana.locator("#last b")).to_have_text("でも")

    boss.get_by_role("tab", name="Data").click()
    expect(boss.locator("#label-count")).to_have_text("Labels: 3")
    boss.locator("#search").get_by_role("textbox").fill("ＨＡＮＡ")
    expect(boss.locator("#label-count")).to_have_text("Labels: 1")
    expect(boss.locator(".vote b")).to_have_text(["でも", "しかし", "しかし"])
    boss.locator(".vote", has_text="hana").get_by_role("button", name="Edit").click()
    boss.locator("#edit-note").fill("要確認")
    boss.locator("#edit-note").press("Enter")
    expect(boss.locator(".vote", has_text="hana")).to_contain_text("要確認")
    boss.locator(".vote", has_text="hana").get_by_role("button", name="Edit").click()
    boss.locator("#edit-note").press("Enter")
    expect(boss.locator("#data .notice")).to_have_text("Saved.")  # with no Undo: nothing changed
    boss.locator(".vote", has_text="boss").get_by_role("button", name="Delete").click()
    expect(boss.locator(".vote")).to_have_count(2)
    boss.keyboard.press("u")
    expect(boss.locator(".vote")).to_have_count(3)
    with boss.expect_event("dialog", lambda dialog: dialog.dismiss() or "hana" in dialog.message):
        boss.get_by_role("button", name="Delete all 3").click()
    boss.locator("#search").get_by_role("textbox").clear()

    boss.get_by_role("tab", name="Review").click()
    expect(boss.locator("#annotators")).to_contain_text("hana 1 0%")
    boss.locator(".dispute button[data-word='しかし']").click()
    expect(boss.locator("#disputed")).to_have_text("Disagreements: 0")
    assert next(store.current()).label.adjudicated

    boss.get_by_role("tab", name="Data").click()
    boss.on("dialog", lambda dialog: dialog.accept())
    boss.get_by_text("Past imports").click()
    boss.get_by_role("button", name="Undo this import").click()
    expect(boss.locator("#label-count")).to_have_text("Labels: 1")
    boss.get_by_role("button", name="Delete all 3").click()
    expect(boss.locator("#label-count")).to_have_text("Labels: 0")
    boss.locator("#search").get_by_role("textbox").fill("皿")
    boss.locator("#see-unlabelled").click()
    boss.locator("#data").get_by_role("button", name="Purge the pair").click()
    expect(boss.locator("#label-count")).to_have_text("Pairs: 0")
    assert store.history(1) == []
