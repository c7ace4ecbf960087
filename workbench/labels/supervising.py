"""What a team's lead watches: progress by person and day, and the check questions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from connective.errors import TsunagiError
from connective.pairs.pair import Pair
from db.accounts import Accounts
from db.annotation import questions
from db.annotation.questions import MAX_QUESTIONS, Score
from db.annotation.review import labels_by_annotator, labels_by_day
from db.labels.history import History, LabelEvent
from db.labels.label import Label
from db.projects import memberships
from db.transfer.label_rows import parse_columns
from db.transfer.sources import Source
from workbench.bench import Workbench
from workbench.labels.saving import save_label
from workbench.rights import Role, action

_DAYS = 14


@dataclass(frozen=True)
class TeamProgress:
    totals: dict[str, int]  # standing votes, most first, down to the members who have none
    days: list[date]  # those of the last two weeks on which anyone labelled
    by_day: Mapping[str, Mapping[date, int]]
    questions: list[History]
    scores: dict[str, Score]


@action(Role.ADMIN)
def team_progress(bench: Workbench) -> TeamProgress:
    database = bench.project.database
    by_day, asked = labels_by_day(database, _DAYS), questions.questions(database)
    days = sorted({day for counts in by_day.values() for day in counts})
    totals = labels_by_annotator(database)
    members = memberships(database, Accounts(bench.project.default.database))
    totals |= {name: 0 for name, role in members.items() if role and name not in totals}
    return TeamProgress(totals, days, by_day, asked, questions.scores(asked))


@action(Role.ADMIN)
def make_question(
    bench: Workbench, pair_id: int, shown: int, connective: str, also_fits: Sequence[str], note: str
) -> LabelEvent:
    """What the form of the label `shown` holds becomes the pair's ruling, and the known answer."""
    _check_room(bench, pair_id not in questions.question_ids(bench.project.database))
    answer = Label(bench.project.store.pair(pair_id), connective, list(also_fits), note)
    return save_label(bench, answer, pair_id, shown=shown, as_answer=True)


@action(Role.ADMIN)
def import_questions(bench: Workbench, file: Path, columns: str = "") -> int:
    """All of a file's labelled pairs or, if a row is bad, none."""
    labels: dict[str, Label] = {}
    for item in Source(file, bench.inventory, parse_columns(columns)):
        if isinstance(item, TsunagiError):
            raise item
        if isinstance(item, Pair):
            raise TsunagiError(
                f"A check question needs its answer, and this has none: {item.first[:40]}"
            )
        labels[item.pair.key] = item.checked(bench.inventory)
        if len(labels) > MAX_QUESTIONS:
            break
    asked = {history.key for history in questions.questions(bench.project.database)}
    _check_room(bench, len(labels.keys() - asked))
    for label in labels.values():
        bench.project.store.set_answer(replace(label, annotator=bench.user.name))
    return len(labels)


@action(Role.ADMIN)
def remove_question(bench: Workbench, pair_id: int) -> None:
    """Its ruling and its votes stay."""
    questions.remove_question(bench.project.database, pair_id)


def _check_room(bench: Workbench, more: int) -> None:
    if len(questions.question_ids(bench.project.database)) + more > MAX_QUESTIONS:
        raise TsunagiError(
            f"The limit is {MAX_QUESTIONS:,} check questions.",
            f"確認問題は{MAX_QUESTIONS:,}問までです。",
        )
