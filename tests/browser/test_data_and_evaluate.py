import json
from zipfile import ZipFile

from playwright.sync_api import expect

from connective.pairs.pair import Pair
from tests.toys import toy_pairs, write_pairs


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path()


def test_columns_are_chosen_and_what_is_shown_is_exported(serve, visit, tmp_path):
    page, pairs = visit(serve()[1]), toy_pairs(20)
    rows = "".join(f"{p.first};{p.second};{p.connective}\n" for p in pairs)
    (file := tmp_path / "a.csv").write_text(f"p;<b>h;gold\n{rows}", encoding="cp932")
    page.get_by_role("tab", name="Data").click()
    with page.expect_file_chooser() as chooser:
        page.locator("#upload").click()
    chooser.value.set_files(file)
    expect(page.locator("#confirm-import")).to_be_disabled()
    page.locator("#column-first").select_option("p")
    expect(page.get_by_role("alert")).to_contain_text("no column named second.")
    page.locator("#column-second").select_option("<b>h")
    expect(page.locator("#preview")).to_contain_text("0 unlabelled, 20 rejected")
    expect(page.locator(".rejections")).to_contain_text("(gold) was not read")
    page.locator("#column-label").select_option("gold")
    expect(page.locator("#preview")).to_contain_text("20 labelled")
    page.locator("#confirm-import").click()
    expect(page.locator("#label-count")).to_contain_text("20")

    count = sum(pair.connective == "また" for pair in pairs)
    page.locator("#filter-connective").select_option("また")
    expect(page.locator("#export-title")).to_have_text(f"Export the {count} that match")
    lines = downloaded(page, page.get_by_role("link", name="JSONL")).read_bytes().splitlines()
    assert [json.loads(line)["connective"] for line in lines] == ["また"] * count
    page.locator("#exports-for-tools summary").click()
    tasks, dataset = (
        page.request.get(page.url + page.locator(link).get_attribute("href"))
        for link in ("#export-tasks", "#export-dataset")
    )
    assert [len(task["predictions"]) for task in tasks.json()] == [1] * count
    file.write_bytes(dataset.body())
    with ZipFile(file) as archive:
        assert {"README.md", "data/train.parquet"} <= set(archive.namelist())


def test_a_report_is_downloaded_kept_and_not_lost_to_a_cancel(serve, visit, tmp_path):
    page = visit(url := serve()[1])
    assert page.request.get(f"{url}/export/evaluation.json").status == 404

    def measure(name, pairs):
        page.locator("#evaluate-tab input[type=file]").set_input_files(
            write_pairs(tmp_path / f"{name}.jsonl", pairs)
        )
        expect(page.locator("#evaluate-tab .file-preview")).to_contain_text(name)
        page.get_by_role("button", name="Measure").click()

    page.get_by_role("tab", name="Evaluate").click()
    expect(page.get_by_label("Model", exact=True)).not_to_have_value("")
    page.get_by_label("Compare with").click()
    page.get_by_role("option", name="compact").click()
    measure("few", toy_pairs(40))
    expect(page.locator("#winner")).to_contain_text("The paired 95% interval")
    report = json.loads(downloaded(page, page.locator("#report-json")).read_bytes())
    assert (report["pairs"], report["against"]["model"]) == (40, "compact")
    html = downloaded(page, page.locator("#report-html")).read_text(encoding="utf-8")
    assert report["comparison"]["verdict"]["en"] in html

    page.reload()
    page.get_by_role("tab", name="Evaluate").click()
    expect(page.locator("#evaluate .chart .hm")).to_have_count(2)
    expect(page.get_by_label("Compare with")).to_have_value("compact")
    measure("many", [Pair(f"{n}個の机は安い。" * 5, "本は高い。", "しかし") for n in range(20_000)])
    page.locator("#cancel-evaluation").click()
    expect(page.locator("#evaluation-cancelled")).to_be_visible()
    expect(page.locator("#evaluate h2").first).to_contain_text("few.jsonl")
