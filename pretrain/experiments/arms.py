"""The study's design, and the pretraining runs that it calls for. Finished runs are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from statistics import fmean

from connective.errors import TsunagiError
from connective.formats.files import working_in
from pretrain.electra.corpus import Corpus
from pretrain.electra.recipe import OBJECTIVES, Recipe
from pretrain.electra.record import Record
from pretrain.electra.run import Overflowed, Run
from pretrain.experiments.findings import (
    BASELINE,
    CONTROL,
    FAIR_RECALL,
    GRID_RATES,
    GRID_WEIGHTS,
    LONG_RTD,
)
from pretrain.training.stages import OnStage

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

    def snapshot_steps(self, recipe: Recipe) -> list[int]:
        count = self.snapshots
        return sorted({max(1, recipe.steps * n // count) for n in range(1, count + 1)})


@dataclass(frozen=True)
class Pretrainer:
    corpus: Corpus
    design: Design
    folder: Path
    on_stage: OnStage
    device: str

    def arms(self) -> dict[str, list[Record]]:
        """Each arm's runs, one for each seed."""
        runs = {CONTROL: self._untrained()}
        for name, recipe in self.design.arms().items():
            runs[name] = self._repeated(name, self._at_best_rate(name, recipe))
        if "rtd" in runs and (longer := self._longer_rtd(runs["rtd"])):
            runs[LONG_RTD] = longer
        return runs

    def grid(self) -> dict[tuple[float, float], Path]:
        """A model for each μ and re-mask rate."""
        if self.design.grid is None:
            return {}
        models, hybrid = {}, replace(self.design.grid, objective="hybrid", mask_fall=1)
        for weight, rate in product(GRID_WEIGHTS, GRID_RATES):
            name = f"grid-{weight}-{rate}"
            recipe = replace(hybrid, mlm_weight=weight, remask_rate=rate)
            models[weight, rate] = self._pretrained(
                name, Record(self.folder / name).as_begun(recipe)
            ).folder
        return models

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
            trial = replace(_shortened(recipe), rate=min(1, recipe.rate * factor))
            try:
                return final(self._pretrained(f"trial-{name}-{factor}", trial), "loss")
            except Overflowed:
                return float("inf")

        return replace(recipe, rate=min(1, recipe.rate * min(_RATE_FACTORS, key=loss)))

    def _repeated(self, name: str, recipe: Recipe) -> list[Record]:
        """Only the first has snapshots."""
        return [
            self._pretrained(
                _name_of(name, seed),
                replace(recipe, seed=seed),
                [] if seed else self.design.snapshot_steps(recipe)[:-1],
            )
            for seed in range(self.design.pretrainings)
        ]

    def _longer_rtd(self, usual: list[Record]) -> list[Record]:
        """Each run goes on, to twice its steps and so on, until it finds a fair share.

        A generator that goes on learning keeps its lead, so they face one that was stopped early.
        """

        def longer(times: int, seed: int) -> Record:
            recipe = usual[seed].recipe
            weak = self._pretrained("rtd-generator", _shortened(usual[0].recipe))
            # Another seed, or it would read the same text again.
            further = replace(recipe, steps=recipe.steps * (times - 1), seed=seed + len(usual))
            name = _name_of(f"rtd-x{times}", seed)
            return self._pretrained(name, further, taken_up=(weak.generator, usual[seed].folder))

        first, times = usual[0], 1
        while final(first, "recall") < FAIR_RECALL and 2 * times <= self.design.longest_rtd:
            times *= 2
            first = longer(times, 0)
        return [longer(times, seed) for seed in range(len(usual))] if times > 1 else []

    def _pretrained(
        self,
        name: str,
        recipe: Recipe,
        snapshots: Sequence[int] = (),
        taken_up: tuple[Path, Path] | None = None,
    ) -> Record:
        record = Record(self.folder / name)
        record.begin(recipe)
        if not record.is_finished:
            with working_in(record.work):
                run = Run(self.corpus, recipe, record, self.device)
                if taken_up:
                    run.networks.go_on_against(*taken_up).quicken(run.processes.device)
                run.train(
                    lambda stage, done, steps, *_: self.on_stage(stage, done, steps, name),
                    snapshots=snapshots,
                )
            record.checkpoint.unlink()  # three times the model's size
        return record


def _name_of(arm: str, seed: int) -> str:
    return f"{arm}-seed{seed}" if seed else arm


def _shortened(recipe: Recipe) -> Recipe:
    return replace(recipe, steps=max(1, round(recipe.steps * _TRIAL_SHARE)))


def final(record: Record, figure: str) -> float:
    """Its mean over the end of the run."""
    history = record.history()
    return fmean(point[figure] for point in history[-max(1, round(len(history) * _LAST_SHARE)) :])
