"""The experiment: pretrain each arm several times, and measure it. Finished pieces are kept."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from connective.errors import TsunagiError
from connective.formats.files import replacing, working_in
from connective.pairs import digest
from pretrain.electra.corpus import Corpus, prepare
from pretrain.electra.recipe import OBJECTIVES, Recipe
from pretrain.electra.record import LOSSES, Record
from pretrain.electra.run import Overflowed, Run, accelerator, check_outside
from pretrain.experiments.downstream import candidate_rates, cloze, fine_tune, has_cloze, probe
from pretrain.experiments.findings import (
    BASELINE,
    CONTROL,
    FAIR_RECALL,
    FORMAT,
    GRID_RATES,
    GRID_WEIGHTS,
    LONG_RTD,
)
from pretrain.experiments.intervals import Accuracy, summarise
from pretrain.experiments.tasks import Task
from pretrain.training.stages import OnStage, Stage

ARMS = (*OBJECTIVES, "hybrid-all")
_RATE_FACTORS = (0.5, 1, 2)
_TRIAL_SHARE = 0.25  # of an arm's steps
_LAST_SHARE = 0.2  # of a run, over which its final figures are averaged


@dataclass(frozen=True)
class Design:
    recipe: Recipe  # the paper's hybrid; every other arm gets its compute
    grid: Recipe | None  # for the μ × re-mask grid, which may be smaller
    seeds: int = 1  # fine-tunings of each pretrained model
    epochs: int = 3
    snapshots: int = 4
    pretrainings: int = 3
    sizes: Sequence[int] = (128, 512)  # of training sets, beside the whole one
    objectives: Sequence[str] = ARMS
    seeks_rates: bool = True
    longest_rtd: int = 4  # times its steps, in search of a fair recall

    def __post_init__(self) -> None:
        if unknown := [name for name in self.objectives if name not in ARMS]:
            raise TsunagiError(f"An objective is one of {', '.join(ARMS)}, not {unknown[0]!r}.")

    def arms(self) -> dict[str, Recipe]:
        """The baseline is always among them. All keep the paper's steady masking rates."""
        hybrid = replace(self.recipe, objective="hybrid", mask_fall=1)
        arms = {name: hybrid.at_equal_compute(objective=name) for name in OBJECTIVES}
        arms["hybrid-all"] = replace(hybrid, mlm_average="all")
        return {name: arm for name, arm in arms.items() if name in (BASELINE, *self.objectives)}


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

    def arms(self) -> dict[str, Any]:
        runs = {CONTROL: self._untrained()}
        for name, recipe in self.design.arms().items():
            runs[name] = self._repeated(name, self._at_best_rate(name, recipe))
        if "rtd" in runs and (longer := self._longer_rtd(runs["rtd"][0])):
            runs[LONG_RTD] = longer
        measures = self._measures()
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
        if self.design.grid is None:
            return []
        models, hybrid = {}, replace(self.design.grid, objective="hybrid", mask_fall=1)
        for weight, rate in product(GRID_WEIGHTS, GRID_RATES):
            name = f"grid-{weight}-{rate}"
            recipe = replace(hybrid, mlm_weight=weight, remask_rate=rate)
            models[weight, rate] = self._pretrained(
                name, Record(self.folder / name).as_begun(recipe)
            ).folder
        # One choice of rate for all, or its luck would pass for an effect of μ.
        usual = models[Recipe.mlm_weight, Recipe.remask_rate]
        return [
            {"mlm_weight": weight, "remask_rate": rate, "accuracy": self._accuracy(model, usual)}
            for (weight, rate), model in models.items()
        ]

    def _untrained(self) -> list[Record]:
        records = []
        for seed in range(self.design.pretrainings):
            record = Record(self.folder / _name_of(CONTROL, seed))
            recipe = record.as_begun(replace(self.design.arms()[BASELINE], seed=seed))
            record.begin(recipe)
            if not record.is_finished:
                Run(self.corpus, recipe, record, self.device).export(record.folder)
            records.append(record)
        return records

    def _at_best_rate(self, name: str, recipe: Recipe) -> Recipe:
        """By the objective's own loss at the end of a shorter run. A run begun keeps its rate."""
        if not self.design.seeks_rates:
            return recipe
        if (first := Record(self.folder / name)).has_begun:
            return first.as_begun(recipe)

        def loss(factor: float) -> float:
            steps = max(1, round(recipe.steps * _TRIAL_SHARE))
            trial = replace(recipe, steps=steps, rate=min(1, recipe.rate * factor))
            try:
                return _final(self._pretrained(f"trial-{name}-{factor}", trial), "loss")
            except Overflowed:
                return float("inf")

        return replace(recipe, rate=min(1, recipe.rate * min(_RATE_FACTORS, key=loss)))

    def _repeated(self, name: str, recipe: Recipe) -> list[Record]:
        """Only the first has snapshots."""
        return [
            self._pretrained(
                _name_of(name, seed),
                replace(recipe, seed=seed),
                [] if seed or name == LONG_RTD else self._snapshots(recipe)[:-1],
            )
            for seed in range(self.design.pretrainings)
        ]

    def _longer_rtd(self, usual: Record) -> list[Record]:
        """With its steps doubled until it finds a fair share of the replacements."""
        record, times = usual, 1
        while _final(record, "recall") < FAIR_RECALL and 2 * times <= self.design.longest_rtd:
            times *= 2
            longer = replace(usual.recipe, steps=usual.recipe.steps * times)
            record = self._pretrained(f"rtd-x{times}", longer)
        return [
            self._pretrained(_name_of(f"rtd-x{times}", seed), replace(record.recipe, seed=seed))
            for seed in range(self.design.pretrainings if times > 1 else 0)
        ]

    def _pretrained(self, name: str, recipe: Recipe, snapshots: Sequence[int] = ()) -> Record:
        record = Record(self.folder / name)
        record.begin(recipe)
        if not record.is_finished:
            with working_in(record.work):
                Run(self.corpus, recipe, record, self.device).train(
                    lambda stage, done, steps, *_: self.on_stage(stage, done, steps, name),
                    snapshots=snapshots,
                )
            (record.work / "checkpoint.pt").unlink()  # three times the model's size
        return record

    def _snapshots(self, recipe: Recipe) -> list[int]:
        count = self.design.snapshots
        return sorted({max(1, recipe.steps * n // count) for n in range(1, count + 1)})

    def _about(self, name: str, records: list[Record], measures: list[_Measure]) -> dict[str, Any]:
        first, recipe = records[0], records[0].recipe
        tuned = (m for m in measures if m.mode == "tuned" and m.task is self.tasks[0])
        about = {"tuning_rates": [self._tuning_rate(first.folder, m.examples) for m in tuned]}
        if name == CONTROL:
            return about | {"steps": 0, "seconds": 0, "curve": []}
        pace = median(point["seconds_per_step"] for point in first.history())
        recall = {}
        if recipe.workload.detected:
            recall = {"recall": fmean(_final(record, "recall") for record in records)}
        return {
            **about,
            **recall,
            "steps": recipe.steps,
            "seconds": round(recipe.steps * pace),
            "pretraining_rate": recipe.rate,
            "curve": [] if name == LONG_RTD else self._curve(first),
        }

    def _curve(self, record: Record) -> list[dict[str, Any]]:
        """Accuracy at each snapshot, beside the mean losses since the one before."""
        steps, history, curve = self._snapshots(record.recipe), record.history(), []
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


def _name_of(arm: str, seed: int) -> str:
    return f"{arm}-seed{seed}" if seed else arm


def _final(record: Record, figure: str) -> float:
    history = record.history()
    return fmean(point[figure] for point in history[-max(1, round(len(history) * _LAST_SHARE)) :])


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
