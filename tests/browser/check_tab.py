"""What the tests of the Check tab do on it."""

from playwright.sync_api import expect


def check_tab(page):
    page.get_by_role("tab", name="Check").click()
    return page.locator("#manuscript textarea")


def marks(page, kind):
    return page.locator(f"#manuscript .joint[data-kind={kind}]")


def settled(page):
    expect(page.locator("#tally")).to_have_attribute("aria-busy", "false")


def open_file(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open a file").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def downloaded(page, button="#download"):
    with page.expect_download() as download:
        page.locator(button).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def labels(store):
    return sorted((e.label.pair.second, e.label.connective) for e in store.current())
