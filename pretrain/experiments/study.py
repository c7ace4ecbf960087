"""The experiment: pretrain each arm, and fine-tune it. Every finished piece is kept, to resume."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from connective.errors import TsunagiError
from connective.formats.files import replacing, working_in
from connective.pairs import digest
from pretrain.electra.corpus import Corpus, prepare
from pretrain.electra.recipe import OBJECTIVES, Recipe
from pretrain.electra.record import LOSSES, Record
from pretrain.electra.run import Run, accelerator, check_outside
from pretrain.experiments.downstream import candidate_rates, fine_tune
from pretrain.experiments.findings import (
    CONTROL,
    FORMAT,
    GRID_RATES,
    GRID_WEIGHTS,
    Accuracy,
    summarise,
)
from pretrain.experiments.tasks import Task
from pretrain.training.stages import OnStage, Stage


@dataclass(frozen=True)
class Design:
    recipe: Recipe  # the paper's hybrid; every other arm gets its compute
    grid: Recipe | None  # for the μ × re-mask grid, which may be smaller
    seeds: int = 3
    epochs: int = 3
    snapshots: int = 4

    def arms(self) -> dict[str, Recipe]:
        hybrid = replace(self.recipe, objective="hybrid")
        arms = {name: hybrid.at_equal_compute(objective=name) for name in OBJECTIVES}
        return arms | {"hybrid-all": replace(hybrid, mlm_average="all")}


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
            "arms": study.arms(),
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

    def arms(self) -> list[dict[str, Any]]:
        recipes, hits = self.design.arms(), {}
        arms: list[dict[str, Any]] = []
        control = Record(self.folder / CONTROL)
        control.begin(recipes["mlm"])
        if not control.is_finished:
            Run(self.corpus, recipes["mlm"], control, self.device).export(control.folder)
        for name, recipe in ({CONTROL: None} | recipes).items():
            learning_curve = (
                {"steps": 0, "seconds": 0, "curve": []}
                if recipe is None
                else self._learning_curve(name, recipe)
            )
            model = self.folder / name
            rate = self._best_rate(model)
            hits[name] = {task.name: self._hits(model, task, rate) for task in self.tasks}
            arms.append({"name": name, "rate": rate} | learning_curve)
        for arm in arms:
            mine = hits[arm["name"]]
            arm["accuracy"] = {task: summarise(mine[task]) for task in mine}
            arm["against_mlm"] = {task: summarise(mine[task], hits["mlm"][task]) for task in mine}
        return arms

    def grid(self) -> list[dict[str, Any]]:
        if self.design.grid is None:
            return []
        models = {}
        for weight, rate in product(GRID_WEIGHTS, GRID_RATES):
            recipe = replace(
                self.design.grid, objective="hybrid", mlm_weight=weight, remask_rate=rate
            )
            models[weight, rate] = self._pretrained(f"grid-{weight}-{rate}", recipe, []).folder
        # One choice for all, or its luck would pass for an effect of μ.
        best = self._best_rate(models[Recipe.mlm_weight, Recipe.remask_rate])
        return [
            {"mlm_weight": weight, "remask_rate": rate, "accuracy": self._accuracy(model, best)}
            for (weight, rate), model in models.items()
        ]

    def _learning_curve(self, name: str, recipe: Recipe) -> dict[str, Any]:
        """Accuracy at each snapshot, beside the mean losses since the one before."""
        count = self.design.snapshots
        steps = sorted({max(1, recipe.steps * n // count) for n in range(1, count + 1)})
        record = self._pretrained(name, recipe, steps[:-1])
        history, rate, curve = record.history(), self._best_rate(record.folder), []
        for before, step in zip([0, *steps], steps, strict=False):
            snapshot = record.folder if step == recipe.steps else record.folder / f"step-{step}"
            if not snapshot.exists():
                raise TsunagiError(f"{record.folder} was run with other --snapshots.")
            points = [point for point in history if before < point["step"] <= step]
            losses = {
                loss: sum(point[loss] for point in points) / len(points)
                for loss in LOSSES
                if loss in points[0]
            }
            curve.append({"step": step, "accuracy": self._accuracy(snapshot, rate)} | losses)
        seconds = recipe.steps * median(point["seconds_per_step"] for point in history)
        return {"steps": recipe.steps, "seconds": round(seconds), "curve": curve}

    def _pretrained(self, name: str, recipe: Recipe, snapshots: list[int]) -> Record:
        record = Record(self.folder / name)
        record.begin(recipe)
        if not record.is_finished:
            with working_in(record.work):
                Run(self.corpus, recipe, record, self.device).train(
                    lambda stage, done, steps, *_: self.on_stage(stage, done, steps, name),
                    snapshots=snapshots,
                )
        return record

    def _best_rate(self, model: Path) -> float:
        """For fine-tuning. The first task chooses it, without its test examples."""
        validation = self.tasks[0].validation()
        return max(
            candidate_rates(model), key=lambda rate: sum(self._answers(model, validation, rate, 0))
        )

    def _accuracy(self, model: Path, rate: float) -> Accuracy:
        return summarise(self._hits(model, self.tasks[0], rate))

    def _hits(self, model: Path, task: Task, rate: float) -> list[list[bool]]:
        """[seeds, test examples]"""
        return [self._answers(model, task, rate, seed) for seed in range(self.design.seeds)]

    def _answers(self, model: Path, task: Task, rate: float, seed: int) -> list[bool]:
        file = model / f"hits-{digest(f'{task} {self.design.epochs} {rate}'):016x}-{seed}.json"
        if not file.exists():
            name = model.relative_to(self.folder).as_posix()
            self.on_stage(
                Stage.TRAINING, seed, self.design.seeds, f"{name} on {task.name} at {rate:g}"
            )
            with replacing(file) as draft:
                answers = fine_tune(model, task, self.design.epochs, seed, rate, self.device)
                draft.write_text(json.dumps(answers), encoding="utf-8")
        return json.loads(file.read_text(encoding="utf-8"))


def _described(task: Task) -> dict[str, Any]:
    labels = [example.label for example in task.test]
    return {
        "name": task.name,
        "train": len(task.train),
        "test": len(task.test),
        "labels": task.labels,
        "majority": max(map(labels.count, set(labels))) / len(labels),
    }
