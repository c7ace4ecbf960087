"""A pretraining run on Accelerate, from text to a Hugging Face folder. The same call resumes it."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch import Tensor

from connective.errors import TsunagiError
from connective.formats.documents.reading import text_files
from connective.formats.files import working_in
from connective.inference.encoders.devices import best_device
from connective.inference.encoders.pretrained import quieten
from connective.pairs.pair import digest
from pretrain.electra.corpus import Corpus, is_packed, prepare
from pretrain.electra.networks import Networks, Pretrained
from pretrain.electra.objectives.loss import Objective
from pretrain.electra.recipe import Optimiser, Recipe
from pretrain.electra.record import LOSSES, Figures, Record, check_disk
from pretrain.electra.start import load_masked_model, origin_of, save_adapters
from pretrain.training.attention import has_bf16
from pretrain.training.loop import CHECKPOINT_SECONDS, train
from pretrain.training.lora import add_adapters, stored_adapters
from pretrain.training.memory import keep_freed_memory
from pretrain.training.muon import split_parameters
from pretrain.training.stages import OnStage, Stage

_WEIGHT_DECAY = 0.01
_BETAS = (0.9, 0.98)
_POINTS = 200  # in a run's history
_LONGEST_WINDOW = 100  # steps that one point averages


class Overflowed(TsunagiError):
    """The rate is too high for the model."""


def accelerator(wanted: str = "auto") -> Accelerator:
    device = torch.device(best_device(wanted))
    if device.type == "cuda" and device.index is not None:
        os.environ["ACCELERATE_TORCH_DEVICE"] = str(device)
    # The other processes wait while the first packs the corpus.
    patience = InitProcessGroupKwargs(timeout=timedelta(days=1), backend=None)
    return Accelerator(
        cpu=device.type == "cpu",  # or processes on CPUs would each train alone
        mixed_precision="bf16" if has_bf16(device) else "no",
        kwargs_handlers=[patience],
    )


def pretrain(
    sources: Sequence[Path],
    recipe: Recipe,
    folder: Path,
    on_stage: OnStage,
    on_figures: Callable[[Figures], None] = lambda _: None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    device: str = "auto",
) -> "Run":
    """Only the first process writes, and only it calls back."""
    check_outside(folder, sources)
    record, processes = Record(folder), accelerator(device)
    with ExitStack() as stack:
        if processes.is_main_process:
            is_new = not record.has_begun
            if is_new:
                check_disk(folder, recipe, _size_of(sources))
            record.begin(recipe)
            if record.is_finished and not record.checkpoint.exists():
                raise TsunagiError(f"{folder} holds a finished run. Choose another --out.")
            stack.enter_context(working_in(record.work))
            try:
                tokenizer = None
                if recipe.start and not is_packed(record.work / "corpus"):
                    tokenizer = load_masked_model(origin_of(record), not recipe.adapters)[0]
                prepare(sources, recipe, record.work / "corpus", on_stage, tokenizer)
            except (TsunagiError, OSError):
                if is_new:
                    stack.close()
                    record.withdraw()
                raise
        processes.wait_for_everyone()
        run = Run(Corpus(record.work / "corpus"), recipe, record, device)
        run.train(on_stage, on_figures, checkpoint_seconds)
    return run


def _size_of(sources: Sequence[Path]) -> int:
    """In bytes, which for compressed Japanese is about its characters, and otherwise more."""
    return sum(file.stat().st_size for file, _ in text_files(sources) if file.exists())


def check_outside(folder: Path, sources: Sequence[Path]) -> None:
    """Or a run's own vocabulary and log would be read as text."""
    if any(folder.resolve().is_relative_to(source.resolve()) for source in sources):
        raise TsunagiError(f"{folder} is inside the corpus. Choose another --out.")


class Run:
    def __init__(
        self, corpus: Corpus, recipe: Recipe, record: Record, device: str = "auto"
    ) -> None:
        self.corpus, self.recipe, self.record = corpus, recipe, record
        self.processes = accelerator(device)
        torch.manual_seed(recipe.seed)
        self.origin = origin_of(record) if recipe.start else None
        self.networks = Networks(recipe, corpus.log_unigram, self._start())
        self.networks.quicken(self.processes.device)

    def _start(self) -> Pretrained | None:
        if self.origin is None or self.corpus.pieces is None:
            return None
        _, model = load_masked_model(self.origin, not self.recipe.adapters)
        if self.recipe.adapters:
            add_adapters(model, self.origin.adapter)
        generator = Record(Path(str(self.recipe.start))).generator
        return Pretrained(model, self.corpus.pieces, generator if generator.exists() else None)

    def batch_at(self, step: int) -> Tensor:
        recipe, processes = self.recipe, self.processes
        turn = step * processes.num_processes + processes.process_index
        return self.corpus.sequences(turn * recipe.batch, recipe.batch, recipe.length, recipe.seed)

    def train(
        self,
        on_stage: OnStage,
        on_figures: Callable[[Figures], None] = lambda _: None,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
        snapshots: Collection[int] = (),
    ) -> None:
        """After each step in `snapshots`, the model as it stands is saved beside the last."""
        recipe, processes = self.recipe, self.processes
        keep_freed_memory()
        objective = processes.prepare_model(Objective(self.networks, recipe).train())
        window = _Window(recipe.batch * recipe.length * processes.num_processes)
        every = min(_LONGEST_WINDOW, max(1, recipe.steps // _POINTS))

        def loss_at(step: int) -> Tensor:
            # Masks, samples and dropout follow from the step, so a resumed run repeats them.
            torch.manual_seed(digest(f"{recipe.seed} {step} {processes.process_index}"))
            figures = objective(self.batch_at(step).to(processes.device), step / recipe.steps)
            if not figures["loss"].isfinite():
                raise Overflowed(
                    f"The loss overflowed at step {step + 1}. Lower the rate.",
                    f"ステップ {step + 1} で損失が発散しました。学習率を下げてください。",
                )
            window.add(figures)
            return figures["loss"]

        def on_step(done: int, steps: int, _loss: float) -> None:
            if not processes.is_main_process:
                return
            if done % every == 0 or done == steps or done in snapshots:
                figures = {"step": done, "unigram": self.corpus.unigram_loss} | window.close()
                self.record.append(figures)
                on_figures(figures)
            if done in snapshots:
                self.export(self.record.folder / f"step-{done}")
            on_stage(Stage.PRETRAINING, done, steps)

        train(
            parameter_groups(self.networks, recipe.rate, recipe.optimiser),
            loss_at,
            recipe.steps,
            on_step,
            checkpoint=self.record.checkpoint,
            checkpoint_seconds=checkpoint_seconds,
            accelerator=processes,
        )
        if not processes.is_main_process:
            return
        if self.origin and recipe.adapters:
            adapter = stored_adapters(self.networks.discriminator)
            save_adapters(adapter, self.origin, self.record.adapters)
            return
        if recipe.workload.detected:
            quieten()
            self.networks.generator.save_pretrained(self.record.generator)
        self.export(self.record.folder)

    def export(self, folder: Path) -> None:
        """The discriminator alone. config.json comes last, so a folder that has one is whole."""
        quieten()
        model, draft = self.networks.discriminator, self.record.work / "export"
        shutil.rmtree(draft, ignore_errors=True)
        # A version's head reads the masked-token head, even if `rtd` has left that untrained.
        has_head = self.recipe.workload.restored or (self.origin and self.origin.head)
        (model if has_head else model.base_model).save_pretrained(draft)
        self.corpus.tokenizer.save_pretrained(draft)
        folder.mkdir(exist_ok=True)
        for file in sorted(draft.iterdir(), key=lambda file: file.name == "config.json"):
            file.replace(folder / file.name)


def parameter_groups(
    model: torch.nn.Module, rate: float, optimiser: Optimiser = "adamw"
) -> list[dict[str, object]]:
    """Matrices decay; biases and norms don't."""
    for_muon, rest = split_parameters(model, optimiser == "muon")
    decaying = {"lr": rate, "betas": _BETAS, "weight_decay": _WEIGHT_DECAY}
    return [
        decaying | {"params": [p for p in rest if p.ndim > 1]},
        decaying | {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
        *([decaying | {"params": for_muon, "muon": True}] if for_muon else []),
    ]


class _Window:
    """The steps since the last point of the history."""

    def __init__(self, tokens_per_step: int) -> None:
        self._tokens_per_step = tokens_per_step
        self._sums: Counter[str] = Counter()
        self._opened = time.monotonic()

    def add(self, figures: dict[str, Tensor]) -> None:
        self._sums.update({name: value.item() for name, value in figures.items()} | {"steps": 1})

    def close(self) -> Figures:
        sums, opened = self._sums, self._opened
        self._sums, self._opened = Counter(), time.monotonic()
        figures = {name: sums[name] / sums["steps"] for name in ("loss", *LOSSES) if name in sums}
        if "rtd" in sums:
            figures["precision"] = sums["caught"] / max(1, sums["flagged"])
            figures["recall"] = sums["caught"] / max(1, sums["replaced"])
        figures["seconds_per_step"] = (self._opened - opened) / sums["steps"]
        figures["tokens_per_second"] = self._tokens_per_step / figures["seconds_per_step"]
        return {name: round(value, 4) for name, value in figures.items()}
