"""The Data tab: browse, edit and move labels, and add connectives."""

from typing import Any

import gradio as gr

from connective.errors import Message, joined
from connective.pairs.pair import listed_words
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from ui.page.tabs.import_section import ImportSection
from workbench.labels import browsing, connectives, saving, supervising
from workbench.labels.transfer import EXPORT_FORMATS, MAX_SERVED_TASKS

_PAGE_SIZE = 15
_ANSWER_STAYS = Message(
    "The check question's answer is as it was.", "確認問題の正解は変わっていません。"
)


class DataTab:
    title = Message("Data", "データ")

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        with gr.Row(elem_classes="controls"):
            hint = Message("Search sentences, notes and names", "文・メモ・名前を検索")
            search = frame.language.make(
                gr.Textbox,
                placeholder=hint,
                container=False,
                max_lines=1,
                scale=3,
                elem_id="search",
            )
            label = Message("Import pairs or text", "文の組・文章を取り込む")
            upload = frame.language.make(gr.UploadButton, label=label, elem_id="upload")
        imports = ImportSection().lay_out(frame, tab, upload)
        actions = [self.filter, self.turn, self.edit, self.save, self.delete, self.undo]
        actions += [self.make_question, self.drop_question, self.purge]
        actions += [self.add_connective, self.drop_connective]
        panel = Panel("data", frame, self._view, actions, in_order=True, starts_blank=True)
        panel.redraw_after(imports)
        panel.on([tab.select], _browsing)
        panel.on([search.change], self._search, [search])

    def _search(self, state: State, text: str) -> State:
        return self.filter(state, {"text": text})

    def filter(self, state: State, fields: Fields) -> State:
        changes = {
            name: fields[name] for name in ("text", "connective", "origin") if name in fields
        }
        return {"filter": state.get("filter", {}) | changes}

    def turn(self, state: State, fields: Fields) -> State:
        return _browsing(state) | {"page": int(fields["page"])}

    def edit(self, state: State, fields: Fields) -> State:
        """Open a label's form or, with no label named, close it."""
        return _browsing(state) | {"editing": int(fields.get("event", 0))}

    def save(self, state: State, fields: Fields) -> State:
        event = saving.edit_label(bench_of(state), *_filled_in(state, fields))
        saved = Message("Saved.", "保存しました。")
        if event.label and event.label.adjudicated and not event.is_repeat:
            saved = Message(
                "Saved as a ruling. The votes stay.", "判定として保存しました。票は残ります。"
            )
        if fields.get("question"):
            saved = joined(saved, _ANSWER_STAYS)
        return _browsing(state) | {"notice": saved, "event": event.to_undo}

    def delete(self, state: State, fields: Fields) -> State:
        """Only labels that were on the screen, so never one that has come in since."""
        shown = list(map(int, fields["event"].split(",")))
        event = saving.delete_labels(bench_of(state), int(fields["pair"]), shown)
        deleted = Message("Deleted.", "削除しました。")
        if event.is_repeat:
            deleted = Message("It had been deleted already.", "すでに削除されています。")
        elif fields.get("question"):
            deleted = joined(deleted, _ANSWER_STAYS)
        return _browsing(state) | {"notice": deleted, "event": event.to_undo}

    def undo(self, state: State, fields: Fields) -> State:
        saving.undo(bench_of(state), int(fields["event"]))
        return _browsing(state) | {"notice": Message("Undone.", "取り消しました。")}

    def make_question(self, state: State, fields: Fields) -> State:
        """It also changes the answer of a pair that is one already."""
        answer = supervising.make_question(bench_of(state), *_filled_in(state, fields)).label
        assert answer
        words = "、".join(answer.words)
        notice = Message(
            f"This check question's answer is {words}. Everyone's votes are scored by it.",
            f"この確認問題の正解は「{words}」です。全員の票をこの正解で採点します。",
        )
        return _browsing(state) | {"notice": notice}

    def drop_question(self, state: State, fields: Fields) -> State:
        supervising.remove_question(bench_of(state), int(fields["pair"]))
        notice = Message(
            "It is no longer a check question, and counts in nobody's score. Its labels stay.",
            "確認問題から外しました。成績には数えません。ラベルは残ります。",
        )
        return _browsing(state) | {"notice": notice}

    def purge(self, state: State, fields: Fields) -> State:
        return _browsing(state) | {"notice": saving.purge(bench_of(state), int(fields["pair"]))}

    def add_connective(self, state: State, fields: Fields) -> State:
        connective = connectives.add_connective(bench_of(state), dict(fields))
        notice = Message(f"Added {connective.word}.", f"「{connective.word}」を追加しました。")
        return _browsing(state) | {"notice": notice}

    def drop_connective(self, state: State, fields: Fields) -> State:
        word = connectives.remove_connective(bench_of(state), fields["word"], missing_ok=True)
        return _browsing(state) | {
            "notice": Message(f"Removed {word}.", f"「{word}」を外しました。")
        }

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        listing = browsing.browse(
            bench, state.get("page", 1), _PAGE_SIZE, **state.get("filter", {})
        )
        return vars(listing) | {
            "filter_words": dict.fromkeys(
                filter(None, [*listing.words_in_use, listing.wanted.connective])
            ),
            "has_labels": bool(listing.words_in_use),
            "formats": EXPORT_FORMATS,
            "most_tasks": MAX_SERVED_TASKS,
            "inventory": bench.inventory,
            "own": bench.inventory.own,
        }


def _filled_in(state: State, fields: Fields) -> tuple[int, int, str, list[str], str]:
    """A label's form: the pair and the event that it was opened on, and what it holds now."""
    also_fits = listed_words(fields["also_fits"], bench_of(state).inventory)
    pair_id, shown = int(fields["pair"]), int(fields["event"])
    return pair_id, shown, fields["connective"], also_fits, fields["note"]


def _browsing(state: State) -> State:
    """The place in the list, without what the last action had to say."""
    return {key: state[key] for key in ("filter", "page") if key in state}
