import pytest

from connective.errors import TsunagiError
from connective.formats.files import MAX_FILE_BYTES
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from db.annotation.queue import Queue
from db.labels.label import Label
from db.transfer.importing import import_labels
from db.transfer.past_imports import past_imports, undo_import


@pytest.fixture
def imported(store, tmp_path):
    def run(*lines, suffix=".csv"):
        file = tmp_path / f"labels{suffix}"
        file.write_text("\n".join(lines), encoding="utf-8")
        return import_labels(store, file)

    return run


@pytest.mark.parametrize(
    "row",
    [
        "雨だ。,しかし、試合は続いた。,しかし,2026-01-05",
        "雨だ。,しかし試合は続いた。,しかし,",
        '雨だ。, "試合は続いた。", しかし,',
    ],
)
def test_the_second_sentence_is_stored_bare(imported, store, row):
    imported("first,second,connective,labelled_at", row)
    assert [event.label.pair.second for event in store.current()] == ["試合は続いた。"]


def test_an_old_file_does_not_undo_a_correction_and_says_so(imported, store):
    for word in "しかし", "でも", "しかし":
        report = imported("first,second,connective", f"雨だ,試合は続いた,{word}")
    assert "1 stored before and changed since" in report.summary.en
    assert [event.label.connective for event in store.current()] == ["でも"]


@pytest.mark.parametrize("key", ["first", "document", "note", "source"])
def test_a_lone_surrogate_is_named_wherever_it_is(imported, key):
    row = f'{{"first": "雨だ", "second": "寒い", "connective": "また", "{key}": "あ\\ud800"}}'
    assert "U+D800" in imported(row, suffix=".jsonl").rejections[0].en


def test_pairs_with_no_label_wait_for_one(imported, store):
    rows = "文1\t文2", "雨だ\t寒い", "晴れだ\tしかし、寒い"
    report = imported("題名", *rows, suffix=".txt")
    assert (report.added, report.unlabelled) == (2, 1)
    assert imported(*rows, suffix=".tsv").duplicates == 2
    [event] = store.current()
    assert (event.label.pair.second, event.label.origin) == ("寒い", "mined")
    assert Queue(store.database).progress("a")["waiting"] == 2


def test_running_text_is_mined_with_the_sentences_around(imported, store):
    text = "朝から空が暗かった。昼には雨が降り出した。しかし、試合は最後まで続いた。客は帰った。"
    assert imported(text, suffix=".txt").added == 1
    [event] = store.current()
    assert (event.label.connective, event.label.origin) == ("しかし", "mined")
    assert event.label.pair.extra.items() >= {
        ("before", "朝から空が暗かった。"),
        ("after", "客は帰った。"),
    }


@pytest.mark.parametrize(
    ("lines", "suffix", "cause"),
    [
        (["前\t後", "雨だ\t寒い"], ".txt", "no column named first or second.*As running text"),
        (["前文\t後", "雨だ\t寒い"], ".txt", "no column named second"),
        (["first,second", "雨だ,寒い", '"晴れだ,暑い'], ".csv", "labels.csv:3"),
    ],
)
def test_a_file_that_cannot_be_read_adds_nothing(imported, store, lines, suffix, cause):
    with pytest.raises(TsunagiError, match=cause):
        imported(*lines, suffix=suffix)
    assert Queue(store.database).progress("a")["waiting"] == 0


def test_a_file_past_the_limit_is_refused_unread(store, tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(TsunagiError, match="limit of 2 GiB"):
        import_labels(store, tmp_path / "a.csv")


def test_a_rejected_row_defines_no_connective(imported, settings):
    row = '{"first": "雨だ", "second": "寒い", "connective": "てか", "labelled_at": "soon", '
    row += '"definitions": [{"word": "てか", "relation": "雑談"}]}'
    assert imported(row, suffix=".jsonl").rejected == 1
    assert "てか" not in InventoryFile(settings).current()


def test_undoing_an_import_leaves_all_that_it_did_not_bring(imported, store):
    header = "first,second,connective"
    imported(header, "雨だ,寒い,また")
    before = list(store.current())
    number = imported(
        header, "雨だ,寒い,だから", "雪だ,白い,また", "風だ,強い,", "雷だ,怖い,"
    ).number
    later = store.save(Label(Pair("雷だ", "怖い"), "だから"))
    undo_import(store.database, number)
    assert list(store.current()) == [*before, later]
    assert Queue(store.database).progress("a")["waiting"] == 0
    assert [past.id for past in past_imports(store.database)] == [1]
    assert "undone already" in undo_import(store.database, number).en
    with pytest.raises(TsunagiError, match="no import 3"):
        undo_import(store.database, number + 1)
    assert imported(header, "雨だ,寒い,だから", "雪だ,白い,また").changed == 1


def test_imports_can_be_undone_in_any_order(imported, store):
    for word in "また", "しかし", "だから":
        imported("first,second,connective", f"雨だ,寒い,{word}")
    for number, left in (2, {"だから": 1}), (3, {"また": 1}), (1, {}):
        undo_import(store.database, number)
        assert store.counts() == left


def test_what_a_later_import_also_held_goes_with_that_one(imported, store):
    rows = "first,second,connective", "雨だ,寒い,また", "風だ,強い,"
    imported(*rows, "雪だ,白い,しかし")
    imported(*rows, "雷だ,怖い,だから")
    for number, left, waiting in (1, {"また": 1, "だから": 1}, 1), (2, {}, 0):
        undo_import(store.database, number)
        assert (store.counts(), Queue(store.database).progress("a")["waiting"]) == (left, waiting)


def test_undoing_an_import_revives_no_undone_edit(imported, store):
    imported("first,second,connective,annotator", "雨だ,寒い,しかし,hana")
    store.undo(store.edit(1, "だから", [], "", "hana", is_admin=True).id, "hana", is_admin=True)
    undo_import(store.database, 1)
    assert (store.counts(), Queue(store.database).progress("a")["waiting"]) == ({}, 0)


def test_an_imported_vote_with_no_time_is_the_latest(imported, store):
    store.save(Label(Pair("雨だ", "寒い"), "しかし", annotator="hana"))
    imported("first,second,connective,annotator", "雨だ,寒い,また,ken", "雨だ,寒い,だから,ken ")
    assert [event.label.annotator for event in store.current(votes=True)] == ["hana", "ken"]
    assert store.counts() == {"だから": 1}


def test_a_file_with_no_names_does_not_undo_anyones_correction(imported, store):
    for word in "しかし", "だから":
        store.save(Label(Pair("雨だ", "寒い"), word, annotator="hana"))
    assert imported("first,second,connective", "雨だ,寒い,しかし").superseded == 1


def test_a_pair_whose_label_was_deleted_can_be_queued(imported, store):
    store.undo(store.save(Label(Pair("雨だ", "寒い"), "しかし")).id, actor="boss", is_admin=True)
    assert imported("first,second", "雨だ,寒い").added == 1
    assert Queue(store.database).progress("a")["waiting"] == 1


def test_a_files_last_word_on_a_pair_stands(imported, store):
    rows = "first,second,connective", *(f"雨だ,寒い,{word}" for word in ("また", "でも", "また"))
    imported(*rows)
    assert (imported(*rows).added, store.counts()) == (0, {"また": 1})
