from dataclasses import replace

from playwright.sync_api import expect

from connective.inference.versions.registry import Registry


def test_a_version_set_aside_is_named_and_comes_back(serve, visit, predictor, settings):
    registry = Registry(settings)
    for name in "v1", "v2":
        replace(predictor.version, head=predictor.scorer().head).save(registry.next_folder())
        registry.activate(name)
    page = visit(serve("--model", "v1")[1])
    expect(page.locator("#set-aside")).to_contain_text("“v1” answers in place of your live version")
    page.get_by_role("tab", name="Train").click()
    expect(page.locator(".item[data-version=v2]")).to_contain_text("Set aside by --model")
    page.locator("[data-action=activate][data-version=v2]").click()
    expect(page.locator("#set-aside")).to_have_count(0)

    roll_back = page.locator("#roll-back")
    expect(roll_back).to_have_text("Roll back to v1")
    roll_back.click()
    expect(page.locator(".item[data-version=v1]")).to_contain_text("Live")
    assert registry.live() == "v1"
