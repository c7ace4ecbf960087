from playwright.sync_api import expect

from connective.pairs.pair import Pair
from db.accounts import Accounts
from tests.toys import toy_pairs, write_pairs


def test_a_member_lands_in_their_project_and_labels_with_its_own_keys(
    tsunagi, store, serve, visit, tmp_path
):
    for name in "boss", "hana":
        Accounts(store.database).add(name, "long enough", is_admin=name == "boss")
    (tmp_path / "labels.csv").write_text(
        "label,key,connectives\n<b>Turn,t,しかし\nMore,m,また\n", encoding="utf-8"
    )
    tsunagi("project", "add", "談話", "--labels", tmp_path / "labels.csv")
    tsunagi("project", "members", "談話", "--add", "hana")
    tsunagi("project", "members", "default", "--remove", "hana")
    pairs = [Pair(pair.first, pair.second) for pair in toy_pairs(2)]
    tsunagi("import", write_pairs(tmp_path / "a.jsonl", pairs), "--project", "談話")
    url = serve()[1]

    hana = visit(url, login=("hana", "long enough"))
    expect(hana.locator("#project")).to_have_value("談話")
    expect(hana.get_by_role("tab", name="Check")).to_be_hidden()
    hana.get_by_role("tab", name="Annotate").click()
    expect(hana.locator("#annotate .bar b")).to_have_text(["<b>Turn", "More"])
    hana.keyboard.press("t")
    expect(hana.locator("#last")).to_contain_text("Saved: <b>Turn")

    boss = visit(url, login=("boss", "long enough"))
    boss.locator("#project").select_option("談話")
    expect(boss.get_by_role("tab", name="Check")).to_be_hidden()
    boss.get_by_role("tab", name="Review").click()
    expect(boss.locator("#annotators .day")).to_have_text(["1"])
    boss.get_by_role("tab", name="Annotate").click()
    boss.locator("#policy summary").click()
    boss.locator("#policy-people").fill("many")
    boss.get_by_role("button", name="Save the settings").click()
    expect(boss.locator("#policy-people + [role=alert]")).to_contain_text("whole number")
    boss.get_by_role("tab", name="Data").click()
    with boss.expect_download() as download:
        boss.get_by_role("link", name="JSONL").first.click()
    assert '"label": "<b>Turn"' in download.value.path().read_text(encoding="utf-8")
    assert store.counts() == {}

    phone = visit(url, "ja-JP", ("hana", "long enough"), viewport={"width": 390, "height": 800})
    menu = phone.locator("#project").bounding_box()
    assert (
        menu["x"] + menu["width"] <= phone.locator("label", has_text="日本語").bounding_box()["x"]
    )
