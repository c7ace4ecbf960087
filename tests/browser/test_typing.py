"""The bars follow the typing. The page's clock is run on by hand past each pause."""

import pytest
from playwright.sync_api import expect

PAUSE_MS = 1000  # longer than the one after which the page asks


@pytest.fixture
def boxes(page):
    return [page.locator(box).get_by_role("textbox") for box in ("#first", "#second")]


def test_the_bars_follow_the_typing_but_not_the_input_method(page, boxes):
    (first, second), joined, sent = boxes, page.locator(".joined"), []
    page.clock.install()
    first.fill("皿は安い")
    page.clock.run_for(PAUSE_MS)
    expect(page.locator("#model_notice")).to_be_hidden()
    expect(page.locator("#predict")).not_to_have_attribute("inert", "")
    expect(page.get_by_role("alert")).to_have_count(0)  # half a pair is no mistake

    page.on("request", lambda request: sent.append(request.post_data or ""))
    second.focus()
    input_method, readings = page.context.new_cdp_session(page), ["かg", "かぎはたかい", "鍵は高井"]
    for text in readings:
        input_method.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": 0, "selectionEnd": 0}
        )
        page.clock.run_for(PAUSE_MS)
    second.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    input_method.send("Input.insertText", {"text": "鍵は高い"})
    expect(joined).to_have_text("皿は安い。しかし、鍵は高い")
    assert [text for text in [*readings, "鍵は高い"] if text in "".join(sent)] == ["鍵は高い"]
    expect(second).to_be_focused()
    second.press("Backspace")
    expect(joined).to_contain_text("鍵は高")
    expect(joined).not_to_contain_text("高い")

    page.get_by_role("button", name="雨が降った").click()
    expect(joined).to_contain_text("試合は中止になった")
    expect(first).to_have_value("雨が降った。")


def test_an_answer_that_is_held_up_cannot_come_after_a_newer_one(page, boxes, wait_on):
    (first, second), held = boxes, []

    def hold_the_older(route):
        is_older = not held and "本は高い" in route.request.post_data
        return held.append(route) if is_older else route.continue_()

    page.clock.install()
    page.route("**/queue/join*", hold_the_older)
    first.fill("皿は安い")
    second.fill("本は高い")
    wait_on(page, lambda: held)
    second.fill("傘は高い")
    page.clock.run_for(PAUSE_MS)
    held[0].continue_()
    expect(page.locator("#predict")).not_to_have_attribute("inert", "")
    expect(page.locator(".joined")).to_contain_text("傘は高い")


def test_what_is_typed_while_the_scripts_load_gets_its_bars(page, boxes, wait_on):
    (first, second), held = boxes, []
    page.route("**/tsunagi/typing.js", lambda route: held.append(route))
    page.reload(wait_until="commit")
    first.fill("皿は安い")
    second.fill("鍵は高い")
    wait_on(page, lambda: held)
    held[0].continue_()
    expect(page.locator(".joined")).to_have_text("皿は安い。しかし、鍵は高い")
