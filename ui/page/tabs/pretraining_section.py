"""The Train tab's second half: pretrain a model, watch it, and teach it the connectives."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import gradio as gr

from connective.errors import Message, TsunagiError
from connective.inference.live import LiveModel
from db.jobs import PRETRAIN, JobStore
from db.labels.store import LabelStore
from db.schema import JobRow
from pretrain.electra.recipe import NOT_YET_RUN, PRESETS, ObjectiveName, Recipe
from pretrain.electra.record import Figures, stall
from pretrain.experiments.findings import finished_studies, read_findings
from pretrain.jobs.launching import discard_run, start_fine_tuning, start_pretraining
from pretrain.jobs.runs import Runs
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, user_of

_JOBS_SEARCHED = 200


@dataclass(frozen=True)
class _RunView:
    name: str
    recipe: Recipe
    is_finished: bool
    job: JobRow | None  # its latest pretraining
    history: list[Figures]

    @property
    def warning(self) -> Message | None:
        return stall(self.history[-1], self.recipe) if self.history else None


class PretrainingSection:
    def __init__(self, model: LiveModel, store: LabelStore) -> None:
        self._model, self._store, self._database = model, store, store.database
        self._jobs, self._runs = JobStore(store.database), Runs(store.database.settings)

    def lay_out(self, frame: Frame, tab: gr.Tab, timer: gr.Timer) -> None:
        title = Message("Pretrain a model of your own", "自分のモデルを事前学習する")
        with frame.language.make(gr.Accordion, label=title, open=False) as form:
            corpora = [
                (Message("Uploaded text", "アップロードしたテキスト"), "uploaded"),
                (Message("The stored sentences", "保存済みの文"), "stored"),
            ]
            with gr.Row():
                with gr.Column():
                    corpus = frame.language.make(
                        gr.Radio,
                        choices=corpora,
                        value="uploaded",
                        label=Message("Corpus", "コーパス"),
                    )
                    preset = frame.language.make(
                        gr.Radio, choices=list(PRESETS), value="tiny", label=Message("Size", "規模")
                    )
                    objective = frame.language.make(
                        gr.Radio,
                        choices=list(get_args(ObjectiveName)),
                        value="hybrid",
                        label=Message("Objective", "学習目標"),
                    )
                files = frame.language.make(
                    gr.File,
                    label=Message("Text (.txt, .md, .jsonl)", "テキスト（.txt、.md、.jsonl）"),
                    file_count="multiple",
                    elem_id="corpus",
                )
            estimate = Panel("estimate", frame, self._estimate_view, in_order=True)
            estimate.on(
                [form.expand, preset.change, objective.change], _choose, [preset, objective]
            )
            start = frame.language.make(
                gr.Button, value=Message("Start pretraining", "事前学習を始める"), variant="primary"
            )
        actions = [self.pause, self.resume, self.delete, self.fine_tune, self.ask]
        runs = Panel("pretraining", frame, self._view, actions, in_order=True)
        runs.on([start.click], self._start, [corpus, files, preset, objective], trigger_mode="once")
        runs.redraw_on(timer.tick, tab.select)

        with frame.language.make(
            gr.Accordion, label=Message("Studies", "比較実験"), open=False
        ) as shelf:
            studies = Panel("studies", frame, self._study_view, [self.show])
            studies.on([shelf.expand], lambda _: {"study": ""})

    def _start(self, state: State, corpus: str, files: list[str] | None, *choice: str) -> State:
        user_of(state).as_admin()
        recipe = _recipe(*choice)
        if corpus == "stored":
            name = self._runs.from_store(self._store, recipe)
        else:
            name = self._runs.from_files([Path(file) for file in files or ()], recipe)
        try:
            start_pretraining(self._database, name)
        except TsunagiError:
            self._runs.delete(name)
            raise
        return {}

    def pause(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        self._jobs.pause(fields["run"])
        return {}

    def resume(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        start_pretraining(self._database, fields["run"])
        return {}

    def ask(self, _state: State, fields: Fields) -> State:
        """Hours of work shouldn't go on one click."""
        return {"deleting": fields.get("run")}

    def delete(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        discard_run(self._database, fields["run"])
        return {}

    def fine_tune(self, state: State, fields: Fields) -> State:
        user_of(state).as_admin()
        start_fine_tuning(self._database, fields["run"], live=self._model.chosen)
        return {}

    def show(self, _state: State, fields: Fields) -> State:
        return {"study": fields["study"]}

    def _view(self, _state: State) -> dict[str, Any]:
        jobs = self._jobs.recent(_JOBS_SEARCHED)
        latest = {job.options["run"]: job for job in reversed(jobs) if job.kind == PRETRAIN}
        records = {name: self._runs.record(name) for name in self._runs.names()}
        runs = [
            _RunView(name, record.recipe, record.is_finished, latest.get(name), record.history())
            for name, record in records.items()
        ]
        return {"runs": runs, "latest": next(iter(jobs), None)}

    def _estimate_view(self, state: State) -> dict[str, Any]:
        if "choice" not in state:
            return {"recipe": None}
        user_of(state).as_admin()  # the estimate trains for a few steps
        from pretrain.electra.estimate import estimated_seconds

        recipe = _recipe(*state["choice"])
        is_untried = state["choice"][0] in NOT_YET_RUN
        return {"recipe": recipe, "seconds": estimated_seconds(recipe), "is_untried": is_untried}

    def _study_view(self, state: State) -> dict[str, Any]:
        studies = finished_studies(self._database.settings) if "study" in state else {}
        name = state["study"] if state.get("study") in studies else next(iter(studies), None)
        return {
            "names": list(studies),
            "name": name,
            "study": name and read_findings(studies[name]),
        }


def _choose(_state: State, preset: str, objective: str) -> State:
    return {"choice": [preset, objective]}


def _recipe(*choice: Any) -> Recipe:
    preset, objective = choice
    return replace(PRESETS[preset], objective=objective)
