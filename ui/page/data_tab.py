"""The Data tab: browse, edit and move labels, and add connectives."""

from math import ceil
from typing import Any

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.inventory import (
    add_connectives,
    load_inventory,
    parse_connective,
    remove_connective,
)
from connective.live import LiveModel
from db.exporting import FORMATS
from db.label_rows import listed_words
from db.purging import purge
from db.store import Filter, LabelStore
from ui import phrases
from ui.page.frame import Frame
from ui.page.import_section import ImportSection
from ui.page.panel import Fields, Panel, State, user_of

_PAGE_SIZE = 15


class DataTab:
    title = Message("Data", "データ")

    def __init__(self, _model: LiveModel, store: LabelStore) -> None:
        self._store, self._settings = store, store.database.settings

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
        imports = ImportSection(self._store.database).lay_out(frame, tab, upload)
        actions = [self.filter, self.turn, self.edit, self.save, self.delete, self.undo]
        actions += [self.purge, self.add_connective, self.drop_connective]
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
        """Open a label's form or, with no pair named, close it."""
        return _browsing(state) | {"editing": int(fields.get("pair", 0))}

    def save(self, state: State, fields: Fields) -> State:
        also_fits = listed_words(fields["also_fits"])
        judgement = fields["connective"], also_fits, fields["note"]
        entry = self._store.edit(int(fields["pair"]), *judgement, *_actor(state))
        return _browsing(state) | {"notice": Message("Saved.", "保存しました。"), "entry": entry.id}

    def delete(self, state: State, fields: Fields) -> State:
        entry = self._store.delete(int(fields["pair"]), *_actor(state))
        return _browsing(state) | {
            "notice": Message("Deleted.", "削除しました。"),
            "entry": entry.id,
        }

    def undo(self, state: State, fields: Fields) -> State:
        self._store.undo(int(fields["entry"]), *_actor(state))
        return _browsing(state) | {"notice": Message("Undone.", "取り消しました。")}

    def purge(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        sharing = purge(self._store.database, int(fields["pair"]))
        return _browsing(state) | {"notice": phrases.purged(sharing)}

    def add_connective(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        connective = parse_connective(dict(fields))
        add_connectives(self._settings, [connective])
        notice = Message(f"Added {connective.word}.", f"「{connective.word}」を追加しました。")
        return _browsing(state) | {"notice": notice}

    def drop_connective(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        word = fields["word"]
        if uses := self._store.uses_of_own(word):
            raise TsunagiError(
                f"Change the labels that use {word} first. There are {uses:,}.",
                f"先に、「{word}」を使っているラベル{uses:,}件を変更してください。",
            )
        remove_connective(self._settings, word)
        return _browsing(state) | {
            "notice": Message(f"Removed {word}.", f"「{word}」を外しました。")
        }

    def _view(self, state: State) -> dict[str, Any]:
        user = user_of(state)
        visible = Filter(annotator="" if user.is_admin else user.name)
        wanted = Filter(**state.get("filter", {}) | {"annotator": visible.annotator})
        all_counts = self._store.counts(visible)
        counts = all_counts if wanted == visible else self._store.counts(wanted)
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
            "entries": self._store.page(wanted, (page - 1) * _PAGE_SIZE, _PAGE_SIZE * bool(total)),
            "formats": FORMATS,
            "inventory": inventory,
            "own": inventory.own,
        }


def _actor(state: State) -> tuple[str, bool]:
    return user_of(state).name, user_of(state).is_admin


def _browsing(state: State) -> State:
    """The place in the list, without what the last action had to say."""
    return {key: state[key] for key in ("filter", "page") if key in state}
