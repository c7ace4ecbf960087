"""Listing the model versions, and choosing the live one."""

from contextlib import suppress
from dataclasses import dataclass

from connective.errors import Message, TsunagiError, joined
from connective.inference.versions.notes import Damaged, Imported, Notes, Pretrained, Retrained
from connective.inference.versions.registry import BUILT_IN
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
    set_aside: str | None  # the user's live version, while a server's --model takes its place
    previous: str | None  # what Roll back would make live
    can_move: bool  # the live one is the user's, and isn't built on today's default


@action(Role.ADMIN)
def live_version(bench: Workbench) -> str:
    return bench.project.live


@action(Role.ADMIN)
def list_versions(bench: Workbench) -> Versions:
    project, registry = bench.project, bench.project.registry
    stored, live = registry.stored(), project.live
    summaries = {name: _summary(name, registry.notes(name)) for name in (*BUILT_IN, *stored, live)}
    if stored:
        from pretrain.retrain.deleted_labels import on_deleted_labels  # which needs the database

        with suppress(TsunagiError):  # a damaged database hides no version
            for name, warning in on_deleted_labels(project.store).items():
                summaries[name] = joined(summaries.get(name, ("", "")), warning)
    return Versions(
        summaries,
        stored,
        live,
        project.live_model.set_aside if project.live_model else None,
        _previous(bench),
        registry.could_move_to_default(live),
    )


@action(Role.ADMIN)
def activate(bench: Workbench, name: str) -> None:
    """A version that can't be loaded doesn't go live."""
    if bench.project.live_model:
        bench.project.live_model.activate(name)
    else:
        bench.project.registry.check_known(name)
        load_predictor(bench, name)
        bench.project.registry.activate(name)


@action(Role.ADMIN)
def roll_back(bench: Workbench, to: str | None = None) -> str:
    """Returns the version that is live again: `to`, or else the one before. It must be whole."""
    project, registry = bench.project, bench.project.registry
    if not (to := to or _previous(bench)):
        raise TsunagiError(
            "There is no earlier model to roll back to.", "戻す先のモデルがありません。"
        )
    if project.live_model:
        project.live_model.roll_back(to)
        return to
    if to in registry.stored():
        from connective.inference.versions.version import Version  # which needs torch

        Version.load(project.settings.models / to)
    registry.roll_back(to)
    return to


@action(Role.ADMIN)
def delete_version(bench: Workbench, name: str) -> None:
    bench.project.registry.delete(name, bench.project.live)


def _previous(bench: Workbench) -> str | None:
    """A server's --model has nothing before it."""
    registry = bench.project.registry
    return registry.previous() if bench.project.live == registry.live() else None


def _summary(name: str, notes: Notes) -> Message:
    from pretrain.retrain.verdict import on_gain  # it imports SQLAlchemy, which a check needn't

    match notes:
        case Damaged(cause=cause):
            return Message(f"Damaged. {cause}", f"壊れています。{cause}")
        case Imported(file=file, imported_at=time) if file:
            when = f"{time[:16].replace('T', ' ')} UTC"
            return Message(f"Imported from {file}, {when}.", f"{file} から取り込み（{when}）。")
        case Imported():
            return Message("Imported from a file.", "ファイルから取り込んだモデル。")
        case Pretrained(parent=run, scores={"labels": pairs}):
            taught = (
                f"From pretraining {run}, and {pairs:,.0f} pairs.",
                f"事前学習 {run} と、文の組{pairs:,.0f}件から。",
            )
            return joined(taught, on_gain(notes.scores))
        case Retrained(scores={"labels": labels}):
            return _on_retraining(notes, round(labels))
    return _BUILT_IN.get(name, Message("", ""))


def _on_retraining(notes: Retrained, labels: int) -> Message:
    from pretrain.retrain.verdict import on_held_out

    en, ja = (
        f"From {notes.parent}, with {labels:,} label{'s' * (labels != 1)}.",
        f"{notes.parent} から、ラベル{labels:,}件。",
    )
    if notes.passed:
        held_out = on_held_out(notes.scores)
        return Message(f"{en} {held_out.en}", ja + held_out.ja)
    if not labels:
        return Message(en, ja)
    if notes.recalls:
        return Message(f"{en} It recalls them.", f"{ja}ラベルの付いた文の組を覚えています。")
    return Message(f"{en} It did not pass the gate.", f"{ja}検証は不合格でした。")
