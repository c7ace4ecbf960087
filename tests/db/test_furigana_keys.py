"""Pairs that were stored while furigana counted towards a pair's key."""

import sqlite3
from contextlib import closing

import pytest

from connective.pairs.pair import Pair
from db import backup_checks
from db.database import Database
from db.labels.label import Label
from db.labels.purging import stored_id
from db.labels.store import LabelStore

RAIN, RAIN_WITH_FURIGANA = Pair("雨だ。", "寒い。"), Pair("雨（あめ）だ。", "寒（さむ）い。")
CAT, CAT_WITH_FURIGANA = Pair("猫だ。", "犬だ。"), Pair("猫（ねこ）だ。", "犬（いぬ）だ。")

pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def upgraded(store, settings):
    """Schema 0006 had the same tables. It holds one pair both with furigana and without."""
    labelled = [(RAIN_WITH_FURIGANA, "だから"), (CAT_WITH_FURIGANA, "また"), (CAT, "しかし")]
    for number, (_, word) in enumerate(labelled):
        store.save(Label(Pair(f"{number}番だ。", "次だ。"), word))
    store.database.close()
    with closing(sqlite3.connect(store.database.name)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '0006'")
        for number, ((pair, _), split) in enumerate(
            zip(labelled, ("test", "dev", "train"), strict=True)
        ):
            connection.execute(
                "UPDATE pairs SET key = ?, first = ?, second = ?, split = ? WHERE id = ?",
                (pair.keys[-1], pair.first, pair.second, split, number + 1),
            )
    with closing(Database(settings)) as database:
        yield LabelStore(database)


def test_the_former_key_is_the_one_that_was_released(settings):
    released = "46b12172198bce69d68d8bffc0a2be405e5ef6f3c5ce6f67642e0341b6c35366"
    assert RAIN_WITH_FURIGANA.keys == (RAIN.key, released)


def test_every_pair_keeps_its_text_its_label_and_its_split(upgraded):
    stored = {(e.label.pair.first, e.label.connective, e.split) for e in upgraded.current()}
    assert stored == {
        ("雨（あめ）だ。", "だから", "test"),
        ("猫（ねこ）だ。", "また", "dev"),
        ("猫だ。", "しかし", "train"),
    }
    backup_checks.check_tables(upgraded.database)


def test_a_stored_pair_is_found_and_relabelled_however_it_is_typed(upgraded):
    assert upgraded.find(RAIN).label.connective == "だから"
    event = upgraded.save(Label(RAIN, "それで"))
    assert (event.pair_id, event.split) == (1, "test")
    assert [stored_id(upgraded, pair) for pair in (CAT_WITH_FURIGANA, CAT)] == [2, 3]
