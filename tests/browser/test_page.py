import json

from playwright.sync_api import expect

from db.transfer.importing import import_labels
from tests.toys import toy_pairs, write_pairs


def ask(page, first, second):
    page.locator("#first").get_by_role("textbox").fill(first)
    page.locator("#second").get_by_role("textbox").fill(second)
    page.locator("#second").get_by_role("textbox").press("Enter")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def bar(page, word):
    return page.locator(f".choose[data-word='{word}']")


def test_the_whole_loop(serve, visit, store, tmp_path):
    page = visit(serve()[1])
    page.get_by_role("button", name="Options").click()
    page.get_by_label("The paper's 21").check()
    ask(page, "皿は安い", "鍵は高い")
    expect(page.locator(".joined")).to_have_text("皿は安い。しかし、鍵は高い")
    expect(page.locator("#predict .chart .point")).to_have_count(21)

    bar(page, "だが").dblclick()
    expect(page.locator("#saved")).to_contain_text("Saved label: だが")
    [event] = store.current()
    assert (event.label.pair.second, len(store.history(event.pair_id))) == ("鍵は高い", 1)

    open_tab(page, "Train")
    expect(page.locator("#readiness")).to_contain_text("Labels to learn from: 1.")
    open_tab(page, "Data")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import pairs or text").click()
    others = [pair for pair in toy_pairs(120, しかし="だが") if pair.key != event.label.pair.key]
    chooser.value.set_files(write_pairs(tmp_path / "more.jsonl", others))
    expect(page.locator("#preview")).to_contain_text(f"{len(others)} labelled")
    assert store.counts() == {"だが": 1}
    page.locator("#confirm-import").click()
    expect(page.locator("#import-report")).to_contain_text(f"{len(others)} added")
    expect(page.locator("#label-count")).to_contain_text(str(len(others) + 1))
    with page.expect_download() as download:
        page.get_by_role("link", name="JSONL").click()
    rows = list(map(json.loads, download.value.path().read_text(encoding="utf-8").splitlines()))
    assert (len(rows), rows[0]["connective"], rows[0]["model_said"]) == (
        len(others) + 1,
        "だが",
        "しかし",
    )

    open_tab(page, "Train")
    page.locator("#retrain").click()
    expect(page.locator("#train progress")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text(
        "v1 is live. Corrections that now lead", timeout=120_000
    )
    expect(page.locator("#train .chart .js-line")).to_have_count(1)
    page.locator("#retrain").click()
    expect(page.locator("#nothing-new")).to_contain_text("Nothing new to learn")
    open_tab(page, "Predict")
    expect(page.locator("#model")).to_have_text("v1")
    expect(page.locator("#choose-1")).to_have_attribute("data-word", "だが")

    open_tab(page, "Evaluate")
    page.get_by_role("button", name="Measure").click()
    expect(page.locator("#figures")).to_contain_text("Accuracy 1.000")
    expect(page.locator("#trained-on")).to_contain_text("the model was trained on them")
    expect(page.locator("#evaluate .chart .hm")).to_have_count(1)

    open_tab(page, "Train")
    page.locator("#roll-back").click()
    expect(page.locator("#verdict")).to_have_count(0)
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("[data-action=delete][data-version=v1]").click()
    expect(page.locator("[data-version=v1]")).to_have_count(0)
    open_tab(page, "Predict")
    expect(page.locator("#choose-1")).to_have_attribute("data-word", "しかし")
    expect(page.locator(".joined")).to_have_text("皿は安い。だが、鍵は高い")  # the label


def test_the_keyboard_and_the_other_labels(serve, visit, store, wait_on):
    page = visit(serve()[1])
    saved = page.locator("#saved")
    ask(page, "dogs", "cats")
    expect(page.get_by_role("alert")).to_contain_text("doesn't look like Japanese")
    ask(page, "皿は安い", "でも、鍵は高い")
    expect(page.locator("#headline")).to_contain_text("Your own でも ranks")
    expect(page.locator(".choose")).to_have_count(10)
    best, second = (page.locator(".choose").nth(n).get_attribute("data-word") for n in (0, 1))

    page.locator("#first").get_by_role("textbox").dispatch_event("keydown", {"code": "Digit2"})
    page.dispatch_event("body", "keydown", {"key": "3", "code": "Digit3", "isComposing": True})
    page.keyboard.press("1")
    page.keyboard.press("Shift+2")
    expect(saved).to_contain_text(f"also fits: {second}")
    assert [step.label.words for step in store.history(1)] == [[best], [best, second]]
    page.keyboard.press("u")
    expect(saved).not_to_contain_text("also fits")
    page.keyboard.press("n")
    expect(saved).to_contain_text("Saved label: なし")

    page.get_by_text("Another connective, or none of these").click()
    page.locator("#note").fill("<b>それはさておき</b>")
    page.locator("#note").press("Enter")
    expect(saved).to_contain_text("その他（<b>それはさておき</b>）")
    page.locator("#explain").click()
    expect(page.locator("#meaning h2")).to_have_text(f"Why {best}?")
    expect(page.locator("#alternative h2")).to_have_text("Why not でも?")  # as it was typed
    page.locator(f"#why button[data-word={second}]").click()
    expect(page.locator("#alternative h2")).to_have_text(f"Why not {second}?")
    page.locator("#ask-about").select_option("なぜなら")
    expect(page.locator("#verdict")).to_contain_text("should end in からだ")

    # Keys that come before the answer wait for it, and label the new pair.
    held = []
    page.route("**/queue/join*", lambda route: held.append(route), times=1)
    page.locator("#first").get_by_role("textbox").fill("机は安い")
    page.keyboard.press("Enter")
    page.keyboard.insert_text("本は高い")
    for key in "Enter", "1", "2", "3", "u":
        page.keyboard.press(key)
    expect(page.locator("#explanation")).to_be_hidden()
    wait_on(page, lambda: held)
    assert store.counts() == {"その他": 1}
    held[0].continue_()
    expect(saved).to_contain_text("Undone")
    expect(page.locator(".joined")).to_contain_text("本は高い")
    runner_up = page.locator("#choose-2").get_attribute("data-word")
    assert store.counts() == {"その他": 1, runner_up: 1}

    # The focus stays, a repeated save is no step, and Undo goes back into the pair before.
    page.locator("#choose-2").focus()
    page.keyboard.press("Enter")
    expect(saved).not_to_contain_text("Undone")
    expect(page.locator("#choose-2")).to_be_focused()
    for _ in range(3):
        page.keyboard.press("u")
    expect(saved).to_contain_text("Undone: 皿は安い／その他")
    assert store.counts() == {"なし": 1}


def test_an_exercise_and_candidates_on_a_phone(serve, visit):
    page = visit(serve()[1], viewport={"width": 375, "height": 667})
    page.get_by_label("日本語").check()
    expect(page.get_by_role("tab", name="予測")).to_be_visible()
    page.reload()
    expect(page.get_by_role("tab", name="予測")).to_be_visible()
    page.locator("#first").get_by_role("textbox").fill(
        "皿は安い。（　）、鍵は高い。1 また 2 しかし"
    )
    expect(page.locator(".joined")).to_have_text("皿は安い。しかし、鍵は高い。")
    expect(page.locator(".choose")).to_have_count(2)
    for part in ".joined", "#choose-2":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.locator("#first").get_by_role("textbox").fill("皿は安い。（　）、鍵は高い。")
    page.locator("#candidates").get_by_role("textbox").fill("でも、だから、そればかりか")
    expect(page.locator(".choose")).to_have_count(3)
    expect(page.locator("#choose-1")).to_have_attribute("data-word", "でも")
    bar(page, "そればかりか").click()
    expect(page.locator("#saved")).to_contain_text("その他（そればかりか）")


def test_the_data_tab_on_a_phone_in_japanese(serve, visit, store, tmp_path):
    import_labels(store, write_pairs(tmp_path / "a.jsonl", toy_pairs(40)))
    page = visit(serve()[1], "ja-JP", viewport={"width": 375, "height": 700}, color_scheme="dark")
    markup = "<img src=x onerror=alert(1)>${7*7}{{7*7}}だ"
    ask(page, markup, "鍵は高い")
    expect(page.locator(".joined")).to_contain_text(markup)
    colours = "(parts, style) => parts.map((part) => getComputedStyle(part)[style])"
    expect(page.locator("#predict .point path")).to_have_count(10)
    of_bars = page.locator("#predict .point path").evaluate_all(colours, "fill")
    assert page.locator(".choose .dot").evaluate_all(colours, "backgroundColor") == of_bars
    assert of_bars[0] in page.locator("#predict aside .dot").evaluate_all(
        colours, "backgroundColor"
    )
    page.locator("#choose-none").click()
    expect(page.locator("#saved")).to_contain_text("保存しました")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("#first").bounding_box()["width"] > 200
    page.get_by_role("button", name="詳細設定").click()
    expect(page.locator("#predict-controls label").first).to_be_visible()
    is_cut = "(parts) => parts.some((part) => part.scrollWidth > part.clientWidth)"
    assert not page.locator(".names > *, #predict-controls label").evaluate_all(is_cut)

    open_tab(page, "データ")
    page.locator("#labels-next").click()
    expect(page.locator("#labels-page")).to_have_text("2 / 3")
    page.locator("#filter-connective").select_option("また")
    expect(page.locator("#label-count")).to_contain_text(f" {store.counts()['また']} ")
    page.locator("#filter-connective").select_option("")
    expect(page.locator("#label-count")).to_contain_text("41")
    page.locator("#search").get_by_role("textbox").fill("onerror")
    expect(page.locator("#data .item")).to_have_count(1)
    expect(page.locator("#data .item")).to_contain_text(markup)

    page.locator("#own-word").fill("てか")
    page.locator("#own-relation").fill("<i>雑談")
    page.get_by_role("button", name="追加").click()
    expect(page.locator("#data .notice")).to_contain_text("追加しました")
    page.get_by_role("button", name="編集").click()
    page.locator("#data .item select").select_option("てか")
    page.locator("#edit-also-fits").fill("しかっし")
    page.get_by_role("button", name="保存").click()
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.locator("#edit-also-fits").fill("しかし")
    page.get_by_role("button", name="保存").click()
    expect(page.locator("#data .item .word")).to_have_text("てか")
    page.get_by_role("button", name="外す").click()
    expect(page.get_by_role("alert")).to_contain_text("ラベル1件")
    page.get_by_role("button", name="削除").click()
    expect(page.locator("#data .item")).to_have_count(0)
    page.locator("#data").get_by_role("button", name="取り消す").click()
    expect(page.locator("#data .item .word")).to_have_text("てか")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
