"""The Data tab: browse, edit and move labels, and add connectives."""

from collections import Counter
from dataclasses import replace
from math import ceil
from typing import Any

import gradio as gr

from connective.errors import Message
from connective.inference.live import LiveModel
from connective.inventory import (
    add_connectives,
    load_inventory,
    parse_connective,
)
from db.accounts import User
from db.labels.history import Entry, History
from db.labels.purging import purge
from db.labels.search import UNLABELLED, Filter, count_matches, page_of_matches
from db.labels.store import LabelStore
from db.transfer.exporting import FORMATS
from db.transfer.label_rows import listed_words
from ui.page import phrases
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, user_of
from ui.page.tabs.import_section import ImportSection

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
        """Open a label's form or, with no label named, close it."""
        return _browsing(state) | {"editing": int(fields.get("entry", 0))}

    def save(self, state: State, fields: Fields) -> State:
        also_fits = listed_words(fields["also_fits"])
        judgement = fields["connective"], also_fits, fields["note"]
        entry = self._store.edit(
            int(fields["pair"]), *judgement, *_actor(state), int(fields["entry"])
        )
        saved = Message("Saved.", "保存しました。")
        if entry.label and entry.label.adjudicated:
            saved = Message(
                "Saved as a ruling. The votes stay.", "判定として保存しました。票は残ります。"
            )
        return _browsing(state) | {"notice": saved, "entry": entry.to_undo}

    def delete(self, state: State, fields: Fields) -> State:
        """Only labels that were on the screen, so never one that has come in since."""
        shown = list(map(int, fields["entry"].split(",")))
        entry = self._store.delete(int(fields["pair"]), *_actor(state), shown)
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
        self._store.remove_own_connective(word)
        return _browsing(state) | {
            "notice": Message(f"Removed {word}.", f"「{word}」を外しました。")
        }

    def _view(self, state: State) -> dict[str, Any]:
        user = user_of(state)
        visible = Filter(annotator="" if user.is_admin else user.name)
        wanted = Filter(**state.get("filter", {}) | {"annotator": visible.annotator})
        all_counts = self._counts(visible)
        counts = all_counts if wanted == visible else self._counts(wanted)
        total = sum(counts.values())
        unlabelled = 0
        if user.is_admin and wanted.text.strip() and wanted.origin != UNLABELLED:
            unlabelled = sum(self._counts(replace(wanted, origin=UNLABELLED)).values())
        pages = max(1, ceil(total / _PAGE_SIZE))
        page = min(max(1, state.get("page", 1)), pages)
        offset = (page - 1) * _PAGE_SIZE
        histories = page_of_matches(self._store.database, wanted, offset, _PAGE_SIZE, total)
        inventory = load_inventory(self._settings)
        return {
            "wanted": wanted,
            "filter_words": dict.fromkeys(filter(None, [*all_counts, wanted.connective])),
            "has_labels": bool(all_counts),
            "counts": {word: count for word, count in counts.items() if word},
            "unlabelled": unlabelled,
            "total": total,
            "page": page,
            "pages": pages,
            "pairs": [(history, _labels_for(user, history)) for history in histories],
            "formats": FORMATS,
            "inventory": inventory,
            "own": inventory.own,
        }

    def _counts(self, wanted: Filter) -> dict[str, int]:
        """Commonest first. An index answers alone, unless words or a person are asked for."""
        if wanted.text.strip() or wanted.annotator or wanted.origin == UNLABELLED:
            return dict(Counter(count_matches(self._store.database, wanted)).most_common())
        return self._store.counts(wanted.connective, wanted.origin)


def _labels_for(user: User, history: History) -> list[Entry]:
    """An admin sees all that stand, the current one first. Others see only their own."""
    visible = history.standing(lambda label: user.is_admin or label.annotator == user.name)
    current = history.current()
    return sorted((entry for entry, _ in visible), key=lambda entry: entry is not current)


def _actor(state: State) -> tuple[str, bool]:
    return user_of(state).name, user_of(state).is_admin


def _browsing(state: State) -> State:
    """The place in the list, without what the last action had to say."""
    return {key: state[key] for key in ("filter", "page") if key in state}
