"""The study: measure every pretrained model on every task. Finished pieces are kept."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from connective.errors import TsunagiError
from connective.formats.files import replacing, working_in
from connective.pairs.pair import digest
from pretrain.electra.corpus import Corpus, prepare
from pretrain.electra.recipe import Recipe
from pretrain.electra.record import LOSSES, Record
from pretrain.electra.run import accelerator, check_outside
from pretrain.experiments.arms import Design, Pretrainer, final
from pretrain.experiments.downstream import candidate_rates, cloze, fine_tune, has_cloze, probe
from pretrain.experiments.findings import (
    BASELINE,
    CONTROL,
    FORMAT,
    LONG_RTD,
)
from pretrain.experiments.intervals import Accuracy, summarise
from pretrain.experiments.tasks import Task
from pretrain.training.stages import OnStage, Stage


class _Measure(NamedTuple):
    task: Task
    examples: int  # labelled ones
    mode: str  # frozen, tuned or cloze


def run_study(
    sources: Sequence[Path],
    tasks: Sequence[Task],
    design: Design,
    folder: Path,
    on_stage: OnStage,
    device: str = "auto",
) -> dict[str, Any]:
    """The findings. The curves and the grid use the first task alone, as the paper does."""
    check_outside(folder, sources)
    if accelerator(device).num_processes > 1:
        raise TsunagiError("A study runs in one process.")
    if len({task.name for task in tasks}) < len(tasks):
        raise TsunagiError("Two tasks have the same file name. Rename one.")
    with working_in(folder):
        corpus = prepare(sources, design.recipe, folder / "corpus", on_stage)
        study = _Study(corpus, tasks, design, folder, on_stage, device)
        return {
            "format": FORMAT,
            "design": asdict(design),
            "corpus_tokens": len(corpus.tokens),
            "tasks": [_described(task) for task in tasks],
            **study.arms(),
            "grid": study.grid(),
        }


@dataclass(frozen=True)
class _Study:
    corpus: Corpus
    tasks: Sequence[Task]
    design: Design
    folder: Path
    on_stage: OnStage
    device: str

    @property
    def pretrainer(self) -> Pretrainer:
        return Pretrainer(self.corpus, self.design, self.folder, self.on_stage, self.device)

    def arms(self) -> dict[str, Any]:
        runs, measures = self.pretrainer.arms(), self._measures()
        scores = [
            {
                name: self._scores(records, measure)
                for name, records in runs.items()
                if measure.mode != "cloze" or records[0].recipe.workload.restored
            }
            for measure in measures
        ]
        overall = {name: self._pooled(measures, scores, name) for name in runs}
        return {
            "arms": [
                {"name": name}
                | self._about(name, records, measures)
                | {"overall": summarise(overall[name])}
                | {key: among[name] for key, among in _differences(overall).items()}
                for name, records in runs.items()
            ],
            "measures": [
                {"task": measure.task.name, "examples": measure.examples, "mode": measure.mode}
                | {"accuracy": {name: summarise(rows) for name, rows in by_arm.items()}}
                | _differences(by_arm)
                for measure, by_arm in zip(measures, scores, strict=True)
            ],
            "curves_start": self._accuracy(runs[CONTROL][0].folder),
        }

    def grid(self) -> list[dict[str, Any]]:
        if not (models := self.pretrainer.grid()):
            return []
        # One choice of rate for all, or its luck would pass for an effect of μ.
        usual = models[Recipe.mlm_weight, Recipe.remask_rate]
        return [
            {"mlm_weight": weight, "remask_rate": rate, "accuracy": self._accuracy(model, usual)}
            for (weight, rate), model in models.items()
        ]

    def _about(self, name: str, records: list[Record], measures: list[_Measure]) -> dict[str, Any]:
        first, recipe = records[0], records[0].recipe
        tuned = (m for m in measures if m.mode == "tuned" and m.task is self.tasks[0])
        about = {"tuning_rates": [self._tuning_rate(first.folder, m.examples) for m in tuned]}
        if name == CONTROL:
            return about | {"steps": 0, "seconds": 0, "curve": []}
        parts = [Record(self.folder / "rtd"), first] if name == LONG_RTD else [first]
        recall = {}
        if recipe.workload.detected:
            recall = {"recall": fmean(final(record, "recall") for record in records)}
        return {
            **about,
            **recall,
            "steps": sum(part.recipe.steps for part in parts),
            "seconds": round(sum(map(_seconds_of, parts))),
            "pretraining_rate": recipe.rate,
            "curve": [] if name == LONG_RTD else self._curve(first),
        }

    def _curve(self, record: Record) -> list[dict[str, Any]]:
        """Accuracy at each snapshot, beside the mean losses since the one before."""
        steps, history, curve = self.design.snapshot_steps(record.recipe), record.history(), []
        for before, step in zip([0, *steps], steps, strict=False):
            snapshot = record.folder if step == steps[-1] else record.folder / f"step-{step}"
            if not snapshot.exists():
                raise TsunagiError(f"{record.folder} was run with other --snapshots.")
            points = [point for point in history if before < point["step"] <= step]
            losses = {
                loss: fmean(point[loss] for point in points) for loss in LOSSES if loss in points[0]
            }
            accuracy = self._accuracy(snapshot, record.folder)
            curve.append({"step": step, "accuracy": accuracy} | losses)
        return curve

    def _measures(self) -> list[_Measure]:
        measures = []
        for task in self.tasks:
            sizes = sorted({min(size, len(task.train)) for size in self.design.sizes})
            for size in dict.fromkeys([*sizes, len(task.train)]):
                measures += [_Measure(task, size, mode) for mode in ("frozen", "tuned")]
            if has_cloze(self.corpus.tokenizer, task):
                measures.append(_Measure(task, 0, "cloze"))
        return measures

    def _pooled(
        self, measures: list[_Measure], scores: list[dict[str, np.ndarray]], name: str
    ) -> np.ndarray:
        """[runs, every task's test examples]: each example's mean over its task's measures."""
        shared = [(m, s[name]) for m, s in zip(measures, scores, strict=True) if m.mode != "cloze"]
        by_task = (
            np.mean([rows for measure, rows in shared if measure.task is task], axis=0)
            for task in self.tasks
        )
        return np.concatenate(list(by_task), axis=1)

    def _scores(self, records: list[Record], measure: _Measure) -> np.ndarray:
        """[runs, test examples]. A model's fine-tunings share its luck, and so count as one run."""
        seeds, rate = self.design.seeds, 0.0
        if measure.mode == "tuned":
            is_whole = measure.examples == len(measure.task.train)
            size = len(self.tasks[0].train) if is_whole else measure.examples
            rate = self._tuning_rate(records[0].folder, size)
        hits = np.array(
            [
                [self._answers(record.folder, measure, rate, n * seeds + s) for s in range(seeds)]
                for n, record in enumerate(records)
            ],
            dtype=float,
        )
        return hits.mean(1) if len(records) > 1 else hits[0]

    def _accuracy(self, model: Path, rate_from: Path | None = None) -> Accuracy:
        """Of one model, tuned on all of the first task."""
        measure = _Measure(self.tasks[0], len(self.tasks[0].train), "tuned")
        rate = self._tuning_rate(rate_from or model, measure.examples)
        hits = [self._answers(model, measure, rate, seed) for seed in range(self.design.seeds)]
        return summarise(np.array(hits, dtype=float))

    def _tuning_rate(self, model: Path, examples: int) -> float:
        """The first task chooses it, without its test examples."""
        measure = _Measure(self.tasks[0].validation(), examples, "tuned")
        return max(
            candidate_rates(model), key=lambda rate: sum(self._answers(model, measure, rate, 0))
        )

    def _answers(self, model: Path, measure: _Measure, rate: float, seed: int) -> list[bool]:
        task = measure.task.sample(measure.examples or len(measure.task.train), seed)
        made_from = f"{task} {measure.mode} {self.design.epochs} {rate}"
        file = model / f"hits-{digest(made_from):016x}-{seed}.json"
        if not file.exists():
            name = model.relative_to(self.folder).as_posix()
            subject = f"{name} on {task.name}, {measure.mode} with {measure.examples:,}"
            self.on_stage(Stage.TRAINING, 0, 1, subject + (f" at {rate:g}" if rate else ""))
            if measure.mode == "tuned":
                answers = fine_tune(model, task, self.design.epochs, seed, rate, self.device)
            else:
                answers = (probe if measure.mode == "frozen" else cloze)(model, task, self.device)
            with replacing(file) as draft:
                draft.write_text(json.dumps(answers), encoding="utf-8")
        return json.loads(file.read_text(encoding="utf-8"))


def _seconds_of(record: Record) -> float:
    return record.recipe.steps * median(point["seconds_per_step"] for point in record.history())


def _differences(scores: dict[str, np.ndarray]) -> dict[str, dict[str, Accuracy]]:
    """Paired: runs of one number share their first weights' seed and their training examples."""
    return {
        f"against_{other}": {name: summarise(rows - scores[other]) for name, rows in scores.items()}
        for other in (CONTROL, BASELINE)
    }


def _described(task: Task) -> dict[str, Any]:
    labels = [example.label for example in task.test]
    return {
        "name": task.name,
        "train": len(task.train),
        "test": len(task.test),
        "labels": task.labels,
        "majority": max(map(labels.count, set(labels))) / len(labels),
    }
