from playwright.sync_api import expect

from db.accounts import Accounts

PASSWORD = "long enough"


def log_in(page, name, password):
    page.locator("#login [name=username]").fill(name)
    page.locator("#login [name=password]").press_sequentially(password)
    page.keyboard.press("Enter")


def test_a_login_is_asked_for_in_place_and_what_was_typed_is_kept(serve, visit, store):
    def votes():
        return [(e.label.annotator, e.label.connective) for e in store.current(votes=True)]

    accounts, page = Accounts(store.database), visit(serve()[1])
    first = page.locator("#first").get_by_role("textbox")
    first.fill("机は安い")
    page.locator("#second").get_by_role("textbox").fill("本は高い")
    expect(page.locator("#choose-1")).to_have_attribute("data-word", "しかし")

    accounts.add("boss", PASSWORD, is_admin=True)
    # Not a real click: a request in the background may have raised the form already.
    page.locator("#choose-1").dispatch_event("click")
    expect(page.locator("#login")).to_contain_text("Tsunagi has accounts now")
    assert votes() == []
    log_in(page, "boss", PASSWORD)
    expect(page.locator("#saved")).to_contain_text("しかし")
    expect(page.locator("#visitor")).to_contain_text("boss")

    accounts.set_password("boss", "u12345 new one")  # whose keys are shortcuts on the page
    page.locator("#choose-none").dispatch_event("click")
    expect(page.locator("#login")).to_contain_text("Your login has ended")
    log_in(page, "boss", PASSWORD)
    expect(page.locator("#login [role=alert]")).to_have_text("Wrong name or password.")
    assert votes() == [("boss", "しかし")]
    page.locator("#login [name=password]").clear()
    log_in(page, "boss", "u12345 new one")
    expect(page.locator("#saved")).not_to_contain_text("しかし")
    expect(first).to_have_value("机は安い")
    assert (votes(), len(store.history(1))) == ([("boss", "なし")], 2)

    accounts.add("hana", PASSWORD)
    accounts.set_password("boss", PASSWORD)
    page.locator("#choose-1").dispatch_event("click")
    log_in(page, "hana", PASSWORD)
    expect(page.locator("#visitor")).to_contain_text("hana")
    assert votes() == [("boss", "なし")]
    page.get_by_role("link", name="Log out").click()
    expect(page.locator("#login")).to_be_visible()
    assert page.request.get(f"{page.url}config").status == 401
