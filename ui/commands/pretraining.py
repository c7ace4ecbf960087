"""`pretrain` and `study`."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from connective.errors import TsunagiError
from connective.formats.outputs import REPORT, STUDY_RESULTS, check_output
from connective.runtime.extras import require_extra
from connective.runtime.settings import Settings
from pretrain.electra.recipe import (
    OBJECTIVES,
    PRESETS,
    Architecture,
    Averaging,
    Optimiser,
    PresetName,
    Recipe,
    TokenizerKind,
)
from pretrain.electra.record import LOSSES, Figures, Record, stall
from pretrain.experiments.findings import conclusion, write_findings
from ui.commands.common.bench import open_bench
from ui.commands.common.flags import gathered
from ui.commands.common.models import wait_for
from ui.commands.common.options import Device
from ui.commands.common.terminal import note, show, stages, table
from ui.page.phrases import duration
from workbench.bench import Workbench

if TYPE_CHECKING:
    from pretrain.experiments.arms import Design

commands = typer.Typer()

Text = Annotated[list[Path], Argument(help=".txt, .md, .jsonl (also .gz, .xz), or folders.")]
Preset = Annotated[PresetName, Option(help="The size. Each option below overrides it.")]
Encoder = Annotated[Architecture | None, Option()]
Size = Annotated[int | None, Option()]
Number = Annotated[float | None, Option()]

_REPORT_EVERY = 10  # points of the history
_SHAPE = ("encoder", "tokenizer", "vocabulary", "layers", "width", "preset")


@dataclass(frozen=True, kw_only=True)
class PretrainFlags:
    text: Text
    out: Annotated[
        Path | None,
        Option(help="The model's folder. The same command resumes. [default: pretrained]"),
    ] = None
    teach: Annotated[
        bool, Option("--teach", help="Go on to a version, as the page's button does.")
    ] = False
    start: Annotated[
        str | None,
        Option(
            "--from",
            metavar="MODEL",
            help="Go on from compact, a version, a finished run or any masked language model.",
        ),
    ] = None
    adapters: Annotated[
        bool | None, Option(help="With --from, train only adapters. [default: for a large model]")
    ] = None
    preset: Annotated[
        PresetName | None,
        Option(help="The size, from scratch. Each option below overrides it. [default: tiny]"),
    ] = None
    objective: Annotated[str, Option(metavar="|".join(OBJECTIVES))] = "hybrid"
    encoder: Encoder = None
    tokenizer: Annotated[TokenizerKind | None, Option()] = None
    vocabulary: Size = None
    layers: Size = None
    width: Size = None
    length: Annotated[int | None, Option(help="Tokens in a sequence.")] = None
    batch: Annotated[int | None, Option(help="Sequences in a step, in each process.")] = None
    steps: Size = None
    rate: Annotated[float | None, Option(help="The peak learning rate.")] = None
    optimiser: Annotated[Optimiser | None, Option()] = None
    mask_rate: Number = None
    mask_fall: Annotated[
        float | None, Option(help="Masking starts this many times as high, and falls to its rate.")
    ] = None
    remask_rate: Annotated[float | None, Option(help="Of the hybrid's second masking.")] = None
    rtd_weight: Annotated[float | None, Option("--lambda", help="The weight of RTD.")] = None
    mlm_weight: Annotated[float | None, Option("--mu", help="Of the discriminator's MLM.")] = None
    mlm_average: Annotated[
        Averaging | None, Option(help="The positions that it is a mean over.")
    ] = None
    seed: Size = None
    checkpoint_seconds: Annotated[float, Option(min=0, help="Between checkpoints.")] = 60
    device: Device = None

    def __post_init__(self) -> None:
        if self.start and (fixed := [name for name in _SHAPE if getattr(self, name) is not None]):
            raise TsunagiError(f"--{fixed[0]} can't go with --from: the model has its own.")
        if self.adapters and not self.start:
            raise TsunagiError("--adapters needs a model to go on --from.")
        if self.teach and self.out:
            raise TsunagiError("--teach keeps the run with the project's, so it takes no --out.")

    @property
    def folder(self) -> Path | None:
        return None if self.teach else self.out or Path("pretrained")

    def recipe(self, settings: Settings) -> Recipe:
        """A run that has begun keeps its recipe, which an upgrade may have changed since."""
        from pretrain.electra.own_text import count_characters
        from pretrain.electra.start import adaptation_of
        from pretrain.jobs.runs import locate_start

        changes, record = _changes_to_recipe(self), Record(self.folder) if self.folder else None
        if not self.start:
            preset = PRESETS[self.preset or "tiny"]
            return (record.as_begun(preset) if record else preset).overridden(**changes)
        start = locate_start(settings, self.start)
        if record and record.has_begun and record.recipe.start == start:
            return record.recipe.overridden(**changes)
        recipe = adaptation_of(start, self.length, self.adapters).overridden(**changes)
        return recipe if self.steps else recipe.sized_for(count_characters(self.text))


@commands.command()
@gathered
def pretrain(flags: PretrainFlags) -> None:
    """Pretrain a model on text: from scratch, or --from one that has read Japanese already."""
    from pretrain.electra.run import pretrain as run_pretraining

    bench, out = open_bench(flags.device), flags.folder
    settings = bench.project.settings
    recipe = flags.recipe(settings)
    if out is None:
        print(_adapt_and_fine_tune(bench, recipe, flags.text))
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
        run = run_pretraining(
            flags.text, recipe, out, on_stage, on_figures, flags.checkpoint_seconds, settings.device
        )
    is_first_process = run.processes.is_main_process  # only it has written the model
    run.processes.end_training()
    if is_first_process:
        print(f"The {'adapters are' if recipe.adapters else 'model is'} in {out}.")
        how = f"--base {out} {'--epochs 0' if recipe.adapters else '--whole'}"
        note(f"To teach it connectives: tsunagi build PAIRS {how} --out FOLDER")


@dataclass(frozen=True, kw_only=True)
class StudyFlags:
    text: Text
    task: Annotated[
        list[str], Option(metavar="FILE[,TEST]", help="Labelled text. Repeat for more tasks.")
    ]
    out: Annotated[Path, Option(help="Runs and results. The same command resumes.")] = Path("study")
    preset: Preset = "tiny"
    encoder: Encoder = None
    vocabulary: Size = None
    layers: Size = None
    width: Size = None
    length: Size = None
    batch: Size = None
    rate: Annotated[
        float | None, Option(help="For every objective. [default: each one's best of three]")
    ] = None
    optimiser: Annotated[Optimiser | None, Option()] = None
    steps: Annotated[int | None, Option(help="The hybrid's. The others get equal compute.")] = None
    grid_steps: Annotated[
        int | None,
        Option(
            min=0,
            help="Of each cell of the μ × re-mask grid; 0 leaves it out. [default: a quarter]",
        ),
    ] = None
    grid_layers: Size = None
    grid_width: Size = None
    snapshots: Annotated[int, Option(min=1, help="Points on the curve against steps.")] = 4
    objective: Annotated[
        list[str] | None, Option(help="Compare only this one with mlm. Repeat for more.")
    ] = None
    pretrainings: Annotated[int, Option(min=1, help="Of each objective, each with its seed.")] = 3
    seeds: Annotated[int, Option(min=1, help="Fine-tunings of each pretrained model.")] = 1
    size: Annotated[
        list[int] | None,
        Option(min=2, help="Training examples, beside all. Repeat for more. [default: 128, 512]"),
    ] = None
    longest_rtd: Annotated[
        int, Option(min=1, help="rtd may run this many times as long, to learn its task.")
    ] = 4
    epochs: Annotated[int, Option(min=1, help="Of each fine-tuning.")] = 3
    examples: Annotated[int, Option(min=2, help="The most that a task trains or tests on.")] = 4000
    device: Device = None

    def design(self) -> "Design":
        from pretrain.experiments.arms import Design

        # Here --objective chooses the arms, and each arm sets its own recipe's.
        recipe = PRESETS[self.preset].overridden(**_changes_to_recipe(self) | {"objective": None})
        grid = (
            replace(
                recipe,
                steps=self.grid_steps or max(1, recipe.steps // 4),
                layers=self.grid_layers or recipe.layers,
                width=self.grid_width or recipe.width,
            )
            if self.grid_steps != 0
            else None
        )
        return Design(
            recipe=recipe,
            grid=grid,
            seeds=self.seeds,
            epochs=self.epochs,
            snapshots=self.snapshots,
            pretrainings=self.pretrainings,
            sizes=self.size or Design.sizes,
            objectives=self.objective or Design.objectives,
            seeks_rates=self.rate is None,
            longest_rtd=self.longest_rtd,
        )


@commands.command()
@gathered
def study(flags: StudyFlags) -> None:
    """Compare the five objectives at equal compute, and write the paper's tables and figures."""
    out = flags.out
    check_output(out / "report.html", REPORT)
    check_output(out / "results.json", STUDY_RESULTS)
    require_extra("research", "study")
    design, settings = flags.design(), open_bench(flags.device).project.settings
    from pretrain.experiments.study import run_study
    from pretrain.experiments.tasks import read_task
    from ui.page.rendering import render_document

    tasks = [read_task(*_files_of(files), flags.examples) for files in flags.task]
    for task in tasks:
        labels = ", ".join(task.labels)
        note(f"{task.name}: {len(task.train):,} to train on, {len(task.test):,} to test; {labels}")
    with stages() as on_stage:
        findings = run_study(flags.text, tasks, design, out, on_stage, settings.device)
    write_findings(findings, out / "results.json")
    write_findings(findings, settings.studies / f"{out.resolve().name}.json")  # for the page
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


def _changes_to_recipe(flags: PretrainFlags | StudyFlags) -> dict[str, Any]:
    """A flag sets the recipe's field of the same name. --from has to be located first."""
    names = {field.name for field in fields(Recipe)} - {"start"}
    return {name: value for name, value in vars(flags).items() if name in names}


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
