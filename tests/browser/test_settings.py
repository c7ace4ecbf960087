from playwright.sync_api import expect

from db.accounts import Accounts
from db.projects import set_membership
from tests.workbench.test_leading import PASSWORD, SENSES, label_studio


def test_an_admin_sets_up_a_project_and_its_team_with_no_shell(
    tsunagi, store, serve, visit, tmp_path
):
    Accounts(store.database).add("boss", PASSWORD, is_admin=True)
    set_membership(store.database, "hana", None, [])
    tsunagi("versions", "export", "compact", tmp_path / "shared.zip")
    file = label_studio(tmp_path / "a.json", sure=["yes", "no"], relation=SENSES)
    url = serve()[1]
    page = visit(url, login=("boss", PASSWORD))
    page.on("dialog", lambda dialog: dialog.accept())

    def go_to(tab):
        page.get_by_role("tab", name=tab).click()

    def upload(button, path):
        with page.expect_file_chooser() as chooser:
            page.locator(button).click()
        chooser.value.set_files(path)

    go_to("Train")
    upload("#import-version", tmp_path / "shared.zip")
    expect(page.locator(".item[data-version=v1]")).to_contain_text("Imported from shared.zip")
    link = page.get_by_role("link", name="Export").get_attribute("href")
    assert "default-v1.zip" in page.request.get(f"{url}/{link}").headers["content-disposition"]

    go_to("Settings")
    page.locator("#account-name").fill("hana")
    for field in "#account-password", "#account-again":
        page.locator(field).fill(PASSWORD)
    page.locator("#add-account").click()
    expect(page.locator(".item[data-account=hana]")).to_be_visible()
    page.locator("#project-name").fill("pilot")
    upload("#labels-from-file", file)
    page.get_by_role("button", name="relation").click()
    expect(page.locator("#project-labels")).to_have_value("\n".join(SENSES))
    page.locator("#add-project").dblclick()
    page.locator("#open-project").click()
    expect(page.locator("#project")).to_have_value("pilot")
    go_to("Settings")
    page.locator("#rename-Cause").fill("Reason")
    page.locator("#rename-Cause").press("Enter")
    expect(page.locator("#own_labels .item b")).to_have_text(["Reason", *SENSES[1:]])
    page.locator("#cues-Reason").fill("だから、ので")
    page.locator("#cues-Reason").press("Enter")
    expect(page.locator("#cues-Reason")).to_have_value("だから ので")
    page.locator("#null-label").select_option("Addition")
    page.locator("#mark-null").click()
    expect(page.locator("#own_labels [role=status]")).to_contain_text("Addition is the null label")
    go_to("Data")
    upload("#upload", file)
    expect(page.locator("#column-label option")).to_contain_text(["sure", "relation"])
    expect(page.locator("#preview")).to_contain_text("6 labelled")

    go_to("Review")
    page.locator("#members summary").click()
    page.locator("[data-member=hana][data-role=lead]").click()
    expect(page.locator("#review .toast")).to_contain_text("hana is now a lead")
    expect(page.locator("#annotators")).to_contain_text("hana")
    page.locator("[data-member=hana][data-role='']").click()
    expect(page.locator("#review .toast")).to_contain_text("no longer")

    page.goto(f"{url}/?project=gone")
    expect(page.locator("#masthead [role=alert]")).to_contain_text("no project gone")
    page.get_by_role("link", name="Go to your projects").click()
    page.get_by_role("link", name="Log out").click()

    def log_in(password):
        page.locator("#login [name=username]").fill("hana")
        page.locator("#login [name=password]").fill(password)
        page.keyboard.press("Enter")
        expect(page.locator("#login")).to_be_hidden()

    log_in(PASSWORD)
    expect(page.locator("#no-project")).to_be_visible()
    go_to("Settings")
    page.locator("#own-current").fill(PASSWORD)
    for field in "#own-password", "#own-again":
        page.locator(field).fill("another one")
    page.locator("#change-password").click()
    expect(page.locator("#accounts [role=status]")).to_contain_text("is changed")
    page.reload()
    log_in("another one")

    set_membership(store.database, "hana", "annotator", [])
    page.goto(f"{url}/?project=pilot")
    page.locator("#not-a-member").get_by_role("link", name="Open default").click()
    expect(page.get_by_role("tab", name="Predict")).to_be_visible()
