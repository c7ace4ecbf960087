"""The Train tab: Retrain, watch the job, and choose the live version."""

from pathlib import Path
from typing import Any

import gradio as gr

from connective.errors import Message, joined
from connective.inference.versions.registry import DEFAULT
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from ui.page.tabs.pretraining_section import PretrainingSection
from ui.page.tabs.training_news import current_news, tell
from ui.page.uploads import on_upload
from workbench.bench import Workbench
from workbench.models import retraining, sharing, versions


class TrainTab:
    title = Message("Train", "学習")

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions = [self.retrain, self.move, self.cancel, self.activate, self.roll_back, self.delete]
        panel = Panel("train", frame, self._view, actions, starts_blank=True)
        panel.on([tab.select], lambda _: {})
        timer = gr.Timer(1, active=False)
        panel.poll(timer)
        # Apart from the panel that is polled, whose next drawing would take the answer away.
        importing = Panel("version_import", frame, starts_blank=True)
        importing.on([tab.select], lambda _: {})
        on_upload(importing, "upload-version", _import)
        PretrainingSection().lay_out(frame, tab, timer)

        def only_while_showing(event: gr.SelectData) -> gr.Timer:
            return gr.Timer(active=event.value in self.title)

        assert isinstance(tab.parent, gr.Tabs)
        tab.parent.select(only_while_showing, None, timer, api_visibility="private")

    # A tab may be stale, so each button sends what it names, and a second press changes nothing.

    def retrain(self, state: State, _fields: Fields) -> State:
        return tell(state, _retrain, about_labels=True)

    def move(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: _move(bench, fields["version"]), about_labels=True)

    def delete(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: _delete(bench, fields["version"]))

    def cancel(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: retraining.stop_job(bench, int(fields.get("job", 0))))

    def activate(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: versions.activate(bench, fields["version"]))

    def roll_back(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: versions.roll_back(bench, fields["version"]))

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        job, listed = retraining.latest_training(bench), versions.list_versions(bench)
        return vars(listed) | {
            "news": current_news(state),
            "job": job,
            "log": job and retraining.job_log(bench, job.id)[1],
            "not_leading": job and retraining.missed_corrections(bench, job),
            "labels": retraining.count_trainable(bench),
            "names": dict.fromkeys([*reversed(listed.stored), *listed.summaries]),
        }


def _import(state: State, file: Path) -> State:
    name, added = sharing.import_version(bench_of(state), file)
    said = [(f"Imported {file.name} as {name}.", f"{file.name} を {name} として取り込みました。")]
    if words := "、".join(added):
        said.append((f"Connectives that came with it: {words}.", f"追加した接続詞：{words}。"))
    return {"notice": joined(*said)}


def _retrain(bench: Workbench, start: str | None = None) -> int | Message | None:
    return None if retraining.is_retraining(bench, start) else retraining.retrain(bench, start)


def _move(bench: Workbench, offered_for: str) -> int | Message | None:
    if (live := versions.live_version(bench)) == offered_for:
        return _retrain(bench, DEFAULT)
    return Message(
        f"{live} has taken the place of {offered_for} since that was offered.",
        f"使用中のモデルは、すでに {offered_for} から {live} に変わっています。",
    )


def _delete(bench: Workbench, name: str) -> None:
    if name in versions.list_versions(bench).summaries:
        versions.delete_version(bench, name)
