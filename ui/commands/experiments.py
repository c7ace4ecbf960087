"""`build` and `supervised`: the long runs behind the shipped models and the paper's section 5.3."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from connective.errors import TsunagiError
from connective.formats.outputs import REPORT, SUPERVISED_RESULTS, check_output
from connective.inference.versions.registry import UNTUNED, UNTUNED_BASE
from connective.pairs.pair import read_pairs
from connective.runtime.extras import require_extra
from ui.commands.common import options
from ui.commands.common.bench import open_bench
from ui.commands.common.terminal import note, show, stages, table
from workbench.models.predicting import load_predictor

commands = typer.Typer()

Pairs = Annotated[Path, Argument(help="Labelled pairs, as `tsunagi mine` writes them.")]


@commands.command()
def build(
    pairs: Annotated[list[Path], Argument(help="Labelled pairs, as `tsunagi mine` writes them.")],
    *,
    out: Annotated[Path, Option(help="The folder to write. Use it as --model.")],
    base: Annotated[
        str, Option(help="Any masked language model, or a finished run.")
    ] = UNTUNED_BASE.name,
    epochs: Annotated[int, Option(min=0, help="Over the labels; 0 fits a head alone.")] = 2,
    whole: Annotated[
        bool, Option("--whole", help="Tune every layer of a small base, and keep it in the model.")
    ] = False,
    teacher: Annotated[str | None, Option(help="A tuned model to learn from.")] = None,
    teacher_pairs: Annotated[
        int,
        Option(
            "--taught", min=0, help="Further pairs for the teacher; with 0, the training pairs."
        ),
    ] = 7000,
    corpus: Annotated[
        list[Path] | None, Option(help="Text to mine for rare words and なし.")
    ] = None,
    dated: Annotated[list[str] | None, Option(help="A source that isn't today's Japanese.")] = None,
    scale: Annotated[
        float, Option(min=0.001, help="Multiplies the pairs for each connective.")
    ] = 1.0,
    start: Annotated[
        str | None, Option(help="A built model to go on from, with its encoder and its head.")
    ] = None,
    everyday: Annotated[
        list[Path] | None,
        Option(help="Short pairs with also_fits, that say what should be on top."),
    ] = None,
    rate: Annotated[
        float | None, Option(min=1e-9, max=1, help="The encoder's peak learning rate.")
    ] = None,
    mask_rate: Annotated[
        float,
        Option(min=0, max=0.5, help="With --whole, also learn to restore this share of tokens."),
    ] = 0.0,
    device: options.Device = None,
    work: Annotated[Path, Option(help="Checkpoints. The same command resumes.")] = Path("work"),
) -> None:
    """Build a tuned model, as the shipped ones are built."""
    require_extra("research", "build")
    from pretrain.building import plan as building
    from pretrain.electra.start import load_start
    from pretrain.jobs.runs import locate_start

    plan = building.BuildPlan(
        pairs=pairs,
        corpus=corpus or (),
        dated=dated or (),
        everyday=everyday or (),
        scale=scale,
        epochs=epochs,
        whole=whole,
        rate=rate,
        mask_rate=mask_rate,
        teacher=teacher,
        teacher_pairs=teacher_pairs,
        work=work,
        out=out,
    )
    settings = open_bench(device).project.settings
    origin = load_start(locate_start(settings, start or base))
    if start and origin.head is None:
        raise TsunagiError(f"{start} isn't a built model. Give a plain one as --base.")
    with stages() as on_stage:
        count, for_check = building.build(plan, origin, settings, on_stage)
    note(for_check)
    print(f"Built from {count:,} pairs. Use it with --model {out}")


@commands.command()
def supervised(
    pairs: Pairs,
    *,
    out: Annotated[Path, Option(help="For results.json and curves.html.")] = Path("supervised"),
    model: Annotated[str, Option(help="A plain masked language model.")] = UNTUNED,
    size: Annotated[int, Option(min=42, help="Balanced pairs: half train and half test.")] = 2100,
    epochs: Annotated[int, Option(min=1)] = 100,
    minutes: Annotated[float | None, Option(min=0, help="A limit on the fine-tuned arm.")] = None,
    device: options.Device = None,
    curve_to: Annotated[int, Option(min=0, help="Training pairs at the curve's end.")] = 4200,
) -> None:
    """Reproduce the paper's section 5.3, and plot accuracy against training pairs."""
    require_extra("research", "supervised")
    check_output(out / "results.json", SUPERVISED_RESULTS)
    check_output(out / "curves.html", REPORT)
    labelled = list(read_pairs(pairs, labelled=True))
    out.mkdir(parents=True, exist_ok=True)
    from pretrain.experiments.supervised import reproduce
    from ui.page.rendering import render_document

    untuned = load_predictor(open_bench(device), model)
    if untuned.version.head is not None:
        raise TsunagiError(f"{model} is tuned already. Give a plain masked language model.")
    with stages() as on_stage:
        results = reproduce(
            untuned,
            labelled,
            size=size,
            curve_to=curve_to,
            epochs=epochs,
            minutes=float("inf") if minutes is None else minutes,
            on_stage=on_stage,
        )
    (out / "results.json").write_text(json.dumps(asdict(results)), encoding="utf-8")
    (out / "curves.html").write_text(
        render_document("supervised", results=results), encoding="utf-8"
    )
    rows = table("Group accuracy", "Epochs", "Last", "Best")
    rows.add_row("No labels", "", f"{results.unsupervised:.3f}")
    for name, curve in ("Frozen", results.frozen), ("Fine-tuned", results.fine_tuned):
        rows.add_row(name, str(len(curve)), f"{curve[-1]:.3f}", f"{max(curve):.3f}")
    show(rows)
    note(f"The plots are in {out / 'curves.html'}")
