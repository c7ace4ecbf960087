"""Giving, changing and taking back labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from connective.errors import Message, NotFoundError, TsunagiError
from connective.inference.result import Prediction
from connective.inventories.inventory import SOMETHING_ELSE
from connective.japanese.text import check_sentences
from connective.pairs.pair import Pair
from db.annotation.suggestions import Suggestions
from db.labels import purging
from db.labels.history import LabelEvent
from db.labels.label import Label
from pretrain.jobs.launching import retrain_if_due
from workbench.bench import Workbench
from workbench.rights import Role, action, require


@action(Role.VISITOR)
def save_label(
    bench: Workbench,
    label: Label,
    pair_id: int | None = None,
    *,
    shown: int | None = None,
    as_answer: bool = False,
) -> LabelEvent:
    """Every label comes through here: a vote, an edit, a ruling or a check question's answer.

    It is the user's, unless an admin gives another's name. That of a demo's visitor only waits for
    an admin: see moderating.py. `shown` is the event whose form the user filled in.
    """
    project, user = bench.project, bench.user
    label = replace(label, annotator=label.annotator.strip() or user.name)
    if label.annotator != user.name or label.adjudicated or as_answer:
        require(user, Role.ADMIN)
    if user.is_visitor:
        check_sentences(label.pair.first, label.pair.second, each_japanese=False)
        return Suggestions(project.database).add(user.name, label.checked(bench.inventory))
    store, word, also_fits = project.store, label.connective, label.also_fits
    if as_answer:
        event = store.set_answer(label, pair_id, shown)
    elif label.adjudicated:
        event = store.adjudicate(pair_id or label.pair, word, user.name, also_fits)
    elif pair_id and shown:
        event = store.edit(pair_id, word, also_fits, label.note, user.name, user.is_admin, shown)
    else:
        event = store.save(label, pair_id, user.name)
    if project.live_model:
        project.live_model.keep_vector(label.pair)
    retrain_if_due(project.database, project.live)
    return event


@action(Role.VISITOR)
def own_label(bench: Workbench, pair: Pair) -> Label | None:
    """Without accounts all labels are the one user's, so the current one stands in."""
    user = bench.user
    if user.is_visitor:
        waiting = Suggestions(bench.project.database).find(user.name, pair)
        return waiting.label if waiting else None
    # A pair may have been stored with an opening that is taken off now.
    for second in filter(None, [pair.second, pair.extra.get("typed")]):
        if event := bench.project.store.find(
            pair.with_text(pair.first, second), user.name, not user.has_account
        ):
            return event.label
    return None


@action(Role.VISITOR)
def choose_best(
    bench: Workbench, shown: Prediction, word: str, note: str | None = None
) -> LabelEvent:
    """Make `word` the best choice for a predicted pair. What else the user said of it stays."""
    known = shown.pair.labels_among(bench.inventory)
    if word not in (*known.words, *known.special_labels):  # a typed candidate
        return save_label(bench, replace(Label.of(shown, SOMETHING_ELSE), note=word))
    earlier, names_no_word = own_label(bench, shown.pair), bench.inventory.means_something_else
    also_fits = earlier.also_fits if earlier and not names_no_word(word) else []
    if note is None:  # the note of その他 is the user's own word for it, and goes with it
        note = earlier.note if earlier and not names_no_word(earlier.connective) else ""
    return save_label(bench, replace(Label.of(shown, word), also_fits=also_fits, note=note))


@action(Role.VISITOR)
def set_also_fits(bench: Workbench, shown: Prediction, word: str, fits: bool) -> LabelEvent:
    if (earlier := own_label(bench, shown.pair)) is None:
        raise TsunagiError(
            "Choose the best connective first.", "先に、最も合う語を選んでください。"
        )
    others = [*earlier.also_fits, word] if fits else [w for w in earlier.also_fits if w != word]
    label = Label.of(shown, earlier.connective)
    return save_label(bench, replace(label, also_fits=others, note=earlier.note))


@action(Role.VISITOR)
def save_decision(
    bench: Workbench, pair: Pair, word: str, model: str, bars: Mapping[str, float]
) -> LabelEvent:
    """A writer's choice at a joint. It names only the best word, so the label's rest stays."""
    label = Label(pair, word).with_model_answer(model, bars)
    if earlier := own_label(bench, pair):
        note = earlier.note if earlier.annotator == bench.user.name else ""
        label = replace(label, also_fits=earlier.also_fits, note=note)
    return save_label(bench, label)


@action(Role.ANNOTATOR)
def edit_label(
    bench: Workbench, pair_id: int, shown: int, connective: str, also_fits: Sequence[str], note: str
) -> LabelEvent:
    """`shown` is the event that the user was looking at. Only an admin changes others' labels."""
    label = Label(bench.project.store.pair(pair_id), connective, list(also_fits), note)
    return save_label(bench, label, pair_id, shown=shown)


@action(Role.ANNOTATOR)
def delete_labels(bench: Workbench, pair_id: int, shown: Collection[int]) -> LabelEvent:
    return bench.project.store.delete(pair_id, bench.user.name, bench.user.is_admin, shown)


@action(Role.VISITOR)
def undo(bench: Workbench, event_id: int) -> LabelEvent:
    if bench.user.is_visitor:
        return Suggestions(bench.project.database).withdraw(event_id)
    return bench.project.store.undo(event_id, bench.user.name, bench.user.is_admin)


@action(Role.ADMIN)
def purge(bench: Workbench, pair: int | Pair) -> Message:
    """By its number or by its text. Returns what still holds a part of it."""
    store = bench.project.store
    if isinstance(pair, Pair):
        check_sentences(pair.first, pair.second, each_japanese=False)
        pair = purging.stored_id(store, pair)
    Suggestions(store.database).drop_for(pair)
    try:
        return purging.purge(store, pair).summary
    except NotFoundError as gone:  # from another tab, say
        return gone.message
