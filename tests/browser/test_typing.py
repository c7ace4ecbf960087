from playwright.sync_api import expect


def test_the_bars_follow_the_typing_but_not_the_input_method(serve, visit):
    page = visit(serve()[1])
    first, second = (page.locator(box).get_by_role("textbox") for box in ("#first", "#second"))
    joined, sent = page.locator(".joined"), []
    first.fill("皿は安い")
    expect(page.locator("#model_notice")).to_be_hidden()
    page.wait_for_timeout(2000)  # for the last poll of the model's arrival
    expect(page.locator("#predict")).not_to_have_attribute("inert", "")
    expect(page.get_by_role("alert")).to_have_count(0)  # half a pair is no mistake

    page.on("request", lambda request: "queue/join" in request.url and sent.append(request))
    second.focus()
    input_method = page.context.new_cdp_session(page)
    for text in "か", "かg", "かぎはたかい", "鍵は高い":
        input_method.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": 0, "selectionEnd": 0}
        )
        page.wait_for_timeout(200)
    second.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    page.wait_for_timeout(200)
    assert sent == []
    input_method.send("Input.insertText", {"text": "鍵は高い"})
    expect(joined).to_have_text("皿は安い。しかし、鍵は高い")
    expect(second).to_be_focused()
    second.press("Backspace")
    expect(joined).to_contain_text("鍵は高")
    expect(joined).not_to_contain_text("高い")

    # An answer that is held up can't come after a newer one.
    held = []
    page.route("**/queue/join*", lambda route: held.append(route), times=1)
    for text in "本は高い", "傘は高い":
        second.fill(text)
        page.wait_for_timeout(400)
    held[0].continue_()
    expect(page.locator("#predict")).not_to_have_attribute("inert", "")
    expect(joined).to_contain_text("傘は高い")

    page.get_by_role("button", name="雨が降った").click()
    expect(joined).to_contain_text("試合は中止になった")
    expect(first).to_have_value("雨が降った。")

    # What is typed while the scripts load gets its bars too.
    held.clear()
    page.route("**/tsunagi/typing.js", lambda route: held.append(route))
    page.reload(wait_until="commit")
    first.fill("皿は安い")
    second.fill("鍵は高い")
    page.wait_for_timeout(500)
    held[0].continue_()
    expect(joined).to_have_text("皿は安い。しかし、鍵は高い")
