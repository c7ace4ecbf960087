import threading
from dataclasses import replace

import numpy as np

from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.annotation.policy import Policy, set_policy
from db.annotation.queue import Queue
from db.jobs import JobStore
from db.labels.label import Label
from db.labels.store import LabelStore
from db.schema import ShortlistRow
from db.transfer.importing import import_labels
from pretrain.experiments.label_issues import find_label_issues
from pretrain.jobs.launching import retrain_if_due
from tests.toys import toy_pairs, write_pairs
from workbench.queue_scorer import QueueScorer, informativeness


def test_the_unsure_and_the_rare_come_first():
    sure, unsure, unsure_of_rare = informativeness(
        np.array([[0.98, 0.01, 0.01], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5]]),
        labelled=np.array([50.0, 50.0, 1.0]),
    )
    assert sure < unsure < unsure_of_rare


def test_the_queue_keeps_file_order_and_comes_scored(store, live, tiny, tmp_path):
    pairs = [Pair(pair.first, pair.second) for pair in toy_pairs(15)]
    import_labels(store, write_pairs(tmp_path / "a.jsonl", pairs))
    set_policy(store.database, Policy(strategy="in_order"))
    scorer, seen = QueueScorer(live, store), []
    while pair_id := scorer.next_for("a"):
        task = Queue(store.database).assignment(pair_id, "a")
        assert (task.model, len(task.bars)) == (tiny, 10)
        store.save(Label(task.pair, "また", annotator="a"), pair_id)
        seen.append(task.pair)
    assert seen == pairs
    store.delete(1, actor="boss", is_admin=True)
    assert scorer.hand_back("a", 1) and len(Queue(store.database).assignment(1, "a").bars) == 10


def test_the_wrong_labels_are_found_first(store, predictor, tmp_path):
    pairs = toy_pairs(80, しかし="だが")
    wrong = [replace(pair, connective="だが") for pair in pairs if pair.connective == "また"][:3]
    import_labels(store, write_pairs(tmp_path / "a.jsonl", pairs + wrong))
    doubts = find_label_issues(predictor, store.newest(100))[:3]
    assert {(d.event.label.pair.key, d.rather) for d in doubts} == {(p.key, "また") for p in wrong}


def test_retrain_starts_after_every_so_many_labels(store, tiny):
    set_policy(store.database, Policy(retrain_every=30))
    jobs, started_at = JobStore(store.database), []
    for number, pair in enumerate(toy_pairs(65), 1):
        store.save(Label(pair, pair.connective))
        retrain_if_due(store.database, tiny)
        started_at += [number] * bool(jobs.cancel())
    assert started_at == [30, 60]


def test_a_failure_of_the_scoring_in_the_background_is_told_once(store, live, wait_until, settings):
    scorer = QueueScorer(live, store)
    settings.own_connectives.write_text("word,relation\nenglish,x\n")
    import_labels(
        LabelStore(store.database, InventoryFile(Settings(home=settings.home / "other"))),
        write_pairs(
            settings.home / "a.jsonl", [Pair("雨だ。", "寒い。"), Pair("犬だ。", "猫だ。")]
        ),
    )
    Queue(store.database).shortlist(
        [ShortlistRow(pair_id=1, model=live.predictor().name, priority=0, bars={})]
    )
    assert scorer.next_for("a") == 1
    assert "can't be a connective" in wait_until(lambda: scorer.take_failure("a")).en
    assert scorer.take_failure("a") is None


def test_a_crowd_is_not_kept_waiting_by_a_busy_model(store, live, tmp_path, monkeypatch):
    pairs = [Pair(pair.first, pair.second) for pair in toy_pairs(40)]
    import_labels(store, write_pairs(tmp_path / "a.jsonl", pairs))
    encoder, is_free = live.predictor().encoder, threading.Event()
    live.predictor().scorer()
    encode, asker = encoder.vectors, threading.current_thread()

    def held_up(*arguments):
        if threading.current_thread() is not asker:
            assert is_free.wait(60)
        return encode(*arguments)

    monkeypatch.setattr(encoder, "vectors", held_up)
    scorer, queue = QueueScorer(live, store), Queue(store.database)
    try:
        given = [scorer.next_for(f"person {number}") for number in range(40)]
        assert sorted(given) == list(range(1, 41)) and scorer.next_for("one more") is None
        assert list(map(queue.is_scored, given)) == [True] * 4 + [False] * 36
    finally:
        is_free.set()
