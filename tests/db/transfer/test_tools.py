"""Each tool's export, in the shapes that the tool writes, and the exports for other programs."""

import csv
import json
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from docx import Document

from connective.errors import TsunagiError
from connective.inventories.inventory import Connective
from connective.pairs.pair import Pair
from db.labels.label import Label
from db.projects import create_project
from db.transfer.importing import import_labels
from tests.toys import toy_pairs
from workbench.bench import Workbench
from workbench.labels import transfer
from workbench.labels.browsing import browse

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)

PAIR, TEXT = {"first": "雨だ。", "second": "寒い。"}, "雨だ。寒い。"
WHEN = "2026-01-05T09:00:00.000000Z"


@pytest.fixture(params=["connectives", "label set"])
def bench(request, tsunagi, settings, tmp_path):
    if request.param == "label set":
        (tmp_path / "l.csv").write_text("label\nNo Contrast\nC#\n<b>|", encoding="utf-8")
        tsunagi("project", "add", "p", "--labels", tmp_path / "l.csv")
        settings = settings.of_project("p")
    bench = Workbench.for_operator(settings)
    yield bench
    bench.project.database.close()


@pytest.fixture
def words(bench):
    return bench.inventory.words[:3]


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, sorted({key for row in rows for key in row}))
            writer.writeheader()
            writer.writerows(rows)
        elif path.suffix == ".json":
            json.dump(rows, file, indent=2)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def votes(bench):
    labels = (event.label for event in bench.project.store.current(votes=True))
    return [(label.annotator, *label.words) for label in labels]


def imported(bench, path, columns=""):
    report = transfer.import_file(bench, path, columns)
    assert report.rejections == []
    return votes(bench)


@pytest.mark.parametrize("suffix", [".json", ".csv"])
@pytest.mark.parametrize("data", [PAIR, {"text": TEXT}])
def test_label_studios_flat_exports_give_a_vote_a_row(bench, words, tmp_path, suffix, data):
    a, b, _ = words
    several = {"choices": [b, a]} if suffix == ".json" else json.dumps({"choices": [b, a]})
    stamps = {"id": 7, "created_at": WHEN, "updated_at": WHEN, "lead_time": 2.5}
    waiting = {key: "雪" + text for key, text in data.items()} | dict.fromkeys(stamps)
    rows = [
        waiting | {"annotation_id": None, "annotator": None},
        data | stamps | {"sentiment": a, "annotator": 1, "annotation_id": 1},
        data | stamps | {"sentiment": several, "annotator": "b@example.org", "annotation_id": 2},
    ]
    file = write(tmp_path / f"a{suffix}", rows)
    assert imported(bench, file) == [("1", a), ("b@example.org", b, a)]
    label = next(bench.project.store.current()).label
    assert label.labelled_at.startswith("2026-01-05T09") and "lead_time" not in label.pair.extra
    assert transfer.import_file(bench, file).duplicates == 3


def test_a_tools_headers_may_have_been_retyped(bench, words, tmp_path):
    row = {"Text": TEXT, "Choice": words[0], "Annotator": "a", "Annotation ID": 1, "Lead Time": 2}
    assert imported(bench, write(tmp_path / "a.csv", [row])) == [("a", words[0])]


def test_two_fields_that_could_be_the_label_are_not_guessed_between(bench, words, tmp_path):
    row = PAIR | {"gold": words[0], "choice": words[1], "annotation_id": 1, "lead_time": 1}
    file = write(tmp_path / "a.json", [row])
    assert "(gold, choice)" in transfer.import_file(bench, file).rejections[0].en
    assert imported(bench, file, "label=choice") == [("", words[1])]


def test_label_studios_tasks_may_have_other_controls(bench, words, tmp_path):
    def result(name, kind, **value):
        return {"from_name": name, "type": kind, "value": value}

    sure = result("sure", "choices", choices=["yes"])
    annotations = [
        {"completed_by": 1, "result": [sure, result("sense", "choices", choices=[words[0]])]},
        {"completed_by": 2, "result": [result("t", "taxonomy", taxonomy=[["top", words[1]]])]},
        {"completed_by": 3, "result": [result("t", "choices", choices=words)], "skipped": True},
    ]
    task = {"data": {"p": "雨だ。", "h": "寒い。"}, "annotations": annotations}
    file = write(tmp_path / "a.json", [task])
    assert transfer.preview_import(bench, file).headers == ["p", "h"]
    assert imported(bench, file, "first=p,second=h") == [("1", words[0]), ("2", words[1])]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
@pytest.mark.parametrize("packing", ["zip", "folder", "one by one"])
def test_doccano_has_a_file_for_each_annotator(bench, words, tmp_path, suffix, packing):
    (folder := tmp_path / "export").mkdir()
    given = {"admin": [], "h.sato": [words[1]], "taro": [words[0], words[2]]}
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, labels in given.items():
            row = {"id": 1, "text": TEXT, "label": labels, "Comments": []}
            row |= {"label": "#".join(labels), "Comments": ""} if suffix == ".csv" else {}
            archive.write(write(folder / f"{name}{suffix}", [row]), f"../{name}{suffix}")
    paths = {
        "zip": [tmp_path / "a.zip"],
        "folder": [folder],
        "one by one": sorted(folder.iterdir()),
    }
    found = [imported(bench, path) for path in paths[packing]][-1]
    assert found == [("h.sato", words[1]), ("taro", words[0], words[2])]


def test_doccanos_shared_file_is_nobodys(bench, words, tmp_path):
    file = write(tmp_path / "all.csv", [{"id": 1, "data": TEXT, "label": words[0]}])
    assert imported(bench, file) == [("", words[0])]


def test_a_prodigy_review_gives_the_votes_and_a_ruling(bench, words, tmp_path):
    options = [{"id": word, "text": f"{word} (a gloss)"} for word in words]
    task = {"text": TEXT, "options": options, "answer": "accept", "_task_hash": 1}
    versions = [
        task | {"accept": [words[0]], "sessions": ["d-a", "d-b"]},
        task | {"accept": [words[1]], "sessions": ["d-c"]},
        task | {"accept": [words[2]], "sessions": ["d-d"], "answer": "ignore"},
    ]
    review = {"accept": [words[1]], "_session_id": "boss", "_timestamp": 1767603600}
    file = write(tmp_path / "a.jsonl", [task | review | {"versions": versions}])
    a, b, _ = words
    assert imported(bench, file) == [("d-a", a), ("d-b", a), ("d-c", b), ("boss", b)]
    label = next(bench.project.store.current()).label
    assert (label.adjudicated, label.labelled_at[:13]) == (True, "2026-01-05T09")


@pytest.mark.parametrize("text", [TEXT, "雨だ。 [SEP] 寒い。", "雨だ。\r\n寒い。"])
def test_one_text_of_two_sentences_is_a_pair(bench, tmp_path, text):
    reports = [
        transfer.import_file(bench, write(tmp_path / "a.jsonl", [{"text": text}])),
        transfer.import_file(bench, write(tmp_path / "a.csv", [{"Text": text}])),
        transfer.import_file(bench, write(tmp_path / "a.csv", [{"文": text}]), "text=文"),
    ]
    assert [(report.unlabelled, report.duplicates) for report in reports] == [
        (1, 0),
        (0, 1),
        (0, 1),
    ]


def test_unknown_headers_are_offered_whatever_the_delimiter(bench, tmp_path):
    (file := tmp_path / "a.csv").write_text("Title\np;h, really;y\n雨だ;寒い;", encoding="utf-8")
    preview = transfer.preview_import(bench, file)
    assert preview.problem and preview.headers == ["p", "h, really", "y"]
    assert transfer.preview_import(bench, file, {"first": "p", "second": "h, really"}).unlabelled


def test_under_a_label_set_a_texts_sentences_stay_as_written(tsunagi, tmp_path):
    sentences = [
        "朝から雨が降っていた。",
        "しかし試合は最後まで続いた。",
        "また，それでも客は帰らなかった。",
    ]
    tsunagi("project", "add", "p", "--labels", "pdtb")
    (tmp_path / "a.mdx").write_text("".join(sentences), encoding="utf-8")
    assert tsunagi("import", tmp_path / "a.mdx", "--project", "p").stdout.startswith("2 added")
    tsunagi("export", file := tmp_path / "a.jsonl", "--origin", "unlabelled", "--project", "p")
    rows = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    assert [row["second"] for row in rows] == sentences[1:]


@pytest.mark.parametrize("suffix", [".html", ".tex", ".rst", ".mdx", ".docx"])
def test_every_kind_of_document_is_mined(store, tmp_path, suffix):
    text, file = "朝から雨が降っていた。しかし、試合は最後まで続いた。", tmp_path / f"a{suffix}"
    if suffix == ".docx":
        (document := Document()).add_paragraph(text)
        document.save(file)
    else:
        file.write_text(f"<p>{text}</p>" if suffix == ".html" else text, encoding="utf-8")
    import_labels(store, file)
    assert store.counts() == {"しかし": 1}


@pytest.fixture
def labelled(bench, words, tmp_path):
    """Forty pairs, a dispute with a ruling, a mined label and a pair that waits."""
    store, (a, b, c) = bench.project.store, words
    for number, pair in enumerate(toy_pairs(40)):
        for name in "hana", "taro":
            word = b if number % 2 or (name, number) == ("taro", 0) else a
            store.save(Label(pair, word, [c], f"note {number}.", name))
    store.adjudicate(1, a, "boss")
    store.save(
        Label(Pair("雨だ。", "これにより、寒い。", extra={"document": "d"}), a, origin="mined")
    )
    waiting = {"first": "雪だ。", "second": "しかし、暑い。", "answer": "ignore"}
    transfer.import_file(bench, write(tmp_path / "waiting.jsonl", [waiting]))
    return bench


def copy_of(bench):
    settings = bench.project.settings.of_project("copy")
    create_project(settings, None if bench.inventory.is_in_text else bench.inventory)
    return Workbench.for_operator(settings)


def everything(bench, file):
    transfer.export_file(bench, file, transfer.select_pairs(bench, votes=True))
    return file.read_text(encoding="utf-8")


def test_label_studios_tasks_carry_predictions_and_come_back_whole(labelled, tiny, tmp_path):
    from connective import Predictor

    if labelled.inventory.is_in_text:
        labelled.project.inventory_file.add([Connective("てか", "転換")])
        labelled.project.store.save(Label(Pair("犬だ。", "猫だ。"), "てか"))
    bench = Workbench(labelled.project, labelled.user)
    model = Predictor.load(tiny, settings=bench.project.settings)
    count = transfer.export_tasks(bench, file := tmp_path / "t.json", transfer.Selection(), model)
    tasks = json.loads(file.read_text(encoding="utf-8"))
    form = ElementTree.fromstring(transfer.labelling_config(bench))
    offered = [choice.get("value") for choice in form.find("Choices[@name='label']")]
    for task in tasks:
        [word] = task["predictions"][0]["result"][0]["value"]["choices"]
        answer = model.predict(task["data"]["first"], task["data"]["second"])
        assert word in offered and word == next(iter(answer.bars))

    report = transfer.import_file(copy := copy_of(bench), file)
    assert (report.rejected, report.unlabelled) == (0, 1)
    assert everything(copy, tmp_path / "a.jsonl") == everything(bench, tmp_path / "b.jsonl")
    assert transfer.import_file(bench, file).added == 0 < count

    changed = tasks[1]["annotations"][0] | {"completed_by": 5}
    changed["result"][0]["value"]["choices"] = [offered[0]]
    assert imported(bench, write(file, [tasks[1] | {"annotations": [changed]}]))
    assert [vote[1] for vote in votes(bench) if vote[0] == "5"] == [offered[0]]


def test_a_dataset_folder_loads_and_its_card_counts(labelled, words, tmp_path):
    import krippendorff
    from datasets import load_dataset

    folder, key = tmp_path / "dataset", labelled.inventory.label_key
    assert transfer.export_dataset(labelled, folder, transfer.Selection()) == 41
    splits = load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))
    assert {name: set(splits[name]["split"]) for name in splits} == {
        "train": {"train"},
        "validation": {"dev"},
        "test": {"test"},
    }
    rows = [row for split in splits.values() for row in split]
    assert sum(row[key] == words[0] for row in rows) == 21 and rows[1]["also_fits"] == [words[2]]
    hana = [number % 2 for number in range(40)]
    alpha = krippendorff.alpha([hana, [1, *hana[1:]]], level_of_measurement="nominal")
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert f"by label | {alpha:.3f} |" in card and "| 41 |" in card and "hana" not in card
    with pytest.raises(TsunagiError, match="exists already"):
        transfer.export_dataset(labelled, folder, transfer.Selection())


def test_an_export_holds_what_the_filter_shows(labelled, words, tsunagi, tmp_path):
    file, project = tmp_path / "a.jsonl", labelled.project_name
    for text, label, origin in [
        ("note 1", "", ""),
        ("机", words[1], "typed"),
        ("", "", "mined"),
        ("雪", "", "unlabelled"),
    ]:
        options = "--search", text, "--label", label, "--origin", origin, "--project", project
        tsunagi("export", file, *options)
        rows = map(json.loads, file.read_text(encoding="utf-8").splitlines())
        shown = [history.pair for history, _ in browse(labelled, 1, 99, text, label, origin).pairs]
        assert [Pair(r["first"], r["second"]).key for r in rows] == [p.key for p in shown][::-1]
        assert 0 < len(shown) < 41
    assert "isn't" in tsunagi("export", file, "--label", "nope", "--project", project).stderr
