"""Before 3.32, SQLite takes at most 999 parameters in a statement."""

import json
import sqlite3

import pytest
from sqlalchemy import Pool
from sqlalchemy import event as hooks

from db.annotation.review import disputes, shared_votes
from db.backups import back_up, restore
from db.transfer.importing import import_labels
from db.transfer.past_imports import undo_import

PAIRS = 1001


@pytest.fixture
def few_parameters():
    def limit(connection, *_):
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)

    hooks.listen(Pool, "checkout", limit)
    yield
    hooks.remove(Pool, "checkout", limit)


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_no_statement_has_more_than_999_parameters(few_parameters, store, settings, tmp_path):
    rows = [
        {"first": f"{n}日目だ。", "second": "雨だ。", "connective": word, "annotator": name}
        for name, word in [("a", "しかし"), ("b", "また")]
        for n in range(PAIRS)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    import_labels(store, tmp_path / "a.jsonl")
    ids = range(1, PAIRS + 1)
    assert len(shared_votes(store.database)) == len(disputes(store.database, 0, PAIRS)[1]) == PAIRS
    assert len(store.of_pairs(ids)) == len(store.tied_votes(ids)) == PAIRS

    with store.database.writing() as session:  # or the undo would take the pairs out whole
        session.connection().exec_driver_sql(
            "UPDATE label_events SET import_id = NULL WHERE annotator = 'a'"
        )
    undo_import(store.database, 1)
    back_up(store.database, tmp_path / "a.db")
    restore(settings, tmp_path / "a.db")
    assert store.counts() == {"しかし": PAIRS}
