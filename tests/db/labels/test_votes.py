import json
import random
from dataclasses import replace

import pytest

from connective.errors import TsunagiError
from connective.inventories.inventory import Connective
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.annotation.review import disputes, labels_by_annotator, shared_votes
from db.database import Database
from db.labels.label import Label
from db.labels.ledger import read_histories
from db.labels.search import Filter, count_matches
from db.labels.store import LabelStore
from db.schema import PairRow
from db.transfer.exporting import FORMATS, export_labels
from db.transfer.importing import import_labels
from tests.toys import toy_pairs

PAIR = Pair("犬が好き。", "猫は嫌い。")


def vote(store, **votes):
    return [store.save(Label(PAIR, word, annotator=name)) for name, word in votes.items()]


def current(store):
    return [event.label.connective for event in store.current()]


def test_a_ruling_beats_the_majority_which_beats_the_author(store):
    store.save(Label(PAIR, "一方", origin="mined"))
    assert current(store) == ["一方"]
    [first, *_] = vote(store, a="しかし", b="しかし", c="でも")
    assert (current(store), disputes(store.database, 0, 5)[0]) == (["しかし"], 1)
    ruling = store.adjudicate(first.pair_id, "だが", "boss")
    vote(store, d="しかし")
    assert (current(store), disputes(store.database, 0, 5)[0]) == (["だが"], 0)
    assert shared_votes(store.database) == [
        {"a": "しかし", "b": "しかし", "c": "でも", "d": "しかし"}
    ]
    store.undo(ruling.id, "boss", is_admin=True)
    assert current(store) == ["しかし"]


def test_a_tie_goes_to_the_latest(store):
    vote(store, a="しかし", b="でも")
    assert current(store) == ["でも"]
    vote(store, a="だが")
    assert (current(store), labels_by_annotator(store.database)) == (["だが"], {"a": 1, "b": 1})


def test_only_leading_votes_with_no_ruling_are_tied(store):
    def tied():
        found = store.tied_votes([1, 2])
        return {pair: [label.annotator for label in labels] for pair, labels in found.items()}

    store.save(Label(PAIR, "一方", origin="mined"))
    vote(store, a="しかし")
    assert tied() == {}
    vote(store, b="でも")
    assert (tied(), store.tied_votes([2])) == ({1: ["a", "b"]}, {})
    vote(store, c="でも", d="だが")
    assert tied() == {}
    vote(store, e="しかし")
    assert tied() == {1: ["a", "b", "c", "e"]}
    store.adjudicate(1, "でも", "boss")
    assert tied() == {}


def test_an_annotator_changes_only_their_own(store):
    theirs, _ = vote(store, a="しかし", b="でも")
    for change in (
        lambda: store.undo(theirs.id, "b", is_admin=False),
        lambda: store.delete(theirs.pair_id, "c", is_admin=False),
        lambda: store.edit(theirs.pair_id, "また", [], "", "c", is_admin=False),
    ):
        with pytest.raises(TsunagiError, match="Only an admin"):
            change()
    store.edit(theirs.pair_id, "また", [], "", "b", is_admin=False)
    assert shared_votes(store.database) == [{"a": "しかし", "b": "また"}]
    store.delete(theirs.pair_id, "b", is_admin=False)
    assert (current(store), count_matches(store.database, Filter(annotator="b"))) == (
        ["しかし"],
        {},
    )


def test_undoing_an_admins_deletion_brings_every_vote_back(store):
    [first, _] = vote(store, a="しかし", b="でも")
    deletion = store.delete(first.pair_id, "boss", is_admin=True)
    assert (current(store), labels_by_annotator(store.database)) == ([], {})
    store.undo(deletion.id, "boss", is_admin=True)
    assert (current(store), shared_votes(store.database)) == (
        ["でも"],
        [{"a": "しかし", "b": "でも"}],
    )


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_vote_survives_export_and_import(store, tmp_path, suffix):
    store.save(Label(PAIR, "一方", origin="mined"))
    store.save(Label(PAIR, "でも", annotator="c", origin="queue", blind=True))
    store.adjudicate(vote(store, a="しかし", b="しかし")[0].pair_id, "だが", "a")
    other = LabelStore(Database(Settings(home=tmp_path / "other", database_url=None)))
    assert export_labels(store, tmp_path / f"a{suffix}", votes=True) == 5
    assert import_labels(other, tmp_path / f"a{suffix}").added == 5
    assert [e.label for e in other.current(votes=True)] == [
        e.label for e in store.current(votes=True)
    ]
    assert current(other) == ["だが"]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("votes", [False, True])
def test_a_tie_is_marked_in_an_export_and_imports_as_a_tie(store, tmp_path, suffix, votes):
    def exported(source):
        export_labels(source, file := tmp_path / "seen.jsonl", votes=votes)
        return list(map(json.loads, file.read_text(encoding="utf-8").splitlines()))

    InventoryFile(store.database.settings).add([Connective("てか", "雑談")])
    store.save(Label(PAIR, "てか", ["だが"], "メモ", "a", origin="queue", blind=True))
    vote(store, b="でも")
    store.save(Label(Pair("雨だ。", "寒い。", extra={"disputed": "by them"}), "また"))
    assert [row["disputed"] for row in exported(store)] == [*[True] * (1 + votes), "by them"]

    other = LabelStore(Database(Settings(home=tmp_path / "other", database_url=None)))
    count = export_labels(store, file := tmp_path / f"a{suffix}", votes=votes)
    assert import_labels(other, file).added == count
    assert (exported(other), other.tied_votes([1])) == (exported(store), store.tied_votes([1]))
    assert [import_labels(s, file).duplicates for s in (store, other)] == [count] * 2
    store.adjudicate(1, "でも", "boss")
    assert "disputed" not in exported(store)[0]


@pytest.mark.parametrize("tied_with", ["[", [1], [{}], [{"connective": "また", "origin": "mined"}]])
def test_a_row_with_a_broken_tie_is_rejected(store, tmp_path, tied_with):
    vote(store, a="しかし", b="でも")
    export_labels(store, file := tmp_path / "a.jsonl")
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"tied_with": tied_with}))
    assert "list of votes" in import_labels(store, file).rejections[0].en


def test_a_note_changes_nothing_else_whoever_adds_it_and_wherever(store):
    blind = store.save(Label(PAIR, "しかし", ["だが"], annotator="a", origin="queue", blind=True))
    vote(store, b="でも")
    for note, add in {
        "one": lambda: store.edit(
            1, "しかし", ["だが"], "one", "boss", shown=blind.id, is_admin=True
        ),
        "two": lambda: store.edit(1, "しかし", ["だが"], "two", "a", is_admin=False),
        "three": lambda: store.save(Label(PAIR, "しかし", ["だが"], "three", "a")),
    }.items():
        assert add().label == replace(blind.label, note=note)
        assert (current(store), disputes(store.database, 0, 5)[0]) == (["でも"], 1)
        assert store.edit(1, "しかし", ["だが"], note, "a", is_admin=False).is_repeat
    changed = store.edit(1, "また", [], "", "a", is_admin=False).label
    assert (changed.blind, changed.origin) == (False, "typed")


def test_an_admins_other_word_is_a_ruling_except_on_their_own_vote(store):
    theirs, own = vote(store, a="しかし", boss="でも")
    assert not store.edit(1, "また", [], "", "boss", shown=own.id, is_admin=True).label.adjudicated
    assert store.edit(
        1, "だが", ["でも"], "", "boss", shown=theirs.id, is_admin=True
    ).label.adjudicated
    assert shared_votes(store.database) == [{"a": "しかし", "boss": "また"}]
    assert store.adjudicate(1, "だが", "boss").to_undo is None
    assert next(store.current()).label.words == ["だが", "でも"]


def test_only_the_labels_that_were_shown_are_deleted(store):
    a, b, _ = vote(store, a="しかし", b="でも", c="また")
    with pytest.raises(TsunagiError, match="Only an admin"):
        store.delete(1, "a", is_admin=False, shown=[a.id, b.id])
    store.delete(1, "boss", shown=[a.id], is_admin=True)
    vote(store, b="だが")
    with pytest.raises(TsunagiError, match="changed since it was shown"):
        store.delete(1, "boss", shown=[b.id], is_admin=True)
    assert labels_by_annotator(store.database) == {"b": 1, "c": 1}


def test_the_splits_share_out_the_labels(store):
    pairs = toy_pairs(40)
    for pair in pairs:
        store.save(Label(pair, pair.connective))
    for split in "train", "dev", "test":
        assert [e.label.pair for e in store.current(split=split)] == [
            pair for pair in pairs if pair.split == split
        ]


def test_whatever_is_done_the_summaries_match_the_histories(store):
    generator, pairs, events = random.Random(0), toy_pairs(3), []
    for _ in range(120):
        name, word = generator.choice("abc"), generator.choice(["しかし", "また"])
        origin = generator.choice(["typed", "typed", "mined"])
        label = Label(generator.choice(pairs), word, annotator=name, origin=origin)
        pair_id, is_admin = generator.randint(1, 3), name == "a"
        function, *arguments = generator.choice(
            [
                *[(store.save, label)] * 3,
                (store.edit, pair_id, word, [], "", name, is_admin),
                (store.delete, pair_id, name, is_admin),
                (store.undo, generator.choice(events[-3:] or [0]), name, is_admin),
            ]
        )
        try:
            events.append(function(*arguments).id)
        except TsunagiError:
            continue
        with store.database.reading() as session:
            for history in read_histories(session, PairRow.id > 0):
                row, summary = session.get(PairRow, history.id), history.summary()
                assert summary == tuple(getattr(row, name) for name in summary._fields)
                voters = [label.annotator for _, label in history.votes()]
                assert len(voters) == len(set(voters))
    assert len(events) > 80
