"""Predictions and evaluations, laid out for a terminal."""

from rich.text import Text

from connective.evaluation import FIGURE_NAMES
from connective.formats.tables.rows import Row
from connective.inference.result import Prediction
from connective.inventories.asking import Prior
from ui.commands.common.terminal import show, table
from ui.page import phrases

_BAR_CELLS = 30
_LABEL_NOUNS = {"labels": "label", "links": "link"}


def show_prediction(prediction: Prediction, prior: Prior) -> None:
    for number, answer in enumerate(prediction.blanks or [prediction]):
        if answer.blank is not None:
            _show_what_was_read(answer, is_first=not number)
        _show_bars(answer, prior)


def _show_what_was_read(answer: Prediction, is_first: bool) -> None:
    pair, gap = answer.pair, "" if is_first else "\n"
    show(f"{gap}Read as: {answer.earlier}{pair.first}（{answer.blank or '　'}）{pair.second}")
    show(f"Options: {'・'.join(pair.candidates)}" if pair.candidates else phrases.NO_OPTIONS.en)
    if caveat := phrases.unfamiliar_options(answer):
        show(caveat.en)
    show("")


def _show_bars(prediction: Prediction, prior: Prior) -> None:
    show(prediction.joined)
    show(phrases.headline(prediction).en + "\n")
    forms = {word: [form] for word, form in phrases.forms_of(prediction).items()}
    bars = table(*[""] * (5 if forms else 4))
    for word, probability in prediction.shown_bars.items():
        group = prediction.inventory.group_of(word)
        bar = Text("█" * round(probability * _BAR_CELLS), style=phrases.colour_of(group))
        named = "" if group == word or prediction.is_inside else group
        bars.add_row(word, *forms.get(word, ()), named, f"{probability:6.1%}", bar)
    show(bars)
    groups = (f"{group} {p:.0%}" for group, p in prediction.groups.items() if p >= 0.005)
    show("" if prediction.is_inside else "\n" + "  ".join(groups))
    show(phrases.what_a_bar_means(prediction, prior).en)
    if prediction.recalled:
        show(phrases.RECALLED.en)
    if prediction.unusual_no_connective is not None:
        show(phrases.no_connective(prediction.unusual_no_connective).en)
    if prediction.written:
        show(phrases.written_rank(prediction).en)
    if prediction.was_cut:
        show(phrases.CUT.en)


def show_report(report: Row) -> None:
    comparison = report.get("comparison")
    results = [report, report["against"]] if comparison else [report]
    choices = f", {report['inventory']} inventory, {report['prior']} prior"
    show(f"{report['pairs']:,} pairs" + choices * (report["inventory"] != "labels"))
    if report["trained_on"]:
        show(phrases.left_out(report["trained_on"]).en)
    for caveat in filter(None, (result["unrecorded_training"] for result in results)):
        show(caveat["en"])
    if report["skipped"]:
        labels = ", ".join(f"{word} {count:,}" for word, count in report["skipped"].items())
        show(f"Skipped, since their labels are not among the candidates: {labels}")
    if report["unlabelled"]:
        show(f"Skipped, since their label is blank: {report['unlabelled']:,}")
    if report["null_label"]:
        show(f"The micro and macro averages of F1 leave out {report['null_label']}.")
    if comparison:
        show("", comparison["verdict"]["en"])
    headers = [result["model"] for result in results] + ["Difference"] * bool(comparison)
    summary = table("(95% interval)", *headers)
    for figure, name in FIGURE_NAMES.items():
        if (
            figure not in report
            or figure in report["trivial"]
            or (figure == "lenient_accuracy" and not report["with_also_fits"])
        ):
            continue
        cells = [
            "{:.3f} ({:.3f}-{:.3f})".format(r[figure], *r["intervals"][figure]) for r in results
        ]
        if comparison:
            difference = comparison["differences"][figure], *comparison["intervals"][figure]
            cells.append("{:+.3f} ({:+.3f} to {:+.3f})".format(*difference))
        summary.add_row(name.en, *cells)
    for figure in ["micro_f1", "accuracy"] if report["null_label"] else ["accuracy"]:
        always = f"Always the commonest label, {report['commonest']['label']}"
        cells = [f"{result['commonest'][figure]:.3f}" for result in results]
        summary.add_row(f"{always}: {FIGURE_NAMES[figure].en}", *cells)
    summary.add_row(
        "Always the commonest group", *(f"{r['majority_group_accuracy']:.3f}" for r in results)
    )
    show("", summary)
    for result in results:
        _show_details(result)


def _show_details(result: Row) -> None:
    model, key = result["model"], _LABEL_NOUNS.get(result["inventory"], "connective")
    if result["labels"]:
        _show_f1(f"{model}, F1 by label", result["labels"])
    _show_tallies(f"{model}, by {key}", result["connectives"])
    _show_tallies(f"{model}, by the top {key}'s group", result["groups"])
    shown = "accuracy", "macro_accuracy", "top3", "group_accuracy"
    rows = table("", "Pairs", *(FIGURE_NAMES[figure].en for figure in shown))
    for source, figures in result["sources"].items():
        rows.add_row(source, str(figures["pairs"]), *(f"{figures[name]:.3f}" for name in shown))
    if rows.row_count:
        show(f"\n{model}, by source", rows)
    if result["worst_mistakes"]:
        show(f"\n{model}, worst mistakes")
    for row in result["worst_mistakes"]:
        joint = f"〔{row[key]} {row['probability']:.1%}, not {row['answer']}〕"
        show(row["first"] + joint + row["second"])


def _show_f1(title: str, labels: list[Row]) -> None:
    rows = table("", "Pairs", "Precision", "Recall", "F1")
    for label in labels:
        cells = (
            "{:.2f} ({:.2f}-{:.2f})".format(label[name], *interval)
            for name, interval in label["intervals"].items()
        )
        rows.add_row(label["name"], str(label["pairs"]), *cells)
    show(f"\n{title}", rows)


def _show_tallies(title: str, tallies: list[Row]) -> None:
    rows = table("", "Hits", "Pairs", "Taken for")
    for tally in tallies:
        confusions = ", ".join(f"{name} {count}" for name, count in tally["confusions"])
        rows.add_row(tally["name"], str(tally["hits"]), str(tally["pairs"]), confusions)
    show(f"\n{title}", rows)
