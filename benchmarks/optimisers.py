"""Held-out masked loss after equal processor time, by optimiser, rate and masking schedule.

python -m benchmarks.optimisers TEXT... [--preset tiny] [--seconds 60] [--arm muon,9e-3,2]...
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch

from pretrain.electra.corpus import Corpus, prepare
from pretrain.electra.objectives.loss import Objective
from pretrain.electra.recipe import PRESETS, Recipe
from pretrain.electra.record import Record
from pretrain.electra.run import Run

_ARMS = "adamw,3e-3,1", "adamw,6e-3,1", "adamw,9e-3,1", "muon,3e-3,1", "muon,9e-3,1", "muon,9e-3,2"
_TRIAL_STEPS = 20
_HELD_OUT_BATCHES = 30


def trained(corpus: Corpus, recipe: Recipe) -> tuple[Run, float]:
    """The run, and the processor's seconds for a step."""
    ends = []
    with tempfile.TemporaryDirectory() as folder:
        run = Run(corpus, recipe, Record(Path(folder)))
        run.record.work.mkdir()
        run.train(lambda *_: ends.append(time.process_time()))
    return run, (ends[-1] - ends[0]) / (len(ends) - 1)


@torch.no_grad()
def held_out_loss(run: Run) -> float:
    """On the last sequences of the first epoch, with the same masks for every run."""
    recipe = run.recipe
    last = len(run.corpus.tokens) // (recipe.length - 2) // recipe.batch
    if last - _HELD_OUT_BATCHES < recipe.steps:
        raise SystemExit("The run has read all of the text. Give it more.")
    objective, device = Objective(run.networks, recipe).eval(), run.processes.device
    torch.manual_seed(0)
    batches = (run.batch_at(step).to(device) for step in range(last - _HELD_OUT_BATCHES, last))
    return float(torch.stack([objective(batch)["mlm"] for batch in batches]).mean())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("text", nargs="+", type=Path)
    parser.add_argument("--preset", default="tiny", choices=PRESETS)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--objective", default="mlm", choices=["mlm", "hybrid", "split"])
    parser.add_argument("--arm", action="append", metavar="OPTIMISER,RATE,MASK_FALL")
    given = parser.parse_args()
    plain = replace(PRESETS[given.preset], objective=given.objective)
    arms = [
        plain.overridden(optimiser=optimiser, rate=float(rate), mask_fall=float(fall))
        for optimiser, rate, fall in (arm.split(",") for arm in given.arm or _ARMS)
    ]
    with tempfile.TemporaryDirectory() as folder:
        corpus = prepare(given.text, plain, Path(folder), lambda *_: None)
        print(f"unigram loss {corpus.unigram_loss:.3f}")
        for arm in arms:
            _, pace = trained(corpus, replace(arm, steps=_TRIAL_STEPS))
            run, pace = trained(corpus, replace(arm, steps=round(given.seconds / pace)))
            steps = run.recipe.steps
            print(
                f"{arm.optimiser} at {arm.rate:.1e}, masks from {arm.at(0).mask_rate:.0%}: "
                f"{steps:,} steps in {steps * pace:.0f} s, loss {held_out_loss(run):.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
