import re

from playwright.sync_api import expect


def test_the_page_turns_english_even_if_the_switch_comes_last(page, wait_on):
    held = []

    def hold_the_switch(route):
        """Gradio has a script for each kind of component, with a name that tells nothing."""
        script = route.fetch()
        return (
            held.append(route)
            if "-radio-label" in script.text()
            else route.fulfill(response=script)
        )

    page.route(re.compile(r"/assets/Index-.*\.js$"), hold_the_switch)
    page.reload(wait_until="commit")
    expect(page.locator("#masthead .tsunagi")).not_to_be_empty()
    wait_on(page, lambda: held)
    held[0].continue_()
    expect(page.get_by_label("English")).to_be_checked()
    expect(page.get_by_role("tab", name="Predict")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "en")
    page.get_by_label("日本語").check()
    expect(page.locator("html")).to_have_attribute("lang", "ja")
