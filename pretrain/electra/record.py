"""What a run's folder says about the run: its recipe, its losses, and whether it has finished."""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from math import ceil
from pathlib import Path
from typing import Any

from connective.errors import Message, TsunagiError
from connective.formats.files import replacing
from pretrain.electra.recipe import Recipe

Figures = dict[str, float]

LOSSES = ("generator", "rtd", "mlm")
FORMAT = 2  # which may go on from a model
_BYTES_A_CHARACTER = 2  # of the packed corpus
_STALL_MARGIN = 0.3  # nats
_STALL_TOKENS = 1_500_000


@dataclass(frozen=True)
class Record:
    folder: Path

    @property
    def work(self) -> Path:
        """All that the finished model can do without."""
        return self.folder / "work"

    @property
    def checkpoint(self) -> Path:
        return self.work / "checkpoint.pt"

    @property
    def origin(self) -> Path:
        """A copy of the version that it went on from."""
        return self.folder / "origin"

    @property
    def generator(self) -> Path:
        return self.folder / "generator"

    @property
    def adapters(self) -> Path:
        """All that a run on a large base leaves."""
        return self.folder / "adapters.safetensors"

    @property
    def has_begun(self) -> bool:
        return (self.folder / "pretraining.json").exists()

    @property
    def is_finished(self) -> bool:
        return (self.folder / "config.json").exists() or self.adapters.exists()

    @property
    def recipe(self) -> Recipe:
        manifest = json.loads((self.folder / "pretraining.json").read_text(encoding="utf-8"))
        if manifest["format"] > FORMAT:
            raise TsunagiError(f"The run in {self.folder} is from a newer Tsunagi. Upgrade.")
        return Recipe(**manifest["recipe"])

    def as_begun(self, recipe: Recipe) -> Recipe:
        """`recipe`, optimised as any run here is: an upgrade may have retuned its preset."""
        if not self.has_begun:
            return recipe
        was = self.recipe
        return replace(recipe, rate=was.rate, optimiser=was.optimiser, mask_fall=was.mask_fall)

    def begin(self, recipe: Recipe) -> None:
        """Claim the folder for `recipe`, or check that it holds that same run."""
        if self.has_begun:
            was, now = asdict(self.recipe), asdict(recipe)
            changed = [f"{name} {was[name]}" for name in was if was[name] != now[name]]
            if changed:
                raise TsunagiError(
                    f"{self.folder} holds a run with {', '.join(changed)}. "
                    "Resume it with the same settings, or choose another --out."
                )
            return
        if self.folder.is_file() or any(self.folder.glob("[!.]*")):
            raise TsunagiError(f"{self.folder} isn't an empty folder. Choose another --out.")
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / "pretraining.json") as draft:
            manifest = {"format": FORMAT, "recipe": asdict(recipe)}
            draft.write_text(json.dumps(manifest, indent=1), encoding="utf-8")

    def withdraw(self) -> None:
        """Undo `begin`, for a run that could not start."""
        for part in self.work, self.origin:
            shutil.rmtree(part, ignore_errors=True)
        (self.folder / "pretraining.json").unlink()

    def append(self, figures: Figures) -> None:
        with (self.folder / "losses.jsonl").open("a", encoding="utf-8") as log:
            log.write("\n" + json.dumps(figures))  # a line cut by a crash then spoils no other

    def history(self) -> list[Figures]:
        """In order of step. Steps that were taken again after a crash count once."""
        by_step = {}
        with suppress(FileNotFoundError):
            for line in (self.folder / "losses.jsonl").read_text(encoding="utf-8").splitlines():
                with suppress(ValueError):
                    figures = json.loads(line)
                    by_step[figures["step"]] = figures
        return [by_step[step] for step in sorted(by_step)]


def check_disk(folder: Path, recipe: Recipe, characters: int) -> None:
    needed = recipe.disk_bytes + _BYTES_A_CHARACTER * characters
    there = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if (free := shutil.disk_usage(there).free) < needed:
        needed, free = ceil(needed / 1e6), free // 10**6
        raise TsunagiError(
            f"The run needs {needed:,} MB of disk, and {there} has {free:,} MB free.",
            f"{needed:,} MB の空きが必要ですが、{there} には {free:,} MB しかありません。",
        )


def stall(figures: Mapping[str, Any], recipe: Recipe) -> Message | None:
    """A warning if a masked loss still sits at the unigram loss when it should have left it."""
    if recipe.start:  # it uses context already
        return None
    due = max(_STALL_TOKENS / (recipe.batch * recipe.length), 0.05 * recipe.steps)
    # Corrections are asked only where the generator failed, so their loss is on another scale.
    names = ["generator"] if recipe.objective == "corrective" else ["generator", "mlm"]
    loss, floor = max(figures.get(name, 0) for name in names), figures["unigram"]
    if figures["step"] < min(due, recipe.steps) or loss < floor - _STALL_MARGIN:
        return None
    return Message(
        f"The masked loss is {loss:.2f}, hardly below the {floor:.2f} of word frequencies alone: "
        "the model isn't using context. Try the modernbert encoder, another rate or more steps.",
        f"マスクの損失が {loss:.2f} で、語の頻度だけで得られる {floor:.2f} とほぼ同じです。"
        "文脈を学習できていません。エンコーダ、学習率、ステップ数を見直してください。",
    )
