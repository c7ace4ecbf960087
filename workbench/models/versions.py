"""Listing the model versions, and choosing the live one."""

from dataclasses import dataclass
from typing import Any

from connective.errors import Message, joined
from connective.inference.versions.registry import BUILT_IN, RUN_NAME
from pretrain.retrain.verdict import on_gain, on_held_out
from workbench.bench import Workbench
from workbench.models.predicting import load_predictor
from workbench.rights import Role, action

_BUILT_IN = {
    "default": Message(
        "Tuned on public text; downloads 2.2 GB once",
        "公開テキストで調整済み。初回に 2.2 GB を取得",
    ),
    "accurate": Message(
        "The most accurate: today, the default itself", "最も高精度なモデル。現在は default と同じ"
    ),
    "fast": Message(
        "Three times as fast, and less accurate; 1.1 GB", "3倍速いが精度は低め。1.1 GB"
    ),
    "compact": Message("Small and weaker; needs no download", "小型で精度は低め。ダウンロード不要"),
    "untuned": Message("The paper's method, with no training", "論文の手法（追加学習なし）"),
}


@dataclass(frozen=True)
class Versions:
    summaries: dict[str, Message]  # the built-in ones, then the stored ones from the oldest
    stored: list[str]
    live: str
    previous: str | None  # what Roll back would make live
    can_move: bool  # the live one is the user's, and isn't built on today's default


@action(Role.ADMIN)
def list_versions(bench: Workbench) -> Versions:
    project, registry = bench.project, bench.project.registry
    (*earlier, last), stored = registry.history(), registry.stored()
    live = project.served.name if project.served else last
    return Versions(
        {name: _summary(name, registry.notes(name)) for name in (*BUILT_IN, *stored, project.live)},
        stored,
        live,
        earlier[-1] if earlier and last == live else None,
        registry.could_move_to_default(project.live),
    )


@action(Role.ADMIN)
def activate(bench: Workbench, name: str) -> None:
    """A version that can't be loaded doesn't go live."""
    if bench.project.served:
        bench.project.served.activate(name)
    else:
        bench.project.registry.check_known(name)
        load_predictor(bench, name)
        bench.project.registry.activate(name)


@action(Role.ADMIN)
def roll_back(bench: Workbench) -> str:
    """Returns the version that is live again. A damaged one is refused."""
    project, registry = bench.project, bench.project.registry
    if project.served:
        project.served.roll_back()
        return registry.live()
    for earlier in set(registry.history()[-2:-1]).intersection(registry.stored()):
        from connective.inference.versions.version import Version  # which needs torch

        Version.load(project.settings.models / earlier)
    return registry.roll_back()


@action(Role.ADMIN)
def delete_version(bench: Workbench, name: str) -> None:
    bench.project.registry.delete(name)


def _summary(name: str, notes: dict[str, Any]) -> Message:
    if "damage" in notes:
        return Message(f"Damaged. {notes['damage']}", f"壊れています。{notes['damage']}")
    if notes.get("imported"):
        return Message("Imported from a file.", "ファイルから取り込んだモデル。")
    if "scores" not in notes:
        return _BUILT_IN.get(name, Message("", ""))
    parent, labels = notes["parent"], round(notes["scores"]["labels"])
    if "root" not in notes and RUN_NAME.fullmatch(parent):
        taught = (
            f"From pretraining {parent}, and {labels:,} pairs.",
            f"事前学習 {parent} と、文の組{labels:,}件から。",
        )
        return joined(taught, on_gain(notes["scores"]))
    if "root" not in notes and parent == "default":  # a version of format 1
        parent = "fast"
    en, ja = (
        f"From {parent}, with {labels:,} label{'s' * (labels != 1)}.",
        f"{parent} から、ラベル{labels:,}件。",
    )
    if notes["passed"]:
        held_out = on_held_out(notes["scores"])
        return Message(f"{en} {held_out.en}", ja + held_out.ja)
    if "root" in notes:
        return Message(f"{en} It recalls them.", f"{ja}ラベルの付いた文の組を覚えています。")
    return Message(f"{en} It did not pass the gate.", f"{ja}検証は不合格でした。")
