"""The Annotate tab: one pair after another from the queue, by keyboard."""

from dataclasses import replace
from typing import Any, cast

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.inference.live import LiveModel
from connective.inventory import SOMETHING_ELSE, Inventory, load_inventory
from connective.japanese.opening import bare
from connective.japanese.text import fold
from connective.pairs import Pair
from db.annotation.policy import Policy, Strategy, read_policy, set_policy
from db.annotation.queue import Queue
from db.labels.label import Label
from db.labels.purging import purge
from db.labels.store import LabelStore
from pretrain.jobs.scouting import Scout
from ui.page import phrases
from ui.page.frame import Frame
from ui.page.labelling import save_label
from ui.page.panel import Fields, Panel, State, user_of

# N, S and U are none, skip and undo.
_KEYS = "1234567890qwertyiopad"


class AnnotateTab:
    title = Message("Annotate", "ラベル付け")

    def __init__(self, model: LiveModel, store: LabelStore) -> None:
        self._model, self._store, self._database = model, store, store.database
        self._queue, self._scout = Queue(store.database), Scout(model, store)

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions = [self.choose, self.switch_fit, self.skip, self.undo, self.see_skipped]
        actions += [self.start, self.set_policy, self.purge]
        panel = Panel("annotate", frame, self._view, actions, instant=True, starts_blank=True)
        panel.on([tab.select], self._open)

    def _open(self, state: State) -> State:
        """An admin may have come for the settings, so is handed nothing until they ask."""
        if not user_of(state).is_admin:
            return self._next(state)
        if state.get("pair"):
            self._queue.let_go(user_of(state).name)
        return {}

    def start(self, state: State, _fields: Fields) -> State:
        return self._next(state)

    def _next(self, state: State, **told: Any) -> State:
        pair_id = self._scout.next_for(user_of(state).name)
        return {"pair": pair_id, "fits": []} | told

    def choose(self, state: State, fields: Fields) -> State:
        if (task := self._queue.task(state["pair"] or 0, user_of(state).name)) is None:
            gone = Message("That pair has been removed.", "その文の組は削除されていました。")
            return self._next(state, error=gone)
        said, probability = next(iter(task.bars.items()), ("", None))
        label = Label(
            task.pair,
            fields["word"],
            also_fits=[] if fields["word"] == SOMETHING_ELSE else state["fits"],
            note=fields.get("note", "").strip(),
            annotator=user_of(state).name,
            origin="queue",
            model=task.model,
            model_said=said,
            model_probability=probability and round(probability, 4),
            blind=task.is_blind,
        )
        entry = save_label(self._model, self._store, label, task.pair_id)
        last: State = {"pair": task.pair_id, "word": label.connective}
        last |= {"is_repeat": True} if entry.is_repeat else {"entry": entry.id}
        return self._next(state, last=last | {"model": said, "author": task.pair.connective})

    def switch_fit(self, state: State, fields: Fields) -> State:
        return state | {"fits": sorted({*state["fits"]} ^ {fields["word"]})}

    def skip(self, state: State, _fields: Fields) -> State:
        self._queue.skip(user_of(state).name, state["pair"])
        return self._next(state, last={"pair": state["pair"]})

    def undo(self, state: State, _fields: Fields) -> State:
        last, user = state["last"], user_of(state)
        if "entry" in last:
            self._store.undo(last["entry"], user.name, user.is_admin)
        if self._scout.hand_back(user.name, last["pair"]):
            return {"pair": last["pair"], "fits": []}
        taken = Message(
            "Someone else has that pair now.", "その文の組は、他の人の担当になりました。"
        )
        return self._next(state, notice=taken)

    def see_skipped(self, state: State, _fields: Fields) -> State:
        self._queue.forget_skips(user_of(state).name)
        return self._next(state)

    def set_policy(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        people, every = (_whole_number(fields[name]) for name in ("people", "every"))
        strategy, is_blind = cast(Strategy, fields["strategy"]), fields["mode"] == "blind"
        set_policy(self._database, Policy(strategy, is_blind, people, every, fields["guidelines"]))
        saved = Message("Saved.", "保存しました。")
        return self._next(state, notice=saved) if "pair" in state else {"notice": saved}

    def purge(self, state: State, _fields: Fields) -> State:
        user_of(state).as_admin()
        return self._next(state, notice=phrases.purged(purge(self._database, state["pair"])))

    def _view(self, state: State) -> dict[str, Any]:
        task = self._queue.task(state.get("pair") or 0, user_of(state).name)
        inventory = load_inventory(self._database.settings)
        paper, policy = inventory.select("paper"), read_policy(self._database)
        if task and policy.blind:  # even for a pair that they have seen, so the keys never move
            task = replace(task, pair=_without_answers(task.pair, inventory), bars={})
        offered = [word for word in task.bars if word in inventory] if task else []
        in_fixed_order = sorted(paper.words, key=lambda w: paper.groups.index(paper.group_of(w)))
        return {
            "task": task,
            "keys": dict(zip(offered or in_fixed_order, _KEYS, strict=False)),
            "inventory": inventory,
            "policy": policy,
            "progress": self._queue.progress(user_of(state).name),
        }


def _without_answers(pair: Pair, inventory: Inventory) -> Pair:
    """The connectives that open the other sentences are the answers to the neighbouring pairs."""
    around = {key: bare(str(pair.extra.get(key, "")), inventory) for key in ("before", "after")}
    return Pair(bare(pair.first, inventory), pair.second, None, around)


def _whole_number(typed: str) -> int:
    digits = fold(typed).replace(",", "") or "0"
    if not digits.isdecimal() or len(digits) > 9:
        raise TsunagiError(
            f"{typed[:20]!r} isn't a whole number.", f"{typed[:20]!r} は整数ではありません。"
        )
    return int(digits)
