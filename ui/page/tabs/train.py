"""The Train tab: Retrain, watch the job, and choose the live version."""

from typing import Any

import gradio as gr

from connective.errors import Message
from connective.inference.versions.registry import DEFAULT
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from ui.page.tabs.pretraining_section import PretrainingSection
from workbench.models import retraining, versions


class TrainTab:
    title = Message("Train", "学習")

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions = [self.retrain, self.move, self.cancel, self.activate, self.roll_back, self.delete]
        panel = Panel("train", frame, self._view, actions, starts_blank=True)
        panel.on([tab.select], lambda _: {})
        timer = gr.Timer(1, active=False)
        panel.redraw_on(timer.tick)
        PretrainingSection().lay_out(frame, tab, timer)

        def only_while_showing(event: gr.SelectData) -> gr.Timer:
            return gr.Timer(active=event.value in self.title)

        assert isinstance(tab.parent, gr.Tabs)
        tab.parent.select(only_while_showing, None, timer, api_visibility="private")

    def retrain(self, state: State, _fields: Fields) -> State:
        return _started(state, retraining.retrain(bench_of(state)))

    def move(self, state: State, _fields: Fields) -> State:
        return _started(state, retraining.retrain(bench_of(state), DEFAULT))

    def delete(self, state: State, fields: Fields) -> State:
        versions.delete_version(bench_of(state), fields["version"])
        return state

    def cancel(self, state: State, _fields: Fields) -> State:
        retraining.cancel_job(bench_of(state))
        return state

    def activate(self, state: State, fields: Fields) -> State:
        versions.activate(bench_of(state), fields["version"])
        return state

    def roll_back(self, state: State, _fields: Fields) -> State:
        versions.roll_back(bench_of(state))
        return state

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        job, listed = retraining.latest_training(bench), versions.list_versions(bench)
        return vars(listed) | {
            "job": job,
            "log": job and retraining.job_log(bench, job.id)[1],
            "not_leading": job and retraining.missed_corrections(bench, job),
            "labels": retraining.count_trainable(bench),
            "names": dict.fromkeys([*reversed(listed.stored), *listed.summaries]),
        }


def _started(state: State, job_or_news: int | Message) -> State:
    return state if isinstance(job_or_news, int) else state | {"notice": job_or_news}
