"""Charts of predictions and labels, as Plotly figures. static/charts.js draws them."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import plotly.graph_objects as go

from connective.errors import Message
from connective.formats.tables.rows import Row
from connective.inventories.inventory import Inventory
from connective.inventories.links import LINK_MARK, link_inventory
from ui.page.phrases import colour_of

if TYPE_CHECKING:
    from pretrain.experiments.supervised import Results

GREY = "#8b939e"
_GRID = "rgba(139, 147, 158, 0.25)"
SERIES = ("#3b7dd8", "#e39a1f")


class Charts:
    def __init__(self, language: str) -> None:
        self._language = language

    def bars(self, bars: Mapping[str, float], inventory: Inventory) -> go.Figure:
        """One row a word, with no axes: the page lays its buttons over the rows."""
        trace = go.Bar(
            x=list(bars.values()),
            y=list(map(_as_text, bars)),
            orientation="h",
            width=0.5,
            marker={"color": [_colour(word, inventory) for word in bars], "cornerradius": 3},
            text=[f"{p:.0%}" if p >= 0.01 else "<1%" for p in bars.values()],
            textposition="outside",
            cliponaxis=False,
        )
        return figure_of(
            [trace],
            None,
            margin={"l": 0, "r": 44, "t": 0, "b": 0},
            xaxis={"visible": False, "range": [0, max(0.5, *bars.values())]},
            yaxis={"visible": False, "type": "category", "range": [len(bars) - 0.5, -0.5]},
        )

    def counts(self, counts: Mapping[str, float], inventory: Inventory) -> go.Figure:
        trace = go.Bar(
            x=list(counts.values()),
            y=list(map(_as_text, counts)),
            orientation="h",
            marker_color=[_colour(word, inventory) for word in counts],
            texttemplate="%{x:,}",
            textposition="outside",
            cliponaxis=False,
        )
        return figure_of(
            [trace],
            24 * len(counts) + 8,
            margin={"l": 8, "r": 48, "t": 4, "b": 4},
            xaxis={"visible": False},
            yaxis={"type": "category", "autorange": "reversed", "ticklabelstandoff": 6},
        )

    def losses(self, losses: Sequence[float]) -> go.Figure:
        return figure_of(
            [line_of(range(1, len(losses) + 1), losses, "", SERIES[0])],
            220,
            xaxis=self._axis("Step", "ステップ"),
            yaxis=self._axis("Loss", "損失"),
        )

    def confusion(self, result: Row, axis: Sequence[str], has_rest: bool) -> go.Figure:
        """Words that aren't on the `axis` share a last row and column, if it `has_rest`."""
        names = [*map(_as_text, axis), *[self._t("(the rest)", "（残り）")] * has_rest]
        place = {word: index for index, word in enumerate(axis)}
        places = [place.get(word, len(axis)) for word in result["confusion"]["words"]]
        counts = [[0] * len(names) for _ in names]
        for label, row in zip(places, result["confusion"]["counts"], strict=True):
            for answer, count in zip(places, row, strict=True):
                counts[label][answer] += count
        trace = go.Heatmap(
            x=names,
            y=names,
            z=[[count / max(1, sum(row)) for count in row] for row in counts],
            zmin=0,
            zmax=1,
            text=[[str(count or "") for count in row] for row in counts],
            texttemplate="%{text}",
            textfont={"size": 10},
            customdata=counts,
            hovertemplate="%{y} → %{x}: %{customdata}<extra></extra>",
            colorscale=[[0, "rgba(59, 125, 216, 0.05)"], [1, "rgba(59, 125, 216, 0.75)"]],
            showscale=False,
            xgap=1,
            ygap=1,
        )
        ticks = {"type": "category", "dtick": 1, "showgrid": False, "tickfont": {"size": 11}}
        longest = max(sum(6 if c.isascii() else 11 for c in name) for name in names)  # pixels
        return figure_of(
            [trace],
            60 + min(longest, 240) + max(20 * len(names), 160),
            xaxis=self._axis("Answer", "モデルの答え") | ticks | {"tickangle": -90},
            yaxis=self._axis("Label", "ラベル") | ticks | {"autorange": "reversed"},
        )

    def reliability(self, results: Sequence[Row]) -> go.Figure:
        traces = [line_of([0, 1], [0, 1], self._t("Ideal", "理想"), GREY, dash="dot")]
        for result, colour in zip(results, SERIES, strict=False):
            bins = result["reliability"]
            points = [b["confidence"] for b in bins], [b["accuracy"] for b in bins]
            sizes = [5 + 20 * (b["pairs"] / result["pairs"]) ** 0.5 for b in bins]
            line = line_of(*points, result["model"], colour)
            traces.append(line.update(mode="lines+markers", marker_size=sizes, cliponaxis=False))
        share = {"range": [0, 1.04], "tickformat": ".0%"}
        return figure_of(
            traces,
            360,
            xaxis=self._axis("The top bar", "最上位の確率") | share,
            yaxis=self._axis("How often it is right", "実際の正解率") | share,
        )

    def epochs(self, results: "Results") -> go.Figure:
        arms = {"frozen": results.frozen, "fine-tuned": results.fine_tuned}
        traces = [
            line_of(range(1, len(curve) + 1), curve, name, colour)
            for (name, curve), colour in zip(arms.items(), SERIES, strict=True)
        ]
        return self._beside_no_labels(traces, results, self._axis("Epoch", "エポック"))

    def training_pairs(self, results: "Results") -> go.Figure:
        curves = {"[CLS]": results.curve_cls, "the mask": results.curve_mask}
        traces = [
            line_of(results.sizes, curve, f"linear layer on {name}", colour).update(
                mode="lines+markers"
            )
            for (name, curve), colour in zip(curves.items(), SERIES, strict=True)
        ]
        ticks = {"type": "log", "tickvals": results.sizes}
        return self._beside_no_labels(
            traces, results, self._axis("Training pairs", "学習データ") | ticks
        )

    def _beside_no_labels(self, traces: list[go.Scatter], results: "Results", x: Row) -> go.Figure:
        span = traces[0].x
        level = line_of(span, [results.unsupervised] * len(span), "no labels", GREY, dash="dash")
        y = self._axis("Group accuracy", "グループの正解率")
        return figure_of([*traces, level], 360, xaxis=x, yaxis=y)

    def _axis(self, en: str, ja: str) -> Row:
        return {"title": {"text": self._t(en, ja), "standoff": 10}, "showgrid": True}

    def _t(self, en: str, ja: str) -> str:
        return Message(en, ja).in_language(self._language)


def _as_text(text: str) -> str:
    """Plotly reads tags in its labels."""
    return escape(text, quote=False)


def _colour(word: str, inventory: Inventory) -> str:
    if inventory.has_links and word.startswith(LINK_MARK):
        word, inventory = word.removeprefix(LINK_MARK), link_inventory()
    return colour_of(inventory.group_of(word), inventory) if word in inventory else GREY


def line_of(
    x: Sequence[float], y: Sequence[float], name: str, colour: str, dash: str = "solid"
) -> go.Scatter:
    line = {"color": colour, "dash": dash}
    return go.Scatter(x=list(x), y=list(y), name=_as_text(name), mode="lines", line=line)


def figure_of(traces: Sequence[Any], height: int | None, **layout: Any) -> go.Figure:
    axis = {"automargin": True, "fixedrange": True, "zeroline": False, "showgrid": False}
    axis_style = axis | {"gridcolor": _GRID}
    plain = {
        "template": {},
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "inherit", "size": 13},
        "legend": {"orientation": "h", "y": 1.0, "yanchor": "bottom"},
        "xaxis": axis_style,
        "yaxis": axis_style,
    }
    return go.Figure(list(traces), plain).update_layout(layout)
