from contextlib import closing

import pytest
from sqlalchemy import Pool, select
from sqlalchemy import event as hooks

from connective.pairs.pair import Pair
from db.database import Database
from db.labels.label import Label
from db.labels.search import UNLABELLED, Filter, count_matches, page_of_matches
from db.schema import LabelEventRow, PairRow
from db.transfer.importing import import_labels
from tests.toys import toy_pairs, write_pairs

PAIR = Pair("ｶﾞｲﾄﾞはＰｙｔｈｏｎの本だ。", "Émileは100%読んだ。")


def found(store, text, **wanted):
    return sum(count_matches(store.database, Filter(text, **wanted)).values())


def test_search_ignores_width_and_case_and_takes_wildcards_as_text(store):
    store.save(Label(Pair("犬だ。", "猫だ。"), "また", annotator="b"))
    store.save(Label(PAIR, "しかし", note="ＴＯＤＯ", annotator="Hana"))
    for text in "ガイド", "ｶﾞｲﾄﾞ", "PYTHON", "éMILE　１００％", "%", "todo", "ｈａｎａ", "しかし 本":
        assert (found(store, text), found(store, text, annotator="Hana")) == (1, 1), text
    for text in "_", "' OR 1=1 --", "ガイド 犬", "\0", "\ud800":
        assert found(store, text) == 0


def test_search_follows_the_standing_labels_and_keeps_others_votes_from_an_annotator(store):
    theirs = store.save(Label(PAIR, "でも", note="内緒", annotator="a"))
    store.save(Label(PAIR, "しかし", annotator="b"))
    assert (found(store, "内緒"), found(store, "内緒", annotator="b")) == (1, 0)
    store.delete(theirs.pair_id, "a", is_admin=False)
    assert (found(store, "内緒"), found(store, "しかし")) == (0, 1)


def test_pairs_with_no_label_can_be_found(store, tmp_path):
    import_labels(store, write_pairs(tmp_path / "a.jsonl", [PAIR]))
    store.delete(
        store.save(Label(Pair("犬だ。", "猫だ。"), "また")).pair_id, actor="boss", is_admin=True
    )
    store.save(Label(Pair("犬だ。", "鳥だ。"), "また"))
    assert [found(store, text, origin=UNLABELLED) for text in ("", "python", "犬")] == [2, 1, 1]


@pytest.mark.parametrize("annotator", ["", "a"])
def test_the_pages_hold_each_pair_once_newest_first(store, annotator):
    ids = [store.save(Label(pair, "また", annotator="a")).pair_id for pair in toy_pairs(11)]
    wanted = Filter(annotator=annotator)
    pages = [page_of_matches(store.database, wanted, offset, 3, 11) for offset in (0, 3, 6, 9)]
    assert [history.id for page in pages for history in page] == ids[::-1]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)  # it counts SQLite's instructions
def test_the_last_page_is_no_more_work_than_the_first(store, tmp_path):
    def instructions(offset):
        counted = []

        def watch(connection, *_):
            connection.set_progress_handler(lambda: counted.append(1), 1)

        hooks.listen(Pool, "checkout", watch)
        try:
            assert len(page_of_matches(store.database, Filter(), offset, 5, 1000)) == 5
        finally:
            hooks.remove(Pool, "checkout", watch)
        return len(counted)

    pairs = [Pair(f"{n}日目だ。", "雨だ。", "また") for n in range(1000)]
    import_labels(store, write_pairs(tmp_path / "a.jsonl", pairs))
    assert 0 < instructions(995) < 2 * instructions(0)


def test_the_migration_makes_old_labels_searchable_as_new_ones_are(store, settings, tmp_path):
    def searched(database):
        columns = PairRow.searched_text, PairRow.searched_labels, LabelEventRow.searched
        with database.reading() as session:
            return session.execute(
                select(*columns).join(LabelEventRow).order_by(LabelEventRow.id)
            ).all()

    for name, word in ("Ａ", "また"), ("B", "でも"), ("Ａ", "だが"):
        store.save(Label(PAIR, word, note="ﾒﾓ", annotator=name))
    store.delete(
        store.save(Label(Pair("犬だ。", "猫だ。"), "また")).pair_id, actor="boss", is_admin=True
    )
    expected = searched(store.database)
    with store.database.writing() as session:
        for statement in (
            "ALTER TABLE pairs DROP COLUMN searched_text",
            "ALTER TABLE pairs DROP COLUMN searched_labels",
            "ALTER TABLE label_events DROP COLUMN searched",
            "ALTER TABLE repeats RENAME COLUMN event_id TO step_id",
            *(f"DROP TABLE {name}" for name in ("questions", "tokens", "suggestions")),
            "UPDATE alembic_version SET version_num = '0002'",
        ):
            session.connection().exec_driver_sql(statement)
    with closing(Database(settings)) as migrated:
        assert searched(migrated) == expected
