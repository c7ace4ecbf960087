"""What a demo's visitors can see, and what becomes of their corrections."""

from dataclasses import replace

import pytest

from connective.errors import NotFoundError
from connective.inventories.asking import USUAL
from db.accounts import Accounts
from db.transfer.importing import import_labels
from tests.toys import toy_pairs, write_pairs
from workbench.labels import moderating, records, saving
from workbench.models.predicting import predict
from workbench.rights import NotAllowedError, Role
from workbench.service import VISITOR, Service


@pytest.fixture
def demo(settings, store, tiny):
    service = Service(settings, tiny, demo=True)
    assert service.bench_for("").user.role == Role.NOBODY  # though there is no account yet
    Accounts(store.database).add("boss", "long enough", is_admin=True)
    service.load_model()
    return service


def test_a_correction_waits_unseen_until_it_is_accepted(demo, store, settings):
    one, other = (demo.bench_for(VISITOR, visit=visit) for visit in "ab")
    boss, shown = demo.bench_for("boss"), predict(one, "犬だ。", "猫だ。", USUAL)
    saving.choose_best(one, shown, "また")
    saving.set_also_fits(one, shown, "でも", True)
    mistake = saving.choose_best(one, shown, "だから")
    saving.undo(one, mistake.id)
    assert saving.own_label(one, shown.pair).words == ["また", "でも"]
    assert saving.own_label(other, shown.pair) is None
    assert records.save_record(other, "雨だ。", "寒い。", "だから")["waiting"]
    with pytest.raises(NotAllowedError):
        records.save_record(other, "雨だ。", "寒い。", "だから", annotator="boss")
    assert (store.last_event(), list(settings.vectors.glob(f"*/{shown.pair.key}"))) == (0, [])

    good, bad = moderating.list_suggestions(boss)
    moderating.accept_suggestion(boss, good.id)
    moderating.reject_suggestion(boss, bad.id)
    [event] = store.current(votes=True)
    assert (event.label.words, event.label.annotator) == (["また", "でも"], VISITOR)
    assert moderating.list_suggestions(boss) == []
    with pytest.raises(NotFoundError):
        saving.undo(one, event.id)
    assert saving.own_label(other, shown.pair) is None

    saving.choose_best(other, shown, "でも")
    saving.purge(boss, event.pair_id)
    assert moderating.list_suggestions(boss) == []


def test_a_visitor_has_one_project_and_no_recalled_label(demo, store, tsunagi, tiny, tmp_path):
    tsunagi("project", "add", "closed")
    for name in "closed", "missing":
        assert demo.bench_for(VISITOR, name).user.role == Role.NOBODY
    pairs = toy_pairs(40)
    odd = replace(next(p for p in pairs if p.split == "train"), connective="ゆえに")
    import_labels(store, write_pairs(tmp_path / "a.jsonl", [*pairs, odd]))
    assert tsunagi("retrain", "--model", tiny).returncode == 0
    known, plain = (
        predict(demo.bench_for(n), odd.first, odd.second, USUAL) for n in ("boss", VISITOR)
    )
    assert (known.model, known.top, known.recalled) == ("v1", "ゆえに", True)
    assert (plain.model, plain.recalled) == ("v1", False)
    assert plain.probabilities["ゆえに"] < known.probabilities["ゆえに"]


def test_a_demo_of_a_project_with_its_own_labels(tsunagi, settings, store, tiny):
    tsunagi("project", "add", "senses", "--labels", "pdtb-top")
    Accounts(store.database).add("boss", "long enough", is_admin=True)
    demo = Service(settings.of_project("senses"), tiny, demo=True)
    assert demo.bench_for(VISITOR, "default").user.role == Role.NOBODY
    visitor, boss = demo.bench_for(VISITOR), demo.bench_for("boss", "senses")
    sense = predict(visitor, "犬だ。", "しかし、猫だ。", USUAL).top
    assert records.save_record(visitor, "犬だ。", "しかし、猫だ。", sense)["label"] == sense
    moderating.accept_suggestion(boss, moderating.list_suggestions(boss)[0].id)
    assert (boss.project.store.counts(), store.counts()) == ({sense: 1}, {})
