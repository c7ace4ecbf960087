import io

import docx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from connective.pairs.pair import Pair
from db.labels.label import Label
from tests.browser.check_tab import check_tab, downloaded, labels, marks, open_file, settled
from tests.word_documents import document, paragraph, shown, style, table

TEXT = "<b>𠮷メモ</b>\r\n皿は安い。例えば、鍵は高い。\r\n第二章\r\n机は安い。だから、本は高い。\r\n"
TYPED = TEXT.replace("\r\n", "\n")
STEPS = "**/run/check_step*"


def test_files_and_decisions(page, store):
    box = check_tab(page)
    open_file(page, "原稿.txt", TEXT.encode("utf-16"))
    expect(marks(page, "unlikely")).to_have_text(["例えば", "だから"])
    expect(page.locator("#file-name")).to_have_text("原稿.txt")
    expect(page.locator("#shares .meter")).to_have_count(6)
    expect(page.locator("#colours")).to_contain_text("Unlikely")
    expect(page.locator(".accept[data-word='しかし']")).to_contain_text("however")
    page.locator(".accept[data-word='しかし']").click()
    page.keyboard.press("x")
    expect(marks(page, "dismissed")).to_have_text("だから")

    # They outlast an edit of their very sentences, a new check and a reload.
    box.press("Control+End")
    for _ in "高い。\n":
        box.press("ArrowLeft")
    page.keyboard.insert_text("少し")
    settled(page)
    page.reload()
    settled(page)
    wanted = TEXT.replace("例えば", "しかし").replace("本は", "本は少し")
    expect(box).to_have_value(wanted.replace("\r\n", "\n"))
    expect(marks(page, "accepted")).to_have_text("しかし")
    expect(marks(page, "dismissed")).to_have_text("だから")
    expect(page.locator("#tally")).to_contain_text("Findings: 0.")
    assert downloaded(page) == ("原稿.txt", wanted.encode("utf-16"))
    page.locator("#copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == box.input_value()

    box.fill("前書きです。\n" + box.input_value() + "おわり")  # as if pasted anew
    settled(page)
    expect(marks(page, "dismissed")).to_have_text("だから")
    open_file(page, "a.pdf", b"%PDF")
    expect(page.locator("#trouble")).to_contain_text("a.pdf")
    expect(page.locator("#file-name")).to_have_text("原稿.txt")
    assert labels(store) == []


def test_word_files(page):
    document = docx.Document()
    document.add_heading("皿は安い。例えば、鍵は高い。")
    document.add_paragraph("机は安い。例えば、").add_run("本は高い。").bold = True
    document.save(saved := io.BytesIO())
    box = check_tab(page)
    open_file(page, "a.docx", saved.getvalue())
    expect(marks(page, "unlikely")).to_have_count(1)
    page.locator(".accept[data-word='しかし']").click()
    runs = docx.Document(io.BytesIO(downloaded(page)[1])).paragraphs[1].runs
    assert [(run.text, run.bold) for run in runs] == [
        ("机は安い。しかし、", None),
        ("本は高い。", True),
    ]
    box.press("Control+End")
    box.press("Enter")
    page.keyboard.type("靴もだ。")
    name, content = downloaded(page)
    paragraphs = docx.Document(io.BytesIO(content)).paragraphs
    assert (name, [p.text for p in paragraphs]) == ("a.docx", box.input_value().split("\n"))
    settled(page)
    expect(marks(page, "unlikely")).to_have_count(0)
    expect(page.locator("#trouble")).to_be_hidden()

    # Without the original, nothing comes until the writer asks for plain text.
    page.evaluate(
        "new Promise((done) => (indexedDB.deleteDatabase('tsunagi').onsuccess = () => done()))"
    )
    page.reload()
    page.locator("#download").click()
    expect(page.locator("#trouble")).to_contain_text("Nothing was downloaded")
    assert downloaded(page, "#download-text") == ("a.txt", box.input_value().encode())


def test_what_word_cant_take(page):
    quoted = paragraph("皿は安い。例えば、鍵は高い。", properties=style("Q"))
    content = document(quoted, table(paragraph("𠮷"), paragraph(), paragraph("右")))
    box = check_tab(page)
    open_file(page, "a.docx", content)
    expect(page.locator("#advice")).to_contain_text("しかし")
    expect(page.locator(".accept")).to_have_count(0)
    for key in "Control+End", "Home", "Backspace":
        box.press(key)
    expect(page.locator("#trouble")).to_contain_text("Line 3: The line break at the edge of a cell")
    box.press("Control+z")
    expect(page.locator("#trouble")).to_be_hidden()
    box.press("ArrowLeft")
    page.keyboard.type("中")
    for key in "Control+a", "Delete":
        box.press(key)
    expect(page.locator("#replaced")).to_contain_text("a.docx")
    box.press("Control+z")
    assert shown(downloaded(page)[1]) == "皿は安い。例えば、鍵は高い。¶𠮷¶|中¶|右¶|"


def test_by_keyboard_and_on_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 667})
    check_tab(page).fill(TYPED)
    settled(page)
    for control in "#manuscript", ".accept >> nth=-1", "#dismiss":
        expect(page.locator(control)).to_be_in_viewport(ratio=1)
    expect(page.locator("#bars figcaption")).to_contain_text("How likely")
    page.locator(".accept").first.press("Enter")
    expect(page.locator(".accept").first).to_be_focused()
    settled(page)
    page.keyboard.press("a")
    expect(marks(page, "accepted")).to_have_count(2)
    expect(page.locator("#tally")).to_be_focused()
    page.locator("#undo").dblclick()
    expect(marks(page, "unlikely")).to_have_count(2)


def test_keys_and_the_input_method(page):
    box, asked = check_tab(page), []
    box.fill(TYPED)
    settled(page)
    current = page.locator("#manuscript [aria-current=true]")
    for key, word in ("Alt+n", "だから"), ("Alt+n", "例えば"), ("Alt+p", "だから"):
        box.press(key)
        expect(current).to_have_text(word)
    box.press("Alt+a")
    expect(marks(page, "accepted")).to_have_count(1)
    box.press("Control+z")
    expect(box).to_have_value(TYPED)
    expect(marks(page, "unlikely")).to_have_count(2)
    expect(page.locator("#tally")).not_to_contain_text("Decided")

    box.press("Control+End")
    page.on("request", lambda sent: "check_step" in sent.url and asked.append(sent.post_data_json))
    keyboard = page.context.new_cdp_session(page)
    page.clock.install()
    for reading in "x", "あ", "あm", "あめ":
        ends = {"selectionStart": len(reading), "selectionEnd": len(reading)}
        keyboard.send("Input.imeSetComposition", {"text": reading} | ends)
        box.dispatch_event(
            "keydown", {"key": "x", "code": "KeyX", "altKey": True, "isComposing": True}
        )
        page.clock.run_for(1000)  # longer than any pause in typing
    keyboard.send("Input.insertText", {"text": "雨"})
    box.press("x")
    settled(page)
    expect(box).to_have_value(TYPED + "雨x")
    expect(marks(page, "unlikely")).to_have_count(2)
    first_draft = asked[0]["data"][1]["draft"]
    assert first_draft["text"].startswith(TYPED + "雨")  # so no reading was sent before it
    assert len(first_draft["verdicts"]) >= 2  # which are not judged again


def test_saving_labels(page, store, wait_on):
    box = check_tab(page)
    box.fill(TYPED)
    expect(marks(page, "unlikely")).to_have_count(2)
    page.locator(".accept[data-word='しかし']").click()
    page.locator("#saving").click()
    expect(page.locator("#offer")).to_contain_text("(1)")
    assert labels(store) == []
    with page.expect_response(lambda answer: '"save"' in (answer.request.post_data or "")):
        page.locator("#save-earlier").click()
    earlier = store.save(Label(Pair("机は安い。", "本は高い。"), "でも", ["また"], "メモ")).label

    def becomes(*wanted):
        wait_on(page, lambda: labels(store) == list(wanted))

    page.context.set_offline(True)
    page.locator("#dismiss").click()
    box.press("Control+End")
    page.keyboard.insert_text("第三章\n靴は安い。例えば、傘は高い。")
    expect(page.locator("#trouble")).to_contain_text("doesn't answer")
    page.context.set_offline(False)
    page.reload()  # as Gradio does by itself, if it too noticed the drop
    becomes(("本は高い。", "だから"), ("鍵は高い。", "しかし"))
    expect(marks(page, "unlikely")).to_have_count(1)
    expect(page.locator("#trouble")).to_be_hidden()

    for word in "だから", "しかし":
        at = box.input_value().index(word) + 2
        box.evaluate("(box, at) => (box.setSelectionRange(at, at), box.click())", at)
        page.locator("#reopen").click()
    becomes(("本は高い。", "でも"))
    assert [event.label for event in store.current()] == [earlier]
    expect(marks(page, "unlikely")).to_have_text(["例えば", "だから", "例えば"])
    page.locator("#undo").click()
    becomes(("本は高い。", "でも"), ("鍵は高い。", "しかし"))
    page.locator("#redo").click()
    becomes(("本は高い。", "でも"))
    settled(page)

    def refuse(route):
        if route.request.post_data_json["data"][0] == "save":
            return route.fulfill(json={"data": [{"error": ["Not here.", "できません。"]}]})
        return route.continue_()

    page.route(STEPS, refuse)
    page.locator(".accept").first.click()
    expect(page.locator("#trouble span")).to_have_text("No label was saved: Not here.")
    expect(page.locator("#saving")).not_to_be_checked()
    expect(marks(page, "accepted")).to_have_count(1)


def test_what_was_not_checked(page):
    check_tab(page).fill("This is English.")
    expect(page.locator("#not-checked")).to_contain_text("isn't Japanese")
    expect(page.locator("#tally")).to_be_empty()
    page.get_by_label("日本語").check()
    expect(page.locator("#not-checked")).to_contain_text("日本語ではない")
    page.locator("#manuscript textarea").fill("犬および猫が対象だ。")
    page.locator("#koyobun").click()
    expect(marks(page, "house-style")).to_have_text("および")


def test_a_long_text(page):
    """A key would otherwise change a word that the writer can't see."""
    box, text = check_tab(page), "第一章\n\n" * 60 + "安いです。だが、重いです。"
    open_file(page, "a.txt", text.encode())
    expect(page.locator("#manuscript [aria-current=true]")).to_be_in_viewport()
    page.locator("#clear").click()
    page.evaluate("text => navigator.clipboard.writeText(text)", text + "\n\n第二章" * 60)
    box.press("Control+v")
    expect(page.locator("#manuscript [aria-current=true]")).to_be_in_viewport()


def test_the_route(serve):
    client = Client(serve()[1], verbose=False, analytics_enabled=False)
    found = client.predict(TEXT, "a.txt", api_name="/check")
    assert [row["line"] for row in found["findings"] if row["kind"] == "unlikely"] == [2, 4]
    assert "isn't Japanese" in client.predict("English.", api_name="/check")["not_checked"][0]
    with pytest.raises(AppError, match="no rule 'x'"):
        client.predict(TEXT, settings={"rules": {"x": "off"}}, api_name="/check")
