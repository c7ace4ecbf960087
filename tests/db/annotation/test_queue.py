from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import Pool
from sqlalchemy import event as hooks

from connective.pairs.pair import Pair
from db.annotation import queue as queue_module
from db.annotation.policy import Policy, set_policy
from db.annotation.queue import Queue
from db.labels.label import Label
from db.schema import ShortlistRow
from db.transfer.importing import import_labels
from tests.toys import toy_pairs, write_pairs


@pytest.fixture
def queue(store, tmp_path):
    pairs = [Pair(pair.first, pair.second) for pair in toy_pairs(12)]
    import_labels(store, write_pairs(tmp_path / "a.jsonl", pairs))
    queue = Queue(store.database)
    queue.shortlist(
        [ShortlistRow(pair_id=n, model="m", priority=-n, bars={}) for n in range(1, 13)]
    )
    return queue


@pytest.mark.parametrize("people", [1, 2])
def test_each_pair_gets_just_its_number_of_labels(queue, store, people):
    def work(name):
        while pair_id := queue.hand_out(name):
            store.save(Label(queue.assignment(pair_id, name).pair, "また", annotator=name), pair_id)

    set_policy(store.database, Policy(labels_per_pair=people))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, "abcd"))
    labels = Counter(event.pair_id for event in store.current(votes=True))
    assert labels == dict.fromkeys(range(1, 13), people)
    assert queue.progress("a").items() >= {("done", 12), ("waiting", 0)}


def test_a_pair_is_held_until_it_is_skipped_or_its_time_is_up(queue, monkeypatch):
    assert [queue.hand_out(name) for name in "aba"] == [1, 2, 1]
    queue.skip("a", 1)
    monkeypatch.setattr(queue_module, "HELD_SECONDS", -1)
    assert [queue.hand_out(name) for name in "acd"] == [3, 1, 1]
    assert queue.progress("a")["skipped"] == 1


def test_a_random_draw_takes_each_waiting_pair_once(queue, store):
    queue.tidy("another model")
    store.save(Label(queue.assignment(5, "a").pair, "また"))
    draws = [list(queue.unscored("a", 4, in_order=False)) for _ in range(30)]
    assert {len(draw) for draw in draws} == {4}
    assert {n for draw in draws for n in draw} >= {1, 2, 3, 4, 6, 7, 8, 9}
    assert list(queue.unscored("a", 20, in_order=True)) == [1, 2, 3, 4, *range(6, 13)]


def test_a_skipped_pair_comes_back_only_if_it_is_free(queue):
    queue.skip("a", queue.hand_out("a"))
    assert queue.hand_back("a", 1)
    queue.skip("a", 1)
    assert (queue.hand_out("b"), queue.hand_back("a", 1)) == (1, False)


def test_a_pair_is_blind_only_for_those_who_have_not_seen_its_answers(queue, store):
    queue.hand_out("a")
    set_policy(store.database, Policy(blind=True, labels_per_pair=3))
    assert [queue.hand_out(name) for name in "abc"] == [1, 1, 1]
    store.undo(
        store.save(Label(queue.assignment(1, "b").pair, "また", annotator="b")).id,
        actor="boss",
        is_admin=True,
    )
    assert [queue.assignment(1, name).is_blind for name in "abc"] == [False, False, True]


def test_a_ruling_finishes_a_pair_and_is_no_vote(queue, store):
    store.adjudicate(1, "また", "a")
    assert queue.progress("a") == {"waiting": 11, "done": 1, "yours": 0, "skipped": 0}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)  # it counts SQLite's instructions
def test_handing_out_does_no_more_work_in_a_larger_store(queue, store, tmp_path):
    def instructions():
        counted = []

        def watch(connection, *_):
            connection.set_progress_handler(lambda: counted.append(1), 1)

        hooks.listen(Pool, "checkout", watch)
        try:
            assert (queue.hand_out("a"), queue.on_offer("a")) == (1, 12)
        finally:
            hooks.remove(Pool, "checkout", watch)
        return len(counted)

    before = instructions()
    more = [Pair(f"{n}日目だ。", "雨だ。") for n in range(500)]
    import_labels(store, write_pairs(tmp_path / "b.jsonl", more))
    assert 0 < instructions() < 2 * before
