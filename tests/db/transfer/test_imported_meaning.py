"""Nothing is stored that the file doesn't say, and nothing that it says is lost."""

import csv
import json
from pathlib import Path

import pytest

from connective.errors import TsunagiError
from connective.pairs.pair import Pair
from db.annotation.queue import Queue
from db.labels.label import Label
from db.transfer.exporting import export_labels
from db.transfer.importing import import_labels

CASES = Path(__file__).parent / "fixtures"
PAIR = {"first": "雨だ。", "second": "寒い。"}

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def imported(store, tmp_path):
    def run(*rows, **options):
        file = tmp_path / "rows.jsonl"
        file.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        return import_labels(store, file, **options)

    return run


@pytest.fixture
def exported(store, tmp_path):
    def run(**options):
        export_labels(store, file := tmp_path / "out.jsonl", **options)
        return list(map(json.loads, file.read_text(encoding="utf-8").splitlines()))

    return run


def waiting(store):
    return Queue(store.database).progress("someone")["waiting"]


@pytest.mark.parametrize(
    ("arguments", "first", "second"),
    [
        (["label-studio.json"], "雨が降った。", "試合は中止になった。"),
        (["doccano.jsonl"], "雨が降った。", "試合は中止になった。"),
        (
            ["prodigy-choice.jsonl"],
            "今日は朝から風がとても強かった。",
            "船は一日じゅう欠航になった。",
        ),
        (
            ["other-columns.jsonl", "--columns", "first=premise, second=hypothesis"],
            "雨が降った。",
            "試合は中止になった。",
        ),
    ],
)
def test_other_tools_files_give_their_labels(tsunagi, exported, arguments, first, second):
    assert tsunagi("import", CASES / arguments[0], *arguments[1:]).stdout.startswith("3 added")
    rows = exported()
    assert [row["connective"] for row in rows] == ["だから", "しかし", "また"]
    assert (rows[0]["first"], rows[0]["second"]) == (first, second)


def test_a_list_gives_the_best_word_and_those_that_also_fit(store, exported):
    assert import_labels(store, CASES / "label-list.jsonl").unlabelled == 1
    labels = [(row["connective"], row["also_fits"]) for row in exported()]
    assert labels == [("しかし", []), ("しかも", ["また"])]


@pytest.mark.parametrize(
    "label",
    [
        {"labels": ["しかも", "また"]},
        {"label": "['しかも', 'また']"},
        {"label": {"choices": ["しかも"]}, "also_fits": ["また"]},
        {"accept": [2, 1], "options": [{"id": 1, "text": "また"}, {"id": 2, "text": "しかも"}]},
    ],
)
def test_a_list_is_read_however_it_is_given(imported, exported, label):
    imported(PAIR | label)
    assert [(row["connective"], row["also_fits"]) for row in exported()] == [("しかも", ["また"])]


def test_a_rejected_label_is_no_label_and_does_not_disown_a_later_one(store, imported, exported):
    assert import_labels(store, CASES / "prodigy-reject.jsonl").unlabelled == 1
    assert exported() == []
    store.save(Label(Pair("空が急に暗くなってきた。", "洗濯物を取り込んだ。"), "だから"))
    [row] = exported()
    assert (row["connective"], row["rejected_connective"]) == ("だから", "しかし")
    # An earlier release exported the tool's mark under its own name.
    imported(row | PAIR | {"answer": "reject"})
    assert store.counts() == {"だから": 2}


@pytest.mark.parametrize(
    "mark", [{"answer": "reject"}, {"answer": "ignore"}, {"was_cancelled": True}]
)
def test_a_rejected_row_is_not_labelled_by_its_opening_either(store, imported, mark):
    imported({"first": "雨だ。", "second": "しかし、寒い。", "label": "しかし"} | mark)
    assert (store.counts(), waiting(store)) == ({}, 1)


def test_label_studio_gives_a_vote_for_each_finished_annotation(store, imported, exported):
    def choice(who, word, **more):
        result = [{"type": "choices", "from_name": "label", "value": {"choices": [word]}}]
        return {"completed_by": who, "result": result} | more

    votes = [choice(1, "また"), choice({"email": "a@example.org"}, "だから")]
    imported(
        {"data": PAIR, "annotations": [*votes, choice(3, "でも", was_cancelled=True)]},
        {
            "data": {"文1": "雪だ", "文2": "白い", "label": "でも"},
            "predictions": [choice(4, "でも")],
        },
    )
    given = [(row["annotator"], row["connective"]) for row in exported(votes=True)]
    assert (given, waiting(store)) == ([("1", "また"), ("a@example.org", "だから")], 1)


def test_a_text_that_is_not_two_sentences_is_a_bad_row(imported):
    texts = "雨だ。寒い。風も強い。", "雨だ\n寒い。風も強い。"
    report = imported(*({"text": text, "label": ["また"]} for text in texts))
    assert (report.added, report.rejected) == (1, 1)
    assert "two sentences" in report.rejections[0].en


def test_a_corpus_with_labels_of_its_own_is_mined(store, imported):
    imported({"text": "朝から雨が降っていた。しかし、試合は最後まで続いた。", "label": "sports"})
    assert store.counts() == {"しかし": 1}


@pytest.mark.parametrize(
    ("second", "label", "stored"),
    [
        ("これにより、客が増えた。", "また", "これにより、客が増えた。"),
        ("まず、客が増えた。", "なし", "まず、客が増えた。"),
        ("しかし客が増えた。", "だが", "しかし客が増えた。"),
        ("その後、客が増えた。", "その後", "客が増えた。"),
        ("たとえば、客が増えた。", "例えば", "客が増えた。"),
        ("これにより，客が増えた。", None, "客が増えた。"),
    ],
)
def test_only_the_connective_comes_off_and_the_export_keeps_the_sentence(
    store, imported, exported, second, label, stored
):
    imported({"first": "店を広げた。", "second": second, "connective": label})
    store.save(Label(Pair("店を広げた。", stored), "そして", annotator="hana"))
    [row] = exported()
    assert (row["second"], row.get("imported_second", stored)) == (stored, second)


def test_an_export_is_never_cut_again(imported, exported):
    ours = {"labelled_at": "2026-01-05T00:00:00Z", "origin": "typed", "split": "train"}
    imported({"first": "雨だ。", "second": "特に、朝は寒い。", "connective": "特に"} | ours)
    assert [row["second"] for row in exported()] == ["特に、朝は寒い。"]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_unknown_headers_are_one_error_that_lists_the_known(store, tmp_path, suffix):
    text = (
        '{"premise": "雨だ", "hypothesis": "寒い"}' if suffix == ".jsonl" else "premise,hypothesis"
    )
    (file := tmp_path / f"a{suffix}").write_text(text, encoding="utf-8")
    with pytest.raises(TsunagiError, match=r"first, s1, sentence1.*後の文.*--columns first="):
        import_labels(store, file)


def test_a_named_column_outranks_the_known_ones(imported, exported):
    row = PAIR | {"connective": "でも", "label": "でも", "gold": "また"}
    imported(row, columns={"first": "second", "second": "first", "connective": "gold"})
    [row] = exported()
    assert (row["first"], row["second"], row["connective"]) == ("寒い。", "雨だ。", "また")
    assert (row["imported_connective"], row["label"]) == ("でも", "でも")


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("first", "one header of its own"),
        ("first=premise,second=premise", "one header of its own"),
        ("third=premise", "isn't a key"),
        ("first=premise,second=hypothesis,connective=gold", "Accepted names: gold"),
    ],
)
def test_a_mistake_in_the_columns_is_named(tsunagi, columns, cause):
    result = tsunagi("import", CASES / "other-columns.jsonl", "--columns", columns)
    assert result.returncode == 1 and cause in result.stderr


@pytest.mark.parametrize("depth", [600, 100_000])
@pytest.mark.parametrize("form", ["{0}\n{1}\n", "[{0}, {1}]"])
def test_a_deeply_nested_key_is_one_bad_row(store, tmp_path, form, depth):
    good = json.dumps(PAIR | {"connective": "また", "note": "[" * 200})
    deep = good[:-1] + ', "key": ' + "[" * depth + "]" * depth + "}"
    (file := tmp_path / "a.json").write_text(form.format(deep, good), encoding="utf-8")
    report = import_labels(store, file)
    assert (report.added, report.rejected) == (1, 1)
    assert report.rejections[0].en.startswith("a.json:1: The row is nested")


@pytest.mark.parametrize(
    "labels", [[None, "また"], ["また", None], ["また", "でも", "また"], ["また", "また"]]
)
def test_the_count_of_added_rows_is_what_an_export_gains(imported, exported, labels):
    report = imported(*(PAIR | {"connective": label} for label in labels))
    assert (report.added, report.unlabelled) == (len(exported(votes=True)), 0)
    assert report.added + report.duplicates + report.replaced == len(labels)


def test_a_time_may_be_written_as_excel_saves_it(imported, exported):
    imported(PAIR | {"connective": "また", "labelled_at": "2026/1/5 9:07"})
    assert exported()[0]["labelled_at"].startswith("2026-01-05T09:07:00")


def test_a_formula_after_a_line_feed_stays_text(store, tmp_path):
    import_labels(store, CASES / "newline-formula.jsonl")
    export_labels(store, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["second"] == "'\n=2+2も書く。"
