from playwright.sync_api import expect

from tests.toys import TOY_OPTIONS, toy_pairs, write_corpus, write_pairs


def test_pretrain_pause_resume_and_cancel(serve, visit, settings, tmp_path):
    page = visit(serve()[1])
    page.get_by_role("tab", name="Train").click()
    page.get_by_text("Pretrain on your own text").click()
    expect(page.locator("#time-estimate")).to_contain_text("compact goes on", timeout=60_000)
    page.get_by_text("nothing: tiny").click()
    expect(page.locator("#time-estimate")).to_contain_text("2 layers")
    start, runs = page.get_by_role("button", name="Start pretraining"), page.locator("#pretraining")
    start.click()
    expect(runs.get_by_role("alert")).to_contain_text("Upload some text first")

    text = "".join(f"あの{p.first}{p.connective}、この{p.second}" for p in toy_pairs(300))
    (tmp_path / "toy.txt").write_text(text, encoding="utf-8")
    page.locator("#corpus input[type=file]").set_input_files(tmp_path / "toy.txt")
    expect(page.locator("#corpus")).to_contain_text("KB")
    start.click()
    # The generator's loss, the discriminator's two, the unigram line, precision and recall.
    expect(runs.locator(".chart .scatterlayer .trace")).to_have_count(6, timeout=120_000)
    page.locator("#pause-p1").click()
    expect(runs.get_by_role("status")).to_have_text("Paused.")
    page.locator("#resume-p1").click()
    expect(runs.locator("progress")).to_be_visible()
    page.locator("#ask-p1").click()
    page.locator("#delete-p1").click()
    expect(runs.locator("section")).to_have_count(0)
    assert not any((settings.pretraining / "p1").iterdir())


def test_a_finished_study_is_shown(serve, visit, tsunagi, tmp_path):
    task = "--task", write_pairs(tmp_path / "toys.jsonl", toy_pairs(40)), "--out", tmp_path / "out"
    sizes = (
        "--steps",
        2,
        "--grid-steps",
        0,
        "--snapshots",
        1,
        "--pretrainings",
        1,
        "--objective",
        "corrective",
    )
    tsunagi("study", write_corpus(tmp_path / "text"), *TOY_OPTIONS, *sizes, *task)
    page = visit(serve()[1], "ja-JP")
    page.get_by_role("tab", name="学習").click()
    page.get_by_text("比較実験").click()
    expect(page.locator("#objectives")).to_contain_text("corrective")
    expect(page.locator("#studies .chart .scatterlayer .trace")).to_have_count(2)
    expect(page.locator("#conclusion")).to_contain_text("順位も言えません")
