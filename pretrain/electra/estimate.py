"""How long a recipe will take here, from timing a few small steps."""

import time
from functools import cache

import torch

from connective.inference.encoders.devices import GPU_LOCK
from pretrain.electra.networks import Networks
from pretrain.electra.objectives.loss import Objective
from pretrain.electra.recipe import Recipe
from pretrain.electra.run import accelerator
from pretrain.electra.tokenizer import FIRST_WORD


def estimated_seconds(recipe: Recipe, device: str) -> float:
    with GPU_LOCK:
        return recipe.steps * recipe.operations_per_step / _operations_per_second(device)


@cache
def _operations_per_second(device: str) -> float:
    processes = accelerator(device)
    trial = Recipe(layers=2, batch=4 if processes.device.type == "cpu" else 256)
    objective = Objective(Networks(trial, torch.zeros(trial.vocabulary)), trial)
    ids = torch.randint(FIRST_WORD, trial.vocabulary, (trial.batch, trial.length))
    objective, ids = objective.to(processes.device), ids.to(processes.device)
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        with processes.autocast():
            loss = objective(ids)["loss"]
        loss.backward()
        loss.item()  # waits for a GPU
        seconds.append(time.perf_counter() - started)
    return trial.operations_per_step / min(seconds)
