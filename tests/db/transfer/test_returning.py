"""Pairs that went from here to another tool and came back, and answers that aren't read."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from connective.pairs.pair import Pair
from db.labels.label import Label
from db.transfer.importing import import_labels
from tests.db.transfer.test_tools import PAIR, TEXT, WHEN, bench, copy_of, votes, words, write
from workbench.labels import transfer

__all__ = ["bench", "words"]  # fixtures
pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)

CASES = Path(__file__).parent / "fixtures"
SENT = Pair("熱がある。", "特に、朝はつらい。")  # which a plain row would lose its opening from


def result(word, name="label"):
    return {"from_name": name, "type": "choices", "value": {"choices": [word]}}


def doccano(row, word):
    return ".jsonl", {"id": 1, "text": TEXT} | row | {"label": [word], "Comments": []}


def doccano_csv(row, word):
    return ".csv", {"id": 1, "text": TEXT} | row | {"label": word, "Comments": ""}


def older_doccano(row, word):
    return ".jsonl", {"id": 1, "data": TEXT} | row | {"label": [word]}


def prodigy_choice(row, word):
    return ".jsonl", row | {"accept": [word], "answer": "accept", "_annotator_id": "ken"}


def prodigy_classification(row, word):
    marks = {"answer": "accept", "_session_id": "ken", "_view_id": "classification"}
    return ".jsonl", row | {"label": word} | marks


def label_studio(row, word):
    annotation = {"completed_by": {"email": "ken"}, "result": [result(word)]}
    return ".json", {"id": 1, "data": row, "annotations": [annotation]}


def label_studio_min(row, word):
    return ".json", row | {"sense": word, "annotator": "ken", "annotation_id": 1, "lead_time": 2}


def label_studio_csv(row, word):
    return ".csv", row | {"label": word, "annotator": "ken", "annotation_id": 1, "lead_time": ""}


def argilla(row, word):
    return ".jsonl", row | {"label.responses": [word], "label.responses.users": ["ken"]}


def nested_argilla(row, word):
    responses = {"label": [{"value": word, "user_id": "ken"}]}
    return ".json", {"fields": row, "metadata": {}, "responses": responses}


TOOLS = [doccano, doccano_csv, older_doccano, prodigy_choice, prodigy_classification, label_studio]
TOOLS += [label_studio_min, label_studio_csv, argilla, nested_argilla]


def exported(bench, tmp_path):
    transfer.export_file(bench, file := tmp_path / "out.jsonl")
    return json.loads(file.read_text(encoding="utf-8"))


def brought_back(bench, tmp_path, suffix, row):
    return transfer.import_file(bench, write(tmp_path / f"ken{suffix}", [row]))


def labels(bench):
    return [event.label for event in bench.project.store.current(votes=True)]


@pytest.mark.parametrize("how", [{}, {"origin": "mined"}, {"adjudicated": True}], ids=str)
def test_the_new_answer_is_its_givers_vote_and_nothing_of_the_old_label_is(
    bench, words, tmp_path, how
):
    old, new, also = words
    sent = bench.project.store.save(Label(SENT, old, [also], "a note", "hana", **how)).label
    row, copy = exported(bench, tmp_path), copy_of(bench)
    for tool in TOOLS:
        for target in bench, copy:
            report = brought_back(target, tmp_path, *tool(row, new))
            assert (report.rejections, report.unlabelled) == ([], 0), tool
            [vote] = [label for label in labels(target) if label.annotator == "ken"]
            assert (vote.words, vote.note, vote.origin) == ([new], "", "imported"), tool
            assert (vote.pair.second, vote.adjudicated) == (SENT.second, False), tool
            others = [(x.annotator, x.words, x.labelled_at) for x in labels(target) if x != vote]
            hers = [("hana", sent.words, sent.labelled_at)]
            assert others == hers or (target is copy and not others), tool
            assert brought_back(target, tmp_path, *tool(row, new)).added == 0, tool
            transfer.undo_import(target, report.number)


@pytest.mark.parametrize("origin", [{}, {"origin": "mined"}])
def test_a_mined_word_is_nobodys_vote(store, tmp_path, origin):
    row = PAIR | {"connective": "だから"} | origin
    unanswered = [
        (".jsonl", doccano(row, "")[1] | {"label": []}),
        doccano_csv(row, ""),
        label_studio_csv(row, ""),
        (".jsonl", prodigy_choice(row, "")[1] | {"accept": []}),
        (".jsonl", prodigy_classification(row, "また")[1] | {"answer": "reject"}),
    ]
    for suffix, back in [*unanswered, *(t(row, "でも") for t in TOOLS if t != label_studio_min)]:
        report = import_labels(store, write(tmp_path / f"ken{suffix}", [back]))
        given = [e.label for e in store.current(votes=True) if e.label.origin != "mined"]
        assert report.rejections == []
        expected = [] if (suffix, back) in unanswered else [("ken", "でも")]
        assert [(label.annotator, label.connective) for label in given] == expected, back


def test_a_label_that_only_came_back_revives_nothing(bench, words, tmp_path):
    event = bench.project.store.save(Label(SENT, words[0], annotator="hana"))
    row = exported(bench, tmp_path)
    bench.project.store.delete(event.pair_id, "hana")
    brought_back(bench, tmp_path, *prodigy_choice(row, words[1]))
    assert votes(bench) == [("ken", words[1])]


def test_an_export_that_carries_a_tools_keys_is_not_taken_for_the_tools(bench, words, tmp_path):
    stale = {"id": 1, "text": TEXT, "Comments": [], "accept": [words[1]], "a.responses": [words[1]]}
    bench.project.store.save(Label(Pair(**PAIR, extra=stale), words[0], annotator="hana"))
    brought_back(copy := copy_of(bench), tmp_path, ".jsonl", exported(bench, tmp_path))
    assert votes(copy) == [("hana", words[0])]
    skipped = {"first": "雪だ。", "second": "白い。", "accept": [], "answer": "accept"}
    brought_back(bench, tmp_path, ".jsonl", skipped | {"_view_id": "choice"})
    waiting = transfer.select_pairs(bench, origin="unlabelled")
    transfer.export_file(bench, file := tmp_path / "waiting.jsonl", waiting)
    assert transfer.import_file(copy, file).unlabelled == 1


@pytest.mark.parametrize("suffix", [".json", ".csv"])
def test_our_annotations_in_a_flat_export_go_back_to_their_givers(
    bench, words, tiny, tmp_path, suffix
):
    from connective import Predictor

    bench.project.store.save(Label(SENT, words[0], [words[2]], annotator="hana"))
    model = Predictor.load(tiny, settings=bench.project.settings)
    transfer.export_tasks(bench, file := tmp_path / "t.json", transfer.Selection(), model)
    [task] = json.loads(file.read_text(encoding="utf-8"))
    row = task["data"] | {"label": words[0], "annotation_id": 1, "updated_at": WHEN}
    rows = [
        row | {"annotator": "boss", "lead_time": None},
        row | {"annotator": "ken", "lead_time": 3},
    ]
    for target in bench, copy_of(bench):
        transfer.import_file(target, write(tmp_path / f"back{suffix}", rows))
        assert votes(target) == [("hana", words[0], words[2]), ("ken", words[0])]
        assert labels(target)[0].pair.extra == {}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("doccano-from-mined.jsonl", [("doccano-from-mined", "ところが")]),
        ("doccano-from-export.jsonl", [("hana", "だから"), ("doccano-from-export", "ところが")]),
        ("label-studio-one-task-indented.json", [("1", "しかし")]),
        ("label-studio-storage-annotation.json", [("a@example.com", "しかし")]),
        ("argilla-flat.jsonl", [("u1", "しかし"), ("u2", "だが")]),
    ],
)
def test_a_tools_file_gives_its_votes(store, name, expected):
    assert import_labels(store, CASES / name).rejected == 0
    assert [(e.label.annotator, e.label.connective) for e in store.current(votes=True)] == expected


def test_a_storage_is_read_as_a_folder_or_a_zip_of_files_with_no_suffix(store, tmp_path):
    annotation = json.loads((CASES / "label-studio-storage-annotation.json").read_bytes())
    (folder := tmp_path / "bucket").mkdir()
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.mkdir("7")
        for number in 1, 2:
            text = json.dumps(annotation | {"completed_by": number}, indent=number)
            (folder / str(number)).write_text(text, encoding="utf-8")
            archive.write(folder / str(number), f"7/{number}")
    assert import_labels(store, folder).added == 2
    assert import_labels(store, tmp_path / "a.zip").duplicates == 2


def test_an_answer_that_is_not_read_is_reported_and_is_no_pair_for_the_queue(
    bench, words, tmp_path
):
    word = words[0]
    span = {"start": 0, "end": 2, "labels": [word]}
    controls = [
        {"from_name": "label", "type": "labels", "value": span},
        {"from_name": "label", "type": "textarea", "value": {"text": [word]}},
        {"type": "relation", "from_id": "a", "to_id": "b", "labels": [word]},
        result(word, "also_fits"),
    ]
    prodigy = PAIR | {"answer": "accept", "_annotator_id": "ken"}
    rows = [
        *({"data": PAIR, "annotations": [{"result": [control]}]} for control in controls),
        PAIR | {"ner": [span], "annotation_id": 1, "lead_time": 1},
        prodigy | {"user_input": word, "_view_id": "text_input"},
        prodigy | {"spans": [{"start": 0, "end": 2, "label": "X"}], "_view_id": "ner_manual"},
        {"id": 1, "text": TEXT, "entities": [{"label": "X"}], "Comments": []},
        {"id": 1, "text": TEXT, "label": [[0, 2, word]], "Comments": []},
        {"fields": PAIR, "responses": [{"values": {"label": {"value": word}}}]},
        PAIR | {"label.responses": str([word])},
        PAIR | {"annotations": [{"by": "ken", "value": word}]},
        PAIR | {"cats": {word: 1.0}},
        PAIR | {"回答": word},
    ]
    for row in rows:
        report = brought_back(bench, tmp_path, ".jsonl", row)
        assert (report.rejected, report.added) == (1, 0), row
    assert "(回答) was not read" in report.rejections[0].en


def test_an_unread_annotation_costs_no_other_its_vote(bench, words, tmp_path):
    annotations = [{"result": [result(words[0], name)]} for name in ("also_fits", "label")]
    report = brought_back(bench, tmp_path, ".json", {"data": PAIR, "annotations": annotations})
    assert (report.rejected, votes(bench)) == (1, [("", words[0])])


def test_labels_under_any_other_name_are_carried_along_and_mentioned(bench, words, tmp_path):
    row = PAIR | {"sense": words[0], "label.suggestion": words[1], "answer_sheet": "B"}
    report = brought_back(bench, tmp_path, ".csv", row)
    assert report.unlabelled == 1 and "Labels under sense were not read" in report.summary.en


def test_the_preview_and_the_summary_count_what_is_replaced_and_guessed(bench, words, tmp_path):
    bench.project.store.save(Label(Pair(**PAIR), words[0], annotator="ken"))
    row = {"id": 1, "text": TEXT, "label": sorted(words[1:]), "Comments": []}
    file = write(tmp_path / "ken.jsonl", [row])
    preview = transfer.preview_import(bench, file)
    assert preview.changed == 1 and preview.cautions[0].en.endswith("by spelling: 1.")
    assert votes(bench) == [("ken", words[0])]
    report = transfer.import_file(bench, file)
    assert report.summary.en.startswith("0 added, 0 already stored, 0 rejected, 1 replaced a")
    assert report.summary.en.endswith("by spelling: 1.")
    transfer.undo_import(bench, report.number)
    assert votes(bench) == [("ken", words[0])]


def test_an_answer_that_may_be_only_our_own_label_is_counted(bench, words, tmp_path):
    bench.project.store.save(Label(SENT, words[0], annotator="hana"))
    row = exported(bench, tmp_path)
    for tool in doccano, doccano_csv, older_doccano, label_studio_csv, label_studio, prodigy_choice:
        is_in_doubt = "label" in row and tool not in (label_studio, prodigy_choice)
        for word in words[:2]:
            report = brought_back(bench, tmp_path, *tool(row, word))
            is_told = "may be only the label that went to the tool" in report.summary.en
            assert is_told == (is_in_doubt and word == words[0]), tool
            assert votes(bench) == [("hana", words[0]), ("ken", word)], tool
            assert not any(key.startswith("tsunagi") for key in labels(bench)[1].pair.extra)
            transfer.undo_import(bench, report.number)


def test_no_imported_ruling_changes_a_check_questions_answer(bench, words, tmp_path):
    bench.project.store.set_answer(Label(Pair(**PAIR), words[0], annotator="boss"))
    vote = PAIR | {"label": words[1], "annotator": "ken"}
    other = {"first": "雪だ。", "second": "白い。", "label": words[2]}
    rows = [vote, vote | {"adjudicated": True}, other | {"adjudicated": True}]
    preview = transfer.preview_import(bench, file := write(tmp_path / "a.jsonl", rows))
    report = transfer.import_file(bench, file)
    assert preview.cautions == report.cautions
    assert report.summary.en.endswith("is a check question with an answer: 1.")
    assert votes(bench) == [("boss", words[0]), ("ken", words[1]), ("", words[2])]


@pytest.mark.parametrize("bench", ["label set"], indirect=True)
def test_a_label_sets_labels_under_connective_are_mentioned_and_can_be_read(bench, words, tmp_path):
    file = write(tmp_path / "a.csv", [PAIR | {"connective": words[0]}])
    assert "Labels under connective were not read" in transfer.import_file(bench, file).summary.en
    transfer.import_file(bench, file, "label=connective")
    assert votes(bench) == [("", words[0])]
