"""The Settings tab: the project's own labels, new projects, and the accounts."""

import re
from pathlib import Path
from typing import Any

import gradio as gr

from connective.errors import Message
from connective.inventories.label_sets import PRESETS
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from ui.page.tabs.accounts_section import AccountsSection
from ui.page.uploads import on_upload
from workbench import projects
from workbench.labels import renaming


class SettingsTab:
    title = Message("Settings", "設定")

    def __init__(self, masthead: Panel) -> None:
        self._masthead = masthead  # which has the menu of projects

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions = [self.add_label, self.rename_label, self.list_cues, self.mark_null]
        labels = Panel("own_labels", frame, _labels, actions, starts_blank=True)
        actions = [self.add_project, self.choose_field]
        adding = Panel(
            "new_project", frame, lambda _: {"presets": PRESETS}, actions, starts_blank=True
        )
        on_upload(adding, "upload-labels", self.offer_labels)
        self._masthead.redraw_after(adding)
        for panel in labels, adding, AccountsSection().lay_out(frame):
            panel.on([tab.select], lambda _: {})

    def add_label(self, state: State, fields: Fields) -> State:
        renaming.add_label(bench_of(state), name := fields["name"].strip(), fields["gloss"])
        return {"notice": Message(f"Added {name}.", f"「{name}」を追加しました。")}

    def rename_label(self, state: State, fields: Fields) -> State:
        old, new = fields["label"], fields["name"].strip()
        renaming.rename_label(bench_of(state), old, new)
        en = f"{old} is now called {new}, in its votes too."
        return {"notice": Message(en, f"「{old}」を、票も含めて「{new}」に変更しました。")}

    def list_cues(self, state: State, fields: Fields) -> State:
        renaming.list_cues(bench_of(state), label := fields["label"], fields["cues"])
        en = f"Saved the words for {label}. A trained version takes them up when it is retrained."
        ja = f"「{label}」の語を保存しました。学習済みのモデルには、再学習で反映します。"
        return {"notice": Message(en, ja)}

    def mark_null(self, state: State, fields: Fields) -> State:
        renaming.mark_null_label(bench_of(state), null := fields["null"] or None)
        if not null:
            en, ja = "Evaluate and Retrain go by accuracy.", "評価と再学習は正解率で判断します。"
            return {"notice": Message(f"No label is null. {en}", f"null ラベルはありません。{ja}")}
        en = f"{null} is the null label. Evaluate and Retrain go by F1 on the others."
        ja = f"「{null}」を null ラベルにしました。評価と再学習は、ほかのラベルの F1 で判断します。"
        return {"notice": Message(en, ja)}

    def offer_labels(self, state: State, file: Path) -> State:
        offered = projects.offer_labels(bench_of(state), file)
        return {"file": file.name, "offered": offered, "chosen": next(iter(offered))}

    def choose_field(self, state: State, fields: Fields) -> State:
        return state | {"chosen": fields["field"]}

    def add_project(self, state: State, fields: Fields) -> State:
        name, kind = fields["name"].strip(), fields["kind"]
        labels: Any = kind or None
        if kind == "own":
            # A label from a file keeps its gloss, its key and the rest of its row.
            rows = state["offered"][state["chosen"]] if "offered" in state else []
            known = {row["label"]: row for row in rows}
            labels = [known.get(word, {"label": word}) for word in _typed(fields["labels"])]
        projects.add_project(bench_of(state), name, labels)
        return {"added": name}


def _labels(state: State) -> dict[str, Any]:
    bench = bench_of(state)
    return {"labels": renaming.list_labels(bench) if bench.user.is_admin else []}


def _typed(text: str) -> list[str]:
    """One to a line. If all are on one line, commas part them."""
    lines = text.strip().splitlines()
    parts = re.split("[,，、\t]", lines[0]) if len(lines) == 1 else lines
    return [part.strip() for part in parts if part.strip()]
