"""The Review tab: agreement, disagreements, doubtful labels and visitors' corrections."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from connective.errors import Message, NotFoundError
from ui.page.frame import Frame
from ui.page.panel import Action, Fields, Panel, State, bench_of
from ui.page.waiting import with_progress
from workbench.labels import moderating, reviewing, saving, supervising
from workbench.projects import list_members, set_member

_PAGE_SIZE = 10
_ISSUES_SHOWN = _SUGGESTIONS_SHOWN = 20
_REJECTED = {"notice": Message("Rejected.", "却下しました。"), "event": None}
_MEMBERSHIPS = {
    "": ("no longer a member", "メンバーから外し"),
    "annotator": ("now an annotator", "作業者にし"),
    "lead": ("now a lead", "リーダーにし"),
}


class ReviewTab:
    title = Message("Review", "レビュー")

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions: list[Action] = [self.rule, self.undo, self.turn, self.find_issues]
        actions += [self.drop_question, self.set_member, self.accept, self.reject, self.reject_all]
        panel = Panel("review", frame, self._view, actions, starts_blank=True)
        panel.on([tab.select], lambda state: state | {"event": None})

    def rule(self, state: State, fields: Fields) -> State:
        pair_id = int(fields["pair"])
        event = reviewing.adjudicate(bench_of(state), pair_id, fields["word"])
        notice = Message(f"Ruled: {fields['word']}.", f"「{fields['word']}」に決めました。")
        ruled = [*state.get("ruled", []), pair_id]
        return state | {"notice": notice, "event": event.to_undo, "ruled": ruled}

    def undo(self, state: State, fields: Fields) -> State:
        event = saving.undo(bench_of(state), int(fields["event"]))
        ruled = [pair_id for pair_id in state.get("ruled", []) if pair_id != event.pair_id]
        return state | {
            "notice": Message("Undone.", "取り消しました。"),
            "event": None,
            "ruled": ruled,
        }

    def accept(self, state: State, fields: Fields) -> State:
        try:
            event = moderating.accept_suggestion(bench_of(state), int(fields["number"]))
        except NotFoundError as gone:
            return _settled_elsewhere(state, gone)
        notice = Message("Accepted as a label.", "ラベルとして採用しました。")
        return state | {"notice": notice, "event": event.to_undo}

    def reject(self, state: State, fields: Fields) -> State:
        try:
            moderating.reject_suggestion(bench_of(state), int(fields["number"]))
        except NotFoundError as gone:
            return _settled_elsewhere(state, gone)
        return state | _REJECTED

    def reject_all(self, state: State, fields: Fields) -> State:
        moderating.reject_all_suggestions(bench_of(state), fields["newest"])
        return state | _REJECTED

    def drop_question(self, state: State, fields: Fields) -> State:
        supervising.remove_question(bench_of(state), int(fields["pair"]))
        return state

    def set_member(self, state: State, fields: Fields) -> State:
        name, role = fields["member"], fields["role"]
        set_member(
            bench_of(state),
            name,
            "lead" if role == "lead" else "annotator" if role else None,
        )
        en, ja = _MEMBERSHIPS.get(role, _MEMBERSHIPS["annotator"])
        notice = Message(f"{name} is {en}.", f"{name} を{ja}ました。")
        return state | {"notice": notice, "event": None}

    def turn(self, state: State, fields: Fields) -> State:
        return state | {"page": int(fields["page"])}

    def find_issues(self, state: State, _fields: Fields) -> Iterator[State]:
        searched, issues = yield from with_progress(
            lambda report: reviewing.find_issues(bench_of(state), report)
        )
        yield state | {"issues": issues[:_ISSUES_SHOWN], "searched": searched, "ruled": []}

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        values = vars(reviewing.agreement_report(bench)) | {"inventory": bench.inventory}
        if bench.user.is_admin:
            values |= reviewing.list_disputes(bench, state.get("page", 1), _PAGE_SIZE)._asdict()
            values |= {"team": supervising.team_progress(bench), "members": list_members(bench)}
            values |= {
                "suggestions": moderating.list_suggestions(bench),
                "shown": _SUGGESTIONS_SHOWN,
            }
        return values


def _settled_elsewhere(state: State, gone: NotFoundError) -> State:
    """Another tab got there first, which is news and no failure."""
    return state | {"notice": gone.message, "event": None}
