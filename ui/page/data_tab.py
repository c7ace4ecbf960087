"""The Data tab: browse, edit and move labels, and add connectives."""

from math import ceil
from pathlib import Path
from typing import Any

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.inventory import (
    add_connectives,
    load_inventory,
    own_connectives,
    parse_connective,
    remove_connective,
)
from db.exporting import FORMATS
from db.importing import import_labels
from db.label_rows import listed_words
from db.store import Filter, LabelStore
from ui.page.language import Language
from ui.page.panel import Fields, Panel, State

_PAGE_SIZE = 15
_REJECTIONS_SHOWN = 10


class DataTab:
    title = Message("Data", "データ")

    def __init__(self, store: LabelStore) -> None:
        self._store, self._settings = store, store.database.settings

    def lay_out(self, language: Language, tab: gr.Tab) -> None:
        with gr.Row(elem_classes="controls"):
            hint = Message("Search sentences, notes and names", "文・メモ・名前を検索")
            search = language.make(
                gr.Textbox,
                placeholder=hint,
                container=False,
                max_lines=1,
                scale=3,
                elem_id="search",
            )
            upload = language.make(
                gr.UploadButton, label=Message("Import labels", "ラベルを取り込む")
            )
        actions = [self.filter, self.turn, self.edit, self.save, self.delete, self.undo]
        panel = Panel(
            "data", language, self._view, [*actions, self.add_connective, self.drop_connective]
        )
        panel.on([tab.select], _browsing)
        panel.on([search.change], self._search, [search])
        panel.on([upload.upload], self._import, [upload])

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
        """Open a label's form or, with no pair named, close it."""
        return _browsing(state) | {"editing": int(fields.get("pair", 0))}

    def save(self, state: State, fields: Fields) -> State:
        also_fits = listed_words(fields["also_fits"])
        entry = self._store.edit(
            int(fields["pair"]), fields["connective"], also_fits, fields["note"]
        )
        return _browsing(state) | {"notice": Message("Saved.", "保存しました。"), "entry": entry.id}

    def delete(self, state: State, fields: Fields) -> State:
        entry = self._store.delete(int(fields["pair"]))
        return _browsing(state) | {
            "notice": Message("Deleted.", "削除しました。"),
            "entry": entry.id,
        }

    def undo(self, state: State, fields: Fields) -> State:
        self._store.undo(int(fields["entry"]))
        return _browsing(state) | {"notice": Message("Undone.", "取り消しました。")}

    def add_connective(self, state: State, fields: Fields) -> State:
        connective = parse_connective(dict(fields))
        add_connectives(self._settings, [connective])
        notice = Message(f"Added {connective.word}.", f"「{connective.word}」を追加しました。")
        return _browsing(state) | {"notice": notice}

    def drop_connective(self, state: State, fields: Fields) -> State:
        word = fields["word"]
        if uses := sum(word in e.label.words for e in self._store.current() if e.label):
            raise TsunagiError(
                f"Change the labels that use {word} first. There are {uses:,}.",
                f"先に、「{word}」を使っているラベル{uses:,}件を変更してください。",
            )
        remove_connective(self._settings, word)
        return _browsing(state) | {
            "notice": Message(f"Removed {word}.", f"「{word}」を外しました。")
        }

    def _import(self, state: State, file: str) -> State:
        report = import_labels(self._store.database, Path(file))
        rejections = report.rejections[:_REJECTIONS_SHOWN]
        return _browsing(state) | {"notice": report.summary, "rejections": rejections}

    def _view(self, state: State) -> dict[str, Any]:
        wanted = Filter(**state.get("filter", {}))
        counts, all_counts = self._store.counts(wanted), self._store.counts()
        total = sum(counts.values())
        pages = max(1, ceil(total / _PAGE_SIZE))
        page = min(max(1, state.get("page", 1)), pages)
        inventory = load_inventory(self._settings)
        return {
            "wanted": wanted,
            "filter_words": dict.fromkeys(filter(None, [*all_counts, wanted.connective])),
            "has_labels": bool(all_counts),
            "counts": counts,
            "total": total,
            "page": page,
            "pages": pages,
            "entries": self._store.page(wanted, (page - 1) * _PAGE_SIZE, _PAGE_SIZE),
            "formats": FORMATS,
            "inventory": inventory,
            "own": own_connectives(inventory),
        }


def _browsing(state: State) -> State:
    """The place in the list, without what the last action had to say."""
    return {key: state[key] for key in ("filter", "page") if key in state}
