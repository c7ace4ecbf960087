"""`pretrain` and `study`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from connective.errors import TsunagiError
from ui.commands.common.bench import open_bench
from ui.commands.common.options import Device
from ui.commands.common.terminal import note, show, stages, table
from ui.page.phrases import duration
from workbench.models.recipes import (
    LOSSES,
    OBJECTIVES,
    PRESETS,
    Architecture,
    Averaging,
    Figures,
    PresetName,
    Recipe,
    TokenizerKind,
    stall,
)

commands = typer.Typer()

Text = Annotated[list[Path], Argument(help=".txt, .md, .jsonl (also .gz, .xz), or folders.")]
Preset = Annotated[PresetName, Option(help="The size. Each option below overrides it.")]
Encoder = Annotated[Architecture | None, Option()]
Size = Annotated[int | None, Option()]
Number = Annotated[float | None, Option()]

_REPORT_EVERY = 10  # points of the history


@commands.command()
def pretrain(
    text: Text,
    *,
    out: Annotated[Path, Option(help="The model's folder. The same command resumes.")] = Path(
        "pretrained"
    ),
    preset: Preset = "tiny",
    objective: Annotated[str, Option(metavar="|".join(OBJECTIVES))] = "hybrid",
    encoder: Encoder = None,
    tokenizer: Annotated[TokenizerKind | None, Option()] = None,
    vocabulary: Size = None,
    layers: Size = None,
    width: Size = None,
    length: Annotated[int | None, Option(help="Tokens in a sequence.")] = None,
    batch: Annotated[int | None, Option(help="Sequences in a step, in each process.")] = None,
    steps: Size = None,
    rate: Annotated[float | None, Option(help="The peak learning rate.")] = None,
    mask_rate: Number = None,
    remask_rate: Annotated[float | None, Option(help="Of the hybrid's second masking.")] = None,
    rtd_weight: Annotated[float | None, Option("--lambda", help="The weight of RTD.")] = None,
    mlm_weight: Annotated[float | None, Option("--mu", help="Of the discriminator's MLM.")] = None,
    mlm_average: Annotated[
        Averaging | None, Option(help="The positions that it is a mean over.")
    ] = None,
    seed: Size = None,
    checkpoint_seconds: Annotated[float, Option(min=0, help="Between checkpoints.")] = 60,
    device: Device = None,
) -> None:
    """Pretrain a model from scratch, from text to a Hugging Face folder."""
    recipe = PRESETS[preset].overridden(
        objective=objective,
        encoder=encoder,
        tokenizer=tokenizer,
        vocabulary=vocabulary,
        layers=layers,
        width=width,
        length=length,
        batch=batch,
        steps=steps,
        rate=rate,
        mask_rate=mask_rate,
        remask_rate=remask_rate,
        rtd_weight=rtd_weight,
        mlm_weight=mlm_weight,
        mlm_average=mlm_average,
        seed=seed,
    )
    from workbench.models.experiments import run_pretraining

    points, has_warned = 0, False

    def on_figures(figures: Figures) -> None:
        nonlocal points, has_warned
        points += 1
        if points % _REPORT_EVERY == 2 or figures["step"] == recipe.steps:
            note(_progress(figures, recipe))
        if not has_warned and (warning := stall(figures, recipe)):
            has_warned = True
            note(f"Warning: {warning.en}")

    with stages() as on_stage:
        is_first_process = run_pretraining(
            open_bench(device), text, recipe, out, on_stage, on_figures, checkpoint_seconds
        )
    if is_first_process:
        print(f"The model is in {out}.")
        note(f"To teach it connectives: tsunagi build PAIRS --whole --base {out} --out FOLDER")


@commands.command()
def study(
    text: Text,
    *,
    task: Annotated[
        list[str], Option(metavar="FILE[,TEST]", help="Labelled text. Repeat for more tasks.")
    ],
    out: Annotated[Path, Option(help="Runs and results. The same command resumes.")] = Path(
        "study"
    ),
    preset: Preset = "tiny",
    encoder: Encoder = None,
    vocabulary: Size = None,
    layers: Size = None,
    width: Size = None,
    length: Size = None,
    batch: Size = None,
    rate: Number = None,
    steps: Annotated[int | None, Option(help="The hybrid's. The others get equal compute.")] = None,
    grid_steps: Annotated[
        int | None,
        Option(
            min=0,
            help="Of each cell of the μ × re-mask grid; 0 leaves it out. [default: a quarter]",
        ),
    ] = None,
    grid_layers: Size = None,
    grid_width: Size = None,
    snapshots: Annotated[int, Option(min=1, help="Points on the curve against steps.")] = 4,
    seeds: Annotated[int, Option(min=1, help="Fine-tunings of each model.")] = 3,
    epochs: Annotated[int, Option(min=1, help="Of each fine-tuning.")] = 3,
    examples: Annotated[int, Option(min=2, help="The most that a task trains or tests on.")] = 4000,
    device: Device = None,
) -> None:
    """Compare the five objectives at equal compute, and write the paper's tables and figures."""
    recipe = PRESETS[preset].overridden(
        encoder=encoder,
        vocabulary=vocabulary,
        layers=layers,
        width=width,
        length=length,
        batch=batch,
        rate=rate,
        steps=steps,
    )
    bench, grid = open_bench(device), None
    if grid_steps != 0:
        grid = replace(
            recipe,
            steps=grid_steps or max(1, recipe.steps // 4),
            layers=grid_layers or recipe.layers,
            width=grid_width or recipe.width,
        )
    from ui.page.rendering import render_document
    from workbench.models.experiments import Design, load_task, study_objectives

    tasks = [load_task(bench, *_files_of(files), examples) for files in task]
    for each in tasks:
        labels = ", ".join(each.labels)
        note(f"{each.name}: {len(each.train):,} to train on, {len(each.test):,} to test; {labels}")
    with stages() as on_stage:
        design = Design(recipe, grid, seeds, epochs, snapshots)
        findings = study_objectives(bench, text, tasks, design, out, on_stage)
    (out / "report.html").write_text(render_document("study", study=findings), encoding="utf-8")
    rows = table("Objective", "Steps", *(each.name for each in tasks))
    for arm in findings["arms"]:
        rows.add_row(arm["name"], f"{arm['steps']:,}", *map(_interval, arm["accuracy"].values()))
    show(rows)
    note(f"The tables and figures are in {out / 'report.html'}, and on the Train tab.")


def _files_of(task: str) -> tuple[Path, Path | None]:
    if "," not in task or Path(task).exists():
        return Path(task), None
    train, *test = task.split(",")
    if len(test) > 1:
        raise TsunagiError(f"--task takes FILE or FILE,TEST, not {task}.")
    return Path(train), Path(test[0])


def _progress(figures: Figures, recipe: Recipe) -> str:
    shown = (name for name in (*LOSSES, "precision", "recall") if name in figures)
    left = duration((recipe.steps - figures["step"]) * figures["seconds_per_step"])
    return (
        f"step {figures['step']:,}  "
        + "".join(f"{name} {figures[name]:.3f}  " for name in shown)
        + f"{figures['tokens_per_second']:,.0f} tokens/s"
        + (f"  {left.en} left" if figures["step"] < recipe.steps else "")
    )


def _interval(accuracy: dict[str, float]) -> str:
    return "{mean:.3f} ({low:.3f} to {high:.3f})".format_map(accuracy)
