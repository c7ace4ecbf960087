"""The Review tab: agreement, the disagreements to rule on, and the labels that look wrong."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import gradio as gr

from connective.agreement import agreement, agreement_with_others
from connective.errors import Message
from connective.inference.live import LiveModel
from connective.inventory import load_inventory
from db.annotation.review import disputes, labels_by_annotator, shared_votes
from db.labels.store import LabelStore
from ui.page.frame import Frame
from ui.page.panel import Action, Fields, Panel, State, user_of
from ui.page.waiting import with_progress

_PAGE_SIZE = 10
_LABELS_SEARCHED = 2000
_DOUBTS_SHOWN = 20


class ReviewTab:
    title = Message("Review", "レビュー")

    def __init__(self, model: LiveModel, store: LabelStore) -> None:
        self._model, self._store, self._database = model, store, store.database

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions: list[Action] = [self.rule, self.undo, self.turn, self.find_doubts]
        panel = Panel("review", frame, self._view, actions, starts_blank=True)
        panel.on([tab.select], lambda state: state | {"entry": None})

    def rule(self, state: State, fields: Fields) -> State:
        pair_id, admin = int(fields["pair"]), user_of(state).as_admin()
        entry = self._store.adjudicate(pair_id, fields["word"], admin)
        notice = Message(f"Ruled: {fields['word']}.", f"「{fields['word']}」に決めました。")
        ruled = [*state.get("ruled", []), pair_id]
        return state | {"notice": notice, "entry": entry.to_undo, "ruled": ruled}

    def undo(self, state: State, fields: Fields) -> State:
        step = self._store.undo(int(fields["entry"]), user_of(state).as_admin())
        ruled = [pair_id for pair_id in state["ruled"] if pair_id != step.pair_id]
        return state | {
            "notice": Message("Undone.", "取り消しました。"),
            "entry": None,
            "ruled": ruled,
        }

    def turn(self, state: State, fields: Fields) -> State:
        return state | {"page": int(fields["page"])}

    def find_doubts(self, state: State, _fields: Fields) -> Iterator[State]:
        user_of(state).as_admin()
        from pretrain.experiments.label_issues import most_doubted  # which needs torch

        entries = self._store.newest(_LABELS_SEARCHED)
        doubts = yield from with_progress(
            lambda advance: most_doubted(self._model.predictor(), entries, advance), len(entries)
        )
        rows = [
            {"pair": doubt.entry.pair_id, "first": label.pair.first, "second": label.pair.second}
            | {"word": label.connective, "annotator": label.annotator, "origin": label.origin}
            | {"p": doubt.probability, "rather": doubt.rather, "rather_p": doubt.rather_probability}
            for doubt in doubts
            if (label := doubt.entry.label) and not label.adjudicated
        ]
        yield state | {"doubts": rows[:_DOUBTS_SHOWN], "searched": len(entries), "ruled": []}

    def _view(self, state: State) -> dict[str, Any]:
        inventory, votes = load_inventory(self._database.settings), shared_votes(self._database)
        size = _PAGE_SIZE if user_of(state).is_admin else 0  # others' votes would sway annotators
        pages = max(1, ceil(disputes(self._database, 0, 0)[0] / _PAGE_SIZE))
        page = min(max(1, state.get("page", 1)), pages)
        disputed, histories = disputes(self._database, (page - 1) * size, size)
        return {
            "shared": len(votes),
            "by_word": agreement(votes),
            "by_group": agreement(votes, lambda w: inventory.group_of(w) if w in inventory else w),
            "annotators": labels_by_annotator(self._database),
            "with_others": agreement_with_others(votes),
            "disputed": disputed,
            "histories": histories,
            "page": page,
            "pages": pages,
            "inventory": inventory,
        }
