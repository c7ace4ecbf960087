"""The Annotate tab: one pair after another from the queue, by keyboard."""

from dataclasses import replace
from typing import Any

import gradio as gr

from connective.errors import Message
from connective.inventories.label_sets import LabelSet
from ui.page.frame import Frame
from ui.page.panel import AT_ONCE, Fields, Panel, State, bench_of
from workbench.labels import annotating, saving

# N, S and U are none, skip and undo.
_KEYS = "1234567890qwertyiopad"
_GONE = Message("That pair has been removed.", "その文の組は削除されていました。")


class AnnotateTab:
    title = Message("Annotate", "ラベル付け")

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions = [self.choose, self.switch_fit, self.skip, self.undo, self.see_skipped]
        actions += [self.start, self.set_policy, self.purge]
        panel = Panel("annotate", frame, self._view, actions, instant=True, starts_blank=True)
        panel.on([tab.select], self._open, concurrency_limit=AT_ONCE)

    def _open(self, state: State) -> State:
        """An admin may have come for the settings, so is handed nothing until they ask."""
        if not bench_of(state).user.is_admin:
            return self._next(state)
        if state.get("pair"):
            annotating.let_go(bench_of(state))
        return {}

    def start(self, state: State, _fields: Fields) -> State:
        return self._next(state)

    def _next(self, state: State, **told: Any) -> State:
        pair_id, failure, is_unscored = annotating.hand_out(bench_of(state))
        return {"pair": pair_id, "fits": [], "error": failure, "is_unscored": is_unscored} | told

    def choose(self, state: State, fields: Fields) -> State:
        pair_id, word = int(fields["pair"]), fields["word"]
        answered = annotating.answer(
            bench_of(state), pair_id, word, state["fits"], fields.get("note", "")
        )
        if answered is None:
            return self._next(state, error=_GONE)
        event, model_said, author_wrote = answered
        last: State = {"pair": pair_id, "word": word, "model": model_said, "author": author_wrote}
        last |= {"is_repeat": True} if event.is_repeat else {"event": event.id}
        return self._next(state, last=last)

    def switch_fit(self, state: State, fields: Fields) -> State:
        if annotating.show_assignment(bench_of(state), int(fields["pair"])) is None:
            return self._next(state, error=_GONE)
        return state | {"fits": sorted({*state["fits"]} ^ {fields["word"]})}

    def skip(self, state: State, fields: Fields) -> State:
        annotating.skip(bench_of(state), pair_id := int(fields["pair"]))
        return self._next(state, last={"pair": pair_id})

    def undo(self, state: State, _fields: Fields) -> State:
        last, bench = state["last"], bench_of(state)
        if "event" in last:
            saving.undo(bench, last["event"])
        if annotating.hand_back(bench, last["pair"]):
            return {"pair": last["pair"], "fits": []}
        taken = Message(
            "Undone, but that pair has been labelled or handed to someone else since.",
            "取り消しました。その文の組は、ラベルが付いたか、他の人の担当になっています。",
        )
        return self._next(state, notice=taken)

    def see_skipped(self, state: State, _fields: Fields) -> State:
        annotating.forget_skips(bench_of(state))
        return self._next(state)

    def set_policy(self, state: State, fields: Fields) -> State:
        annotating.change_policy(
            bench_of(state),
            strategy=fields["strategy"],
            blind=fields["mode"] == "blind",
            labels_per_pair=fields["people"],
            retrain_every=fields["every"],
            question_every=fields["questions"],
            guidelines=fields["guidelines"],
        )
        saved = Message("Saved.", "保存しました。")
        return self._next(state, notice=saved) if "pair" in state else {"notice": saved}

    def purge(self, state: State, fields: Fields) -> State:
        return self._next(state, notice=saving.purge(bench_of(state), int(fields["pair"])))

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        task = annotating.show_assignment(bench, state.get("pair") or 0)
        if task and state.get("is_unscored"):  # bars that came since would move the keys
            task = replace(task, bars={})
        inventory, paper = bench.inventory, bench.inventory.select("paper")
        offered = [word for word in task.bars if word in inventory] if task else []
        in_fixed_order = sorted(paper.words, key=lambda w: paper.groups.index(paper.group_of(w)))
        by_rank = dict(zip(offered or in_fixed_order, _KEYS, strict=False))
        return {
            "task": task,
            "keys": inventory.keys if isinstance(inventory, LabelSet) else by_rank,
            "inventory": inventory,
            "policy": annotating.team_policy(bench),
            "progress": annotating.queue_progress(bench),
        }
