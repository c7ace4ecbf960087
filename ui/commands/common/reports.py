"""Predictions and evaluations, laid out for a terminal."""

from rich.text import Text

from connective.evaluation import FIGURE_NAMES, Evaluation, Tally
from connective.inference.result import Prediction
from connective.inventory import Prior
from ui.commands.common.terminal import show, table
from ui.page import phrases

_BAR_CELLS = 30


def show_prediction(prediction: Prediction, prior: Prior) -> None:
    show(prediction.joined)
    show(phrases.headline(prediction).en + "\n")
    bars = table("", "", "", "")
    for word, probability in prediction.shown_bars.items():
        group = prediction.inventory.group_of(word)
        bar = Text("█" * round(probability * _BAR_CELLS), style=phrases.colour_of(group))
        bars.add_row(word, group if group != word else "", f"{probability:6.1%}", bar)
    show(bars)
    show(
        "\n" + "  ".join(f"{group} {p:.0%}" for group, p in prediction.groups.items() if p >= 0.005)
    )
    show(phrases.what_a_bar_means(prediction, prior).en)
    if prediction.recalled:
        show(phrases.RECALLED.en)
    if prediction.unusual_no_connective is not None:
        show(phrases.no_connective(prediction.unusual_no_connective).en)
    if prediction.written:
        show(phrases.written_rank(prediction).en)
    if prediction.was_cut:
        show(phrases.CUT.en)


def show_evaluations(results: list[Evaluation]) -> None:
    first = results[0]
    show(f"{len(first.pairs):,} pairs, {first.inventory.name} inventory, {first.prior} prior")
    if first.trained_on:
        show(phrases.left_out(first.trained_on).en)
    if first.skipped:
        labels = ", ".join(f"{word} {count:,}" for word, count in first.skipped.items())
        show(f"Skipped, since their labels are not among the candidates: {labels}")
    summary = table("(95% interval)", *(result.model for result in results))
    for figure, name in FIGURE_NAMES.items():
        cells = ((result.figures()[figure], *result.intervals[figure]) for result in results)
        summary.add_row(name.en, *("{:.3f} ({:.3f}-{:.3f})".format(*cell) for cell in cells))
    summary.add_row(
        "Always the commonest group", *(f"{r.majority_group_accuracy:.3f}" for r in results)
    )
    show("", summary)
    for result in results:
        _show_tallies(f"{result.model}, by connective", result.by_connective())
        _show_tallies(f"{result.model}, by the top connective's group", result.by_group())
        _show_sources(result)
        show(f"\n{result.model}, worst mistakes")
        for row in result.worst_mistakes():
            show("{first}〔{connective} {probability:.1%}, not {answer}〕{second}".format_map(row))


def _show_tallies(title: str, tallies: list[Tally]) -> None:
    rows = table("", "Hits", "Pairs", "Taken for")
    for tally in tallies:
        confusions = ", ".join(f"{name} {count}" for name, count in tally.confusions)
        rows.add_row(tally.name, str(tally.hits), str(tally.pairs), confusions)
    show(f"\n{title}", rows)


def _show_sources(result: Evaluation) -> None:
    shown = "accuracy", "macro_accuracy", "top3", "group_accuracy"
    rows = table("", "Pairs", *(FIGURE_NAMES[figure].en for figure in shown))
    for source, figures in result.by_source().items():
        rows.add_row(source, str(figures["pairs"]), *(f"{figures[name]:.3f}" for name in shown))
    if rows.row_count:
        show(f"\n{result.model}, by source", rows)
