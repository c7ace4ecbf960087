"""The Train tab: Retrain, watch the job, and choose the live version."""

from typing import Any

import gradio as gr

from connective.errors import Message
from connective.inventory import SOMETHING_ELSE
from connective.live import LiveModel
from connective.registry import BUILT_IN, Registry
from db.jobs import PRETRAIN, JobStore
from db.store import LabelStore
from pretrain.jobs import cancel_job, log_tail, start_retraining
from pretrain.readiness import shortage
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, user_of
from ui.page.pretraining_section import PretrainingSection


class TrainTab:
    title = Message("Train", "学習")

    def __init__(self, model: LiveModel, store: LabelStore) -> None:
        self._model, self._store = model, store
        self._jobs, self._registry = JobStore(store.database), Registry(store.database.settings)

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions = [self.retrain, self.cancel, self.activate, self.roll_back]
        panel = Panel("train", frame, self._view, actions, starts_blank=True)
        panel.on([tab.select], lambda _: {})
        timer = gr.Timer(1, active=False)
        panel.redraw_on(timer.tick)
        PretrainingSection(self._model, self._store).lay_out(frame, tab, timer)

        def only_while_showing(event: gr.SelectData) -> gr.Timer:
            return gr.Timer(active=event.value in self.title)

        assert isinstance(tab.parent, gr.Tabs)
        tab.parent.select(only_while_showing, None, timer, api_visibility="private")

    def retrain(self, state: State, _fields: Fields) -> State:
        user_of(state).as_admin()
        start_retraining(self._store.database, live=self._model.chosen)
        return state

    def cancel(self, state: State, _fields: Fields) -> State:
        user_of(state).as_admin()
        cancel_job(self._store.database)
        return state

    def activate(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        self._model.activate(fields["version"])
        return state

    def roll_back(self, state: State, _fields: Fields) -> State:
        user_of(state).as_admin()
        self._model.roll_back()
        return state

    def _view(self, state: State) -> dict[str, Any]:
        user_of(state).as_admin()
        job = next((job for job in self._jobs.recent() if job.kind != PRETRAIN), None)
        splits = self._store.splits(without=SOMETHING_ELSE)
        *earlier, live = self._registry.history()
        names = [*reversed(self._registry.stored()), *BUILT_IN, self._model.name]
        return {
            "job": job,
            "log": job and log_tail(self._store.database.settings, job.id),
            "labels": splits.total(),
            "shortage": shortage(splits),
            "versions": {name: self._registry.notes(name) for name in names},
            "live": self._model.name,
            "is_small": self._model.predictor().version.spec.bundled,
            "previous": earlier[-1] if earlier and live == self._model.name else None,
        }
