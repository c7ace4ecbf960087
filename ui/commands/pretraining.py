"""`pretrain` and `study`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from connective.errors import TsunagiError
from connective.formats.outputs import REPORT, check_output
from ui.commands.common.bench import open_bench
from ui.commands.common.models import wait_for
from ui.commands.common.options import Device
from ui.commands.common.terminal import note, show, stages, table
from ui.page.phrases import duration
from workbench.bench import Workbench
from workbench.models.recipes import (
    LOSSES,
    OBJECTIVES,
    PRESETS,
    Architecture,
    Averaging,
    Figures,
    Optimiser,
    PresetName,
    Recipe,
    TokenizerKind,
    conclusion,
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
    out: Annotated[
        Path | None,
        Option(help="The model's folder. The same command resumes. [default: pretrained]"),
    ] = None,
    teach: Annotated[
        bool, Option("--teach", help="Go on to a version, as the page's button does.")
    ] = False,
    start: Annotated[
        str | None,
        Option(
            "--from",
            metavar="MODEL",
            help="Go on from compact, a version, a finished run or any masked language model.",
        ),
    ] = None,
    adapters: Annotated[
        bool | None, Option(help="With --from, train only adapters. [default: for a large model]")
    ] = None,
    preset: Annotated[
        PresetName | None,
        Option(help="The size, from scratch. Each option below overrides it. [default: tiny]"),
    ] = None,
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
    optimiser: Annotated[Optimiser | None, Option()] = None,
    mask_rate: Number = None,
    mask_fall: Annotated[
        float | None, Option(help="Masking starts this many times as high, and falls to its rate.")
    ] = None,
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
    """Pretrain a model on text: from scratch, or --from one that has read Japanese already."""
    shape = {
        "encoder": encoder,
        "tokenizer": tokenizer,
        "vocabulary": vocabulary,
        "layers": layers,
        "width": width,
    }
    changes: dict[str, Any] = {
        "objective": objective,
        "length": length,
        "batch": batch,
        "steps": steps,
        "rate": rate,
        "optimiser": optimiser,
        "mask_rate": mask_rate,
        "remask_rate": remask_rate,
        "mask_fall": mask_fall,
        "rtd_weight": rtd_weight,
        "mlm_weight": mlm_weight,
        "mlm_average": mlm_average,
        "seed": seed,
    }
    if start and (fixed := [name for name, value in (shape | {"preset": preset}).items() if value]):
        raise TsunagiError(f"--{fixed[0]} can't go with --from: the model has its own.")
    if adapters and not start:
        raise TsunagiError("--adapters needs a model to go on --from.")
    if teach and out:
        raise TsunagiError("--teach keeps the run with the project's, so it takes no --out.")
    from workbench.models.experiments import recipe_from, recipe_from_scratch, run_pretraining

    bench, out = open_bench(device), None if teach else out or Path("pretrained")
    if start:
        recipe = recipe_from(bench, start, text, out, adapters=adapters, **changes)
    else:
        recipe = recipe_from_scratch(bench, preset or "tiny", out, **shape, **changes)
    if out is None:
        print(_adapt_and_fine_tune(bench, recipe, text))
        return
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
            bench, text, recipe, out, on_stage, on_figures, checkpoint_seconds
        )
    if is_first_process:
        print(f"The {'adapters are' if recipe.adapters else 'model is'} in {out}.")
        how = f"--base {out} {'--epochs 0' if recipe.adapters else '--whole'}"
        note(f"To teach it connectives: tsunagi build PAIRS {how} --out FOLDER")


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
    rate: Annotated[
        float | None, Option(help="For every objective. [default: each one's best of three]")
    ] = None,
    optimiser: Annotated[Optimiser | None, Option()] = None,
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
    objective: Annotated[
        list[str] | None, Option(help="Compare only this one with mlm. Repeat for more.")
    ] = None,
    pretrainings: Annotated[int, Option(min=1, help="Of each objective, each with its seed.")] = 3,
    seeds: Annotated[int, Option(min=1, help="Fine-tunings of each pretrained model.")] = 1,
    size: Annotated[
        list[int] | None,
        Option(min=2, help="Training examples, beside all. Repeat for more. [default: 128, 512]"),
    ] = None,
    longest_rtd: Annotated[
        int, Option(min=1, help="rtd may run this many times as long, to learn its task.")
    ] = 4,
    epochs: Annotated[int, Option(min=1, help="Of each fine-tuning.")] = 3,
    examples: Annotated[int, Option(min=2, help="The most that a task trains or tests on.")] = 4000,
    device: Device = None,
) -> None:
    """Compare the five objectives at equal compute, and write the paper's tables and figures."""
    check_output(out / "report.html", REPORT)
    recipe = PRESETS[preset].overridden(
        encoder=encoder,
        vocabulary=vocabulary,
        layers=layers,
        width=width,
        length=length,
        batch=batch,
        rate=rate,
        optimiser=optimiser,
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

    design = Design(
        recipe,
        grid,
        seeds,
        epochs,
        snapshots,
        pretrainings,
        size or Design.sizes,
        objective or Design.objectives,
        seeks_rates=rate is None,
        longest_rtd=longest_rtd,
    )
    tasks = [load_task(bench, *_files_of(files), examples) for files in task]
    for each in tasks:
        labels = ", ".join(each.labels)
        note(f"{each.name}: {len(each.train):,} to train on, {len(each.test):,} to test; {labels}")
    with stages() as on_stage:
        findings = study_objectives(bench, text, tasks, design, out, on_stage)
    concluded = conclusion(findings)
    report = render_document("study", study=findings, conclusion=concluded)
    (out / "report.html").write_text(report, encoding="utf-8")
    print(concluded.said.en)
    rows = table("Objective", "Steps", "Over all measures", "Against none", "Against mlm")
    for arm in concluded.ranked or findings["arms"]:
        gaps = (
            "" if arm["name"] == other else _interval(arm[f"against_{other}"], "+")
            for other in ("none", "mlm")
        )
        rows.add_row(arm["name"], f"{arm['steps']:,}", _interval(arm["overall"]), *gaps)
    show(rows)
    note(f"The tables and figures are in {out / 'report.html'}, and on the Train tab.")


def _adapt_and_fine_tune(bench: Workbench, recipe: Recipe, text: list[Path]) -> str:
    """Start a run as the page does, and wait for the verdict on its version."""
    from workbench.models import pretraining

    name = pretraining.start_run(bench, recipe, text)
    note(f"This is run {name}. The Train tab shows it too.")
    try:
        job = wait_for(bench, pretraining.next_job(bench, name).id)
        if job.state == "finished":
            job = wait_for(bench, pretraining.next_job(bench, name, job.id).id)
    except TsunagiError as error:
        raise TsunagiError(f"{name} has stopped. The Train tab can go on with it.") from error
    if job.state not in ("passed", "rejected"):
        raise TsunagiError(job.outcome.en)
    offer = f" To do so: tsunagi activate {job.version}" if job.state == "rejected" else ""
    return job.outcome.en + offer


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


def _interval(accuracy: dict[str, float], sign: str = "") -> str:
    mean, low, high = (f"{accuracy[key]:{sign}.3f}" for key in ("mean", "low", "high"))
    return f"{mean} ({low} to {high})"
