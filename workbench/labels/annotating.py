"""Labelling pair after pair from the queue, blind if the team has chosen so."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from connective.errors import Message
from connective.inventories.inventory import Inventory
from connective.japanese.opening import bare
from connective.pairs.pair import Pair
from db.annotation.policy import Policy, read_policy, set_policy
from db.annotation.queue import Assignment, Queue
from db.labels.history import LabelEvent
from db.labels.label import Label
from workbench.bench import Workbench
from workbench.labels.saving import save_label
from workbench.rights import Role, action


class Handout(NamedTuple):
    pair_id: int | None  # None: nothing is left for this user
    failure: Message | None  # of the scoring in the background
    is_unscored: bool  # the model is behind a crowd of annotators


class Answered(NamedTuple):
    """A saved label, beside the answers that a blind annotator may see only now."""

    event: LabelEvent
    model_said: str
    author_wrote: str | None


@action(Role.ANNOTATOR)
def hand_out(bench: Workbench) -> Handout:
    scorer, name = bench.project.queue_scorer, bench.user.name
    failure = scorer.take_failure(name)
    pair_id = scorer.next_for(name)
    return Handout(pair_id, failure, pair_id is not None and not _queue(bench).is_scored(pair_id))


@action(Role.ANNOTATOR)
def hand_back(bench: Workbench, pair_id: int) -> bool:
    """After an undo. False if others have taken the pair's places since."""
    return bench.project.queue_scorer.hand_back(bench.user.name, pair_id)


@action(Role.ANNOTATOR)
def show_assignment(bench: Workbench, pair_id: int) -> Assignment | None:
    """In blind mode it comes without its answers, even for a pair that the user has seen."""
    assignment = _queue(bench).assignment(pair_id, bench.user.name)
    if assignment and team_policy(bench).blind:
        return replace(assignment, pair=_without_answers(assignment.pair, bench.inventory), bars={})
    return assignment


@action(Role.ANNOTATOR)
def answer(
    bench: Workbench, pair_id: int, word: str, also_fits: Sequence[str], note: str
) -> Answered | None:
    """None if the pair has been removed meanwhile."""
    if (assignment := _queue(bench).assignment(pair_id, bench.user.name)) is None:
        return None
    label = Label(
        assignment.pair,
        word,
        also_fits=[] if bench.inventory.means_something_else(word) else list(also_fits),
        note=note.strip(),
        origin="queue",
        blind=assignment.is_blind,
    ).with_model_answer(assignment.model, assignment.bars)
    return Answered(save_label(bench, label, pair_id), label.model_said, assignment.pair.connective)


@action(Role.ANNOTATOR)
def skip(bench: Workbench, pair_id: int) -> None:
    _queue(bench).skip(bench.user.name, pair_id)


@action(Role.ANNOTATOR)
def forget_skips(bench: Workbench) -> None:
    _queue(bench).forget_skips(bench.user.name)


@action(Role.ANNOTATOR)
def let_go(bench: Workbench) -> None:
    _queue(bench).let_go(bench.user.name)


@action(Role.ANNOTATOR)
def queue_progress(bench: Workbench) -> dict[str, int]:
    return _queue(bench).progress(bench.user.name)


@action(Role.ANNOTATOR)
def team_policy(bench: Workbench) -> Policy:
    return read_policy(bench.project.database)


@action(Role.ADMIN)
def change_policy(bench: Workbench, **values: Any) -> None:
    set_policy(bench.project.database, Policy.parse(values))


def _queue(bench: Workbench) -> Queue:
    return Queue(bench.project.database)


def _without_answers(pair: Pair, inventory: Inventory) -> Pair:
    """The connectives that open the other sentences are the answers to the neighbouring pairs."""
    around = {key: bare(str(pair.extra.get(key, "")), inventory) for key in ("before", "after")}
    return Pair(bare(pair.first, inventory), pair.second, None, around)
