"""The Check tab's Undo and Redo, and the draft that the browser keeps."""

import json
import random
from typing import NamedTuple

from playwright.sync_api import expect

from connective.formats.documents.manuscript import Manuscript
from tests.browser.check_tab import check_tab, downloaded, labels, marks, open_file, settled
from tests.word_documents import document, paragraph, shown, style, table

LINES = ["傘は安い。例えば、靴は高い。", "第二章", "鍵は安い。だから、皿は高い。", "第三章"]
TEXT = "\n".join(LINES)
KEY = "tsunagi-draft:/:default:"


def select(box, start, end):
    box.evaluate("(box, ends) => (box.focus(), box.setSelectionRange(...ends))", [start, end])


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("Control+v")


def compose(page, *readings, chosen):
    """As an input method does. An empty `chosen` cancels."""
    keyboard = page.context.new_cdp_session(page)
    for reading in *readings, *[""] * (not chosen):
        ends = {"selectionStart": len(reading), "selectionEnd": len(reading)}
        keyboard.send("Input.imeSetComposition", {"text": reading} | ends)
    if chosen:
        keyboard.send("Input.insertText", {"text": chosen})
    keyboard.detach()


def press(box, key, *values):
    for value in values:
        box.press(key)
        expect(box).to_have_value(value)


def test_steps_of_typing(page):
    box = check_tab(page)
    box.press_sequentially("雨だ。風も")
    compose(page, "つ", "つよ", "つよい", chosen="強い")
    for _ in range(2):
        box.press("Backspace")
    page.get_by_label("日本語").check()
    expect(page.locator("#undo")).to_contain_text("元に戻す")
    press(box, "Control+z", "雨だ。風も強い", "雨だ。風も", "雨だ。")
    compose(page, "あ", chosen="")
    press(box, "Control+Shift+z", "雨だ。風も")
    box.evaluate("() => document.execCommand('undo')")  # as the browser's own menu would
    box.press("Control+z")
    press(box, "Control+y", "雨だ。")


def test_another_text_has_another_history(page):
    page.on("dialog", lambda dialog: dialog.accept())
    box = check_tab(page)
    box.press_sequentially("古い下書き")
    page.locator("#clear").click()
    box.press_sequentially("新しい下書き")
    press(box, "Control+z", "", "")
    press(box, "Control+y", "新しい下書き", "新しい下書き")

    other = page.context.new_page()
    other.goto(page.url)
    check_tab(other).press("Control+End")
    other.keyboard.type("だ。メモ")
    expect(box).to_have_value("新しい下書きだ。メモ")
    press(box, "Control+z", "新しい下書きだ。")
    expect(other.locator("#manuscript textarea")).to_have_value("新しい下書きだ。")
    other.close()

    open_file(page, "a.docx", content := document(paragraph("雨だ。")))
    expect(box).to_have_value("雨だ。")
    press(box, "Control+z", "雨だ。")
    press(box, "Control+y", "雨だ。")
    assert downloaded(page) == ("a.docx", content)


def test_decisions_and_their_labels(page, store, wait_on):
    box = check_tab(page)

    def becomes(*wanted):
        wait_on(page, lambda: labels(store) == sorted(wanted))

    open_file(page, "a.txt", TEXT.encode())
    page.locator("#saving").click()
    for left in 2, 1:
        expect(marks(page, "unlikely")).to_have_count(left)
        page.locator(".accept[data-word='しかし']").click()
    both, fixed = [("靴は高い。", "しかし"), ("皿は高い。", "しかし")], box.input_value()
    select(box, at := fixed.rindex("しかし") + 2, at + 1)
    page.keyboard.type("も")
    press(box, "Alt+u", fixed, TEXT.replace("例えば", "しかし"))
    becomes(both[0])
    press(box, "Control+y", fixed)
    expect(marks(page, "accepted")).to_have_count(2)
    becomes(*both)

    box.press("Control+a")
    paste(page, "別の文章だ。")
    expect(page.locator("#file-name")).to_be_empty()
    settled(page)
    expect(page.locator("#tally")).not_to_contain_text("Decided")
    assert downloaded(page)[0] == "text.txt"
    press(box, "Control+z", fixed)
    expect(page.locator("#file-name")).to_have_text("a.txt")
    expect(marks(page, "accepted")).to_have_count(2)
    becomes(*both)


def test_a_draft_of_the_first_format(page, store, wait_on):
    """As commit bda097c left it, with one label still to save."""
    heading = paragraph("皿は安い。例えば、鍵は高い。", properties=style("H"))
    box = check_tab(page)
    open_file(page, "a.docx", document(heading, table(paragraph("本は安い。例えば、傘は高い。"))))
    expect(marks(page, "unlikely")).to_have_count(1)
    text = "皿は安い。例えば、鍵は高い。\n本は安い。しかし、傘は高い。"
    decision = {
        **{"start": 20, "end": 23, "kind": "unlikely", "written": "例えば", "fingerprint": "0"},
        **{"why": ["Why.", "理由。"], "suggestions": [], "pair": ["本は安い。", "傘は高い。"]},
        **{"bars": [["しかし", 0.9]], "model": "tiny", "word": "しかし", "state": "accepted"},
        **{"toSave": True, "was": "例えば", "isAdrift": False},
    }
    draft = {
        **{"text": text, "name": "a.docx", "outline": [[0, 15, True]], "isEdited": True},
        **{"marks": [], "decisions": [decision], "verdicts": {}, "isKoyobun": False},
        **{"isSaving": True, "unsaving": []},
    }
    settled(page)
    page.evaluate("entry => localStorage.setItem(...entry)", [KEY, json.dumps(draft)])
    page.reload()
    expect(box).to_have_value(text)
    expect(marks(page, "accepted")).to_have_text("しかし")
    settled(page)
    expect(marks(page, "unlikely")).to_have_count(0)
    assert shown(downloaded(page)[1]) == text.replace("\n", "¶") + "¶|"
    wait_on(page, lambda: ("傘は高い。", "しかし") in labels(store))
    box.evaluate("box => (box.setSelectionRange(21, 21), box.click())")
    page.locator("#reopen").click()
    expect(box).to_have_value(text.replace("しかし", "例えば"))
    wait_on(page, lambda: labels(store) == [])


class State(NamedTuple):
    text: str
    name: str
    decided: int


class Walk:
    """The model is a list of states and a place in it. Each action here is one step."""

    ACTIONS = ["paste", "compose", "cut", "decide", "undo", "undo", "redo"] * 3 + [
        "reload",
        "paste_over",
    ]

    def __init__(self, page, seed):
        self.page, self.box, self.random = page, check_tab(page), random.Random(seed)
        self.states, self.at = [State(TEXT, "a.docx", 0)], 0

    @property
    def state(self):
        return self.states[self.at]

    def goes_to(self, **changed):
        self.states[self.at + 1 :] = [self.state._replace(**changed)]
        self.at += 1

    def replace(self, new, least=0):
        """Selects a part, but never all."""
        text = self.state.text
        start = self.random.randint(1, len(text) - least)
        end = start + self.random.choice([least, least, 2])
        select(self.box, *(len(text[:at].encode("utf-16-le")) // 2 for at in (start, end)))
        if text[start:end] != new:
            self.goes_to(text=text[:start] + new + text[end:])

    def paste(self):
        self.replace(new := self.random.choice(["𠮷", "\n", "机は安い。例えば、本は高い。"]))
        paste(self.page, new)

    def compose(self):
        self.replace("雨")
        compose(self.page, "あ", "あm", "あめ", chosen="雨")

    def cut(self):
        self.replace("", least=1)
        self.page.keyboard.press("Delete")

    def paste_over(self):
        self.box.press("Control+a")
        new = f"別の文章は、前と違う{self.random.random()}。本は安い。例えば、机は高い。"
        paste(self.page, new)
        self.goes_to(text=new, name="", decided=0)

    def decide(self):
        settled(self.page)
        if not (found := self.stored()["marks"]):
            return
        self.page.locator("#next").click()
        mark = found[int(self.page.locator("#position").inner_text().split()[0]) - 1]
        units = self.state.text.encode("utf-16-le")
        is_accepted = mark["suggestions"] and self.random.random() < 0.7
        if is_accepted:
            start, end, new = map(mark["suggestions"][0].get, ("start", "end", "text"))
            units = units[: 2 * start] + new.encode("utf-16-le") + units[2 * end :]
        self.page.keyboard.press("a" if is_accepted else "x")
        self.goes_to(text=units.decode("utf-16-le"), decided=self.state.decided + 1)

    def undo(self):
        self.box.press(self.random.choice(["Control+z", "Alt+u"]))
        self.at = max(0, self.at - 1)

    def redo(self):
        self.box.press(self.random.choice(["Control+y", "Control+Shift+z", "Alt+r"]))
        self.at = min(len(self.states) - 1, self.at + 1)

    def reload(self):
        self.page.reload()

    def compare(self):
        expect(self.box).to_have_value(self.state.text)
        stored, units = self.stored(), self.state.text.encode("utf-16-le")
        name = self.page.locator("#file-name").text_content()
        assert (stored["text"], name, len(stored["decisions"])) == self.state
        for decision in stored["decisions"]:
            if decision["word"] not in ("", "なし") and not decision.get("isAdrift"):
                assert units.startswith(decision["word"].encode("utf-16-le"), 2 * decision["start"])

    def stored(self):
        return json.loads(self.page.evaluate("key => localStorage[key]", KEY))

    def compare_download(self):
        name, content = downloaded(self.page)
        assert name == (self.state.name or "text.txt")
        assert Manuscript.from_bytes(content, name).text == self.state.text


def test_a_random_walk(page):
    walk = Walk(page, seed=1)
    open_file(page, "a.docx", content := document(*map(paragraph, LINES)))
    expect(walk.box).to_have_value(TEXT)
    for number in range(1, 51):
        getattr(walk, walk.random.choice(walk.ACTIONS))()
        walk.compare()
        if number % 10 == 0:
            walk.compare_download()
    while walk.at:
        walk.undo()
        walk.compare()
    assert downloaded(page) == ("a.docx", content)
