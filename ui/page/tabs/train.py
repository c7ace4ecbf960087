"""The Train tab: Retrain, watch the job, and choose the live version."""

from typing import Any

import gradio as gr

from connective.errors import Message
from connective.inference.live import LiveModel
from connective.inference.versions.registry import BUILT_IN, DEFAULT, Registry
from connective.inventory import SOMETHING_ELSE
from db.jobs import PRETRAIN, JobStore
from db.labels.store import LabelStore
from pretrain.jobs.launching import cancel_job, log_tail, start_retraining
from pretrain.retrain.training_labels import NothingNew
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, user_of
from ui.page.tabs.pretraining_section import PretrainingSection


class TrainTab:
    title = Message("Train", "学習")

    def __init__(self, model: LiveModel, store: LabelStore) -> None:
        self._model, self._store = model, store
        self._jobs, self._registry = JobStore(store.database), Registry(store.database.settings)

    def lay_out(self, frame: Frame, tab: gr.Tab) -> None:
        actions = [self.retrain, self.move, self.cancel, self.activate, self.roll_back, self.delete]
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
        return self._start(state, stand_in=self._model.stands_in)

    def move(self, state: State, _fields: Fields) -> State:
        return self._start(state, model=DEFAULT)

    def _start(self, state: State, **options: Any) -> State:
        user_of(state).as_admin()
        try:
            start_retraining(self._store.database, live=self._model.chosen, **options)
        except NothingNew as news:
            return state | {"notice": news.message}
        return state

    def delete(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        self._registry.delete(fields["version"])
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
        *earlier, live = self._registry.history()
        chosen, stored = self._model.chosen, self._registry.stored()
        names = [*reversed(stored), *BUILT_IN, chosen]
        # A verdict is about its version, and says that it is live or that it isn't.
        if job and job.version:
            is_true = job.version in stored and (job.version == chosen) == (job.state == "passed")
            job = job if is_true else None
        return {
            "job": job,
            "log": job and log_tail(self._store.database.settings, job.id),
            "not_leading": self._store.of_pairs(job.options.get("not_leading", []) if job else []),
            "labels": self._store.splits(without=SOMETHING_ELSE).total(),
            "versions": {name: self._registry.notes(name) for name in names},
            "stored": stored,
            "live": self._model.name,
            "can_move": self._registry.could_move_to_default(chosen),
            "previous": earlier[-1] if earlier and live == self._model.name else None,
        }
