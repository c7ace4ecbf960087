"""The Train tab's second half: pretrain a model, watch it, and teach it the connectives."""

from pathlib import Path
from typing import Any

import gradio as gr

from connective.errors import Message
from ui.page.frame import Frame
from ui.page.panel import Fields, Panel, State, bench_of
from ui.page.tabs.training_news import current_news, tell
from workbench.bench import Workbench
from workbench.models import pretraining, versions
from workbench.models.pretraining import NOT_YET_RUN, OBJECTIVES, PRESETS, STARTS, conclusion
from workbench.models.retraining import recent_jobs


class PretrainingSection:
    def lay_out(self, frame: Frame, tab: gr.Tab, timer: gr.Timer) -> None:
        title = Message("Pretrain on your own text", "自分のテキストで事前学習する")
        with frame.language.make(gr.Accordion, label=title, open=False) as form:
            corpora = [
                (Message("Uploaded text", "アップロードしたテキスト"), "uploaded"),
                (Message("The stored sentences", "保存済みの文"), "stored"),
            ]
            from_scratch = [
                (Message(f"nothing: {name}", f"ゼロから：{name}"), name) for name in PRESETS
            ]
            with gr.Row():
                with gr.Column():
                    corpus = frame.language.make(
                        gr.Radio,
                        choices=corpora,
                        value="uploaded",
                        label=Message("Corpus", "コーパス"),
                    )
                    origin = frame.language.make(
                        gr.Radio,
                        choices=[(Message(name, name), name) for name in STARTS] + from_scratch,
                        value=STARTS[0],
                        label=Message("Start from", "もとにするモデル"),
                    )
                    objective = frame.language.make(
                        gr.Radio,
                        choices=list(OBJECTIVES),
                        value="hybrid",
                        label=Message("Objective", "学習目標"),
                    )
                files = frame.language.make(
                    gr.File,
                    label=Message("Text (.txt, .md, .docx…)", "テキスト（.txt、.md、.docx など）"),
                    file_count="multiple",
                    elem_id="corpus",
                )
            estimate = Panel("estimate", frame, self._estimate_view, in_order=True)
            estimate.on(
                [form.expand, origin.change, objective.change], _choose, [origin, objective]
            )
            start = frame.language.make(
                gr.Button, value=Message("Start pretraining", "事前学習を始める"), variant="primary"
            )
        actions = [self.pause, self.resume, self.delete, self.fine_tune, self.activate, self.ask]
        runs = Panel("pretraining", frame, self._view, actions, in_order=True, starts_blank=True)
        runs.on([start.click], self._start, [corpus, files, origin, objective], trigger_mode="once")
        # An error about the form goes when the form changes.
        form_changes = [field.change for field in (corpus, files, origin, objective)]
        runs.on([tab.select, *form_changes], lambda state: state)
        runs.poll(timer)

        with frame.language.make(
            gr.Accordion, label=Message("Studies", "比較実験"), open=False
        ) as shelf:
            studies = Panel("studies", frame, self._study_view, [self.show])
            studies.on([shelf.expand], lambda _: {"study": ""})

    def _start(self, state: State, corpus: str, files: list[str] | None, *choice: str) -> State:
        text = None if corpus == "stored" else [Path(file) for file in files or ()]

        def start(bench: Workbench) -> None:
            pretraining.start_run(bench, pretraining.recipe_for(bench, *choice), text)

        return tell(state, start, about_labels=True)

    def pause(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: pretraining.pause_run(bench, fields["run"]))

    def resume(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: pretraining.resume_run(bench, fields["run"]))

    def ask(self, _state: State, fields: Fields) -> State:
        """Hours of work shouldn't go on one click."""
        return {"deleting": fields.get("run")}

    def delete(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: pretraining.delete_run(bench, fields["run"]))

    def fine_tune(self, state: State, fields: Fields) -> State:
        shown = int(fields.get("job", 0))
        return tell(state, lambda bench: pretraining.fine_tune_run(bench, fields["run"], shown))

    def activate(self, state: State, fields: Fields) -> State:
        return tell(state, lambda bench: versions.activate(bench, fields["version"]))

    def show(self, _state: State, fields: Fields) -> State:
        return {"study": fields["study"]}

    def _view(self, state: State) -> dict[str, Any]:
        bench = bench_of(state)
        return {
            "runs": pretraining.list_runs(bench),
            "is_busy": any(job.is_running for job in recent_jobs(bench, 1)),
            "news": current_news(state),
        }

    def _estimate_view(self, state: State) -> dict[str, Any]:
        if "choice" not in state:
            return {"recipe": None}
        bench, (start, objective) = bench_of(state), state["choice"]
        recipe = pretraining.recipe_for(bench, start, objective)
        return {
            "recipe": recipe,
            "start": start,
            "seconds": pretraining.estimate_seconds(bench, recipe),
            "short_steps": recipe.sized_for(100_000).steps,
            "is_untried": start in NOT_YET_RUN,
        }

    def _study_view(self, state: State) -> dict[str, Any]:
        if "study" not in state:
            return {"names": [], "name": None, "study": None}
        names, name, study = pretraining.read_study(bench_of(state), state["study"])
        return {
            "names": names,
            "name": name,
            "study": study,
            "conclusion": study and conclusion(study),
        }


def _choose(_state: State, start: str, objective: str) -> State:
    return {"choice": [start, objective]}
