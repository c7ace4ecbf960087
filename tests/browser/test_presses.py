"""A button acts once, on what it names, and as the person whom its tab shows."""

from playwright.sync_api import expect

from connective.pairs.pair import Pair
from db.accounts import Accounts
from db.annotation.policy import Policy, set_policy
from db.labels.label import Label
from db.transfer.importing import import_labels
from tests.toys import toy_pairs, write_pairs

PASSWORD = "long enough"


def ask(page, first, second):
    page.locator("#first").get_by_role("textbox").fill(first)
    page.keyboard.press("Enter")
    page.keyboard.insert_text(second)
    page.keyboard.press("Enter")


def test_keys_that_wait_label_their_own_pairs_and_undo_names_what_it_undid(serve, visit, store):
    page = visit(serve()[1])
    saved, joined = page.locator("#saved"), page.locator(".joined")
    ask(page, "皿は安い", "鍵は高い")
    expect(joined).to_contain_text("鍵は高い")
    held = []

    def hold_first_pair(route):
        is_first = not held and "机は" in route.request.post_data
        return held.append(route) if is_first else route.continue_()

    page.route("**/queue/join*", hold_first_pair)
    for first, key in ("机は安い", "n"), ("傘は安い", "2"), ("本は安い", "1"):
        ask(page, first, "鍵は高い")
        page.keyboard.press(key)
    assert store.counts() == {}
    held[0].continue_()
    expect(joined).to_contain_text("本は安い")
    expect(saved).to_contain_text("Saved label")
    labels = [event.label for event in store.current()]
    assert [label.pair.first for label in labels] == ["机は安い", "傘は安い", "本は安い"]
    assert [labels[0].connective, labels[2].connective] == ["なし", labels[2].model_said]

    runner_up = page.locator("#choose-2").get_attribute("data-word")
    for key in "Shift+2", "u":
        page.keyboard.press(key)
    expect(saved).to_contain_text(f"Undone: adding {runner_up}.")
    page.get_by_text("Another connective, or none of these").click()
    page.locator("#note").fill("それはさておき")
    page.keyboard.press("Enter")
    expect(joined).to_have_text("本は安い。それはさておき、鍵は高い")


def test_a_second_press_does_nothing_and_a_stale_tab_saves_nothing(serve, visit, store, tmp_path):
    pairs = toy_pairs(6)
    for pair in pairs[:4]:
        store.save(Label(pair, "また", note="\n一\n二", annotator="hana"))
        store.save(Label(pair, "でも", annotator="taro"))
    waiting = [Pair(pair.first, pair.second) for pair in pairs[4:]]
    import_labels(store, write_pairs(tmp_path / "a.jsonl", waiting))
    set_policy(store.database, Policy(strategy="in_order", blind=True))
    for name in "boss", "hana":
        Accounts(store.database).add(name, PASSWORD, is_admin=name == "boss")
    page = visit(serve()[1], login=("boss", PASSWORD), deliberate=False)

    # Once a dispute is ruled on, the next one's button is in the same place.
    page.get_by_role("tab", name="Review").click()
    page.locator(".dispute form button").first.hover()
    for clicks, left in (1, 3), (2, 3):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.locator("#disputed")).to_have_text(f"Disagreements: {left}")
    page.locator(".dispute form button").first.focus()
    for key in "Enter", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#disputed")).to_have_text("Disagreements: 2")

    page.get_by_role("tab", name="Data").click()
    newest = page.locator("#data .item").first
    newest.locator(".vote", has_text="hana").get_by_role("button", name="Edit").click()
    expect(page.locator("#edit-note")).to_have_value("\n一\n二")
    page.locator("#edit-connective").select_option("しかし")
    page.locator("#edit-also-fits").fill("でも")
    page.locator("#make-question").click()
    expect(newest.locator(".question")).to_have_text("Check question")
    assert [store.history(n)[-1].label.adjudicated for n in (1, 2, 3)] == [True, True, False]
    answer = store.history(4)[-1].label
    assert (answer.words, answer.note) == (["しかし", "でも"], "\n一\n二")

    # Keys that come before the next pair is shown are for the pair that is.
    page.get_by_role("tab", name="Annotate").click()
    page.locator("#start").click()
    expect(page.locator("#task")).to_have_attribute("data-pair", "5")
    held = []
    page.route("**/run/predict*", lambda route: held.append(route), times=1)
    with page.expect_request("**/run/predict*"):
        for key in "Shift+2", "1", "3":
            page.keyboard.press(key)
    held[0].continue_()
    expect(page.locator("#task")).to_have_attribute("data-pair", "6")
    assert [len(event.label.words) for event in store.history(5)] == [2]

    page.request.post(f"{page.url}login", form={"username": "hana", "password": PASSWORD})
    page.locator("#annotate [data-word='なし']").dispatch_event("click")
    expect(page.locator("#login")).to_contain_text("This tab is boss's, but hana has logged in")
    assert store.history(6) == []
    page.locator("#login [name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#last")).to_contain_text("なし")
    assert [(e.label.annotator, e.label.connective) for e in store.history(6)] == [("boss", "なし")]
