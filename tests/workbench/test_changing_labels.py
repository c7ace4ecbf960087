"""Edits, rulings and check questions, also from a tab that is out of date."""

import json
import random

import pytest
from sqlalchemy import update

from connective.errors import TsunagiError
from connective.pairs.pair import Pair
from db.labels.label import Label
from db.schema import LabelEventRow
from db.transfer.importing import import_labels
from db.transfer.past_imports import undo_import
from workbench.bench import Workbench
from workbench.labels import browsing, records, reviewing, saving, supervising
from workbench.project import Project
from workbench.rights import NotAllowedError, Role, User

PAIR = Pair("犬が好き。", "猫は嫌い。")


@pytest.fixture
def boss(store, settings):
    return Workbench(Project(settings), User("boss", Role.ADMIN, has_account=True))


@pytest.fixture
def hana(boss):
    return Workbench(boss.project, User("hana", Role.ANNOTATOR, has_account=True))


@pytest.fixture
def question(boss, hana):
    """Hana's vote, and the answer that was made in its form."""
    vote = saving.save_label(hana, Label(PAIR, "しかし"))
    return vote, supervising.make_question(boss, 1, vote.id, "でも", ["しかし"], "口語")


@pytest.fixture
def imported(store, tmp_path):
    def import_one(word, second=PAIR.second, more=()):
        rows = [{"first": PAIR.first, "second": text} for text in (second, *more)]
        labelled = (json.dumps(row | {"connective": word, "annotator": "hana"}) for row in rows)
        (file := tmp_path / "a.jsonl").write_text("\n".join(labelled))
        return import_labels(store, file).number

    return import_one


def answers(boss):
    progress = supervising.team_progress(boss)
    return [history.ruling().words for history in progress.questions], progress.scores


def standing(store):
    return [(e.label.connective, e.label.note) for e in store.current(votes=True)]


def test_a_question_takes_its_form_and_only_an_admin_sees_the_mark(boss, hana, store, question):
    assert answers(boss) == ([["でも", "しかし"]], {"hana": (1, 1)})
    assert standing(store) == [("しかし", ""), ("でも", "口語")]
    assert [browsing.browse(bench, 1, 10).questions for bench in (boss, hana)] == [{1}, set()]
    assert supervising.make_question(boss, 1, question[0].id, "でも", ["しかし"], "").is_repeat


def test_only_editing_the_answer_itself_changes_it(boss, store, question):
    vote, answer = question
    for change in (
        lambda: saving.edit_label(boss, 1, vote.id, "また", [], ""),
        lambda: saving.delete_labels(boss, 1, [vote.id, answer.id]),
        lambda: records.delete_record(boss, 1, answer.id),
        lambda: reviewing.adjudicate(boss, 1, "また"),
        lambda: saving.undo(boss, answer.id),
        lambda: supervising.make_question(boss, 1, vote.id, "また", [], ""),
    ):
        with pytest.raises(TsunagiError, match="is a check question"):
            change()
    assert len(store.history(1)) == 2
    saving.save_label(boss, Label(PAIR, "また"))  # on Predict
    assert saving.own_label(boss, PAIR).connective == "また"
    assert answers(boss) == ([["でも", "しかし"]], {"hana": (1, 1)})
    supervising.make_question(boss, 1, answer.id, "でも", [], "")
    assert answers(boss) == ([["でも"]], {"hana": (0, 1)})


def test_a_question_that_lost_its_answer_does_not_come_back_with_a_ruling(boss, store, question):
    with store.database.writing() as session:  # as an earlier release let an admin do
        its_answer = update(LabelEventRow).where(LabelEventRow.id == question[1].id)
        session.execute(its_answer.values(retired_by=question[1].id))
    reviewing.adjudicate(boss, 1, "また")
    assert answers(boss) == ([], {})


def test_edits_and_rulings_go_through_the_one_action(boss, hana, monkeypatch):
    vote, checks = saving.save_label(hana, Label(PAIR, "しかし")), []
    monkeypatch.setattr(saving, "retrain_if_due", lambda *arguments: checks.append(arguments))
    edited = saving.edit_label(hana, 1, vote.id, "だが", [], "")
    reviewing.adjudicate(boss, 1, "また")
    supervising.make_question(boss, 1, edited.id, "でも", [], "")
    assert len(checks) == 3
    with pytest.raises(NotAllowedError):
        saving.save_label(hana, Label(PAIR, "また", adjudicated=True))
    with pytest.raises(NotAllowedError):
        saving.save_label(hana, Label(PAIR, "また"), as_answer=True)


def test_a_second_press_from_another_tab_is_no_failure_and_changes_nothing(boss, hana, store):
    vote = saving.save_label(hana, Label(PAIR, "しかし"))
    edited, again = (saving.edit_label(hana, 1, vote.id, "だが", [], "メモ") for _ in range(2))
    assert (again.id, again.to_undo) == (edited.id, None)
    with pytest.raises(TsunagiError, match="changed since"):
        saving.edit_label(hana, 1, vote.id, "また", [], "")
    assert [saving.delete_labels(hana, 1, [edited.id]).is_repeat for _ in range(2)] == [False, True]
    saving.save_label(hana, Label(PAIR, "また"))
    assert saving.delete_labels(hana, 1, [edited.id]).is_repeat
    assert standing(store) == [("また", "")]
    assert [saving.purge(boss, 1).en for _ in range(2)] == [
        "Purged.",
        "This pair is no longer stored.",
    ]


def test_a_form_that_rewrites_line_ends_changes_nothing(hana):
    vote = saving.save_label(hana, Label(PAIR, "しかし", note="一\r\n二"))
    assert saving.edit_label(hana, 1, vote.id, "しかし", [], "一\n二").is_repeat


@pytest.mark.parametrize("seed", range(6))
def test_notes_leave_a_label_in_its_import(boss, hana, store, imported, seed):
    saving.save_label(hana, Label(PAIR, "また", note="前"))
    number, generator = imported("しかし"), random.Random(seed)
    for note in map(str, range(3)):
        [shown] = store.current()
        if generator.random() < 0.5:
            event = saving.edit_label(boss, 1, shown.id, "しかし", [], note)
        else:
            event = saving.save_label(hana, Label(PAIR, "しかし", note=note))
        if generator.random() < 0.4:
            saving.undo(boss, event.id)
    undo_import(store.database, number)
    assert standing(store) == [("また", "前")]


def test_a_label_with_a_note_stays_while_another_import_holds_it(boss, store, imported):
    first, second = imported("しかし"), imported("しかし", more=["鳥は嫌い。"])
    saving.edit_label(boss, 1, store.history(1)[0].id, "しかし", [], "メモ")
    undo_import(store.database, first)
    assert standing(store) == [("しかし", "メモ"), ("しかし", "")]
    undo_import(store.database, second)
    assert standing(store) == []
