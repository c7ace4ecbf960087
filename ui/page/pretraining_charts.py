"""The charts of a pretraining run and of a study."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import plotly.graph_objects as go

from connective.errors import Message
from connective.formats.tables.rows import Row
from ui.page.charts import GREY, SERIES, figure_of, line_of

_ARMS = (*SERIES, "#d9534f", "#2e9e6b", "#9467bd", "#d668a8")
_STEP = Message("Step", "ステップ")
# A chart for each scale: its title, what it shows, and its lines by their keys in the history.
_CURVES = [
    (
        Message("Masked-token loss", "マスクの損失"),
        Message(
            "How badly hidden words are guessed. Below the grey line, the context is being used.",
            "隠した語を当てる難しさです。灰色の線より下なら、文脈を使えています。",
        ),
        {
            "generator": Message("generator", "generator"),
            "mlm": Message("discriminator", "discriminator"),
            "unigram": Message("frequencies alone", "頻度のみ"),
        },
    ),
    (
        Message("RTD loss", "RTD の損失"),
        Message(
            "How badly replaced words are told from real ones. It falls slowly, because the "
            "replacements get better too.",
            "置き換えた語を見分ける難しさです。置き換えも上手になるため、ゆっくり下がります。",
        ),
        {"rtd": Message("RTD", "RTD")},
    ),
    (
        Message("Replacements found", "置き換えの検出"),
        Message(
            "Precision is how many flagged words were replaced, and recall how many replacements "
            "were flagged. Most words are real, so it first learns to flag almost none. Recall "
            "then stays near zero until late in a long run, and precision rests on a few words.",
            "適合率は指摘が当たった割合、再現率は置き換えを見つけた割合です。"
            "大半の語は元のままなので、まず、ほとんど指摘しないことを覚えます。"
            "そのため再現率はしばらく0に近く、適合率は少数の語で上下します。",
        ),
        {"precision": Message("precision", "適合率"), "recall": Message("recall", "再現率")},
    ),
]


class PretrainingCharts:
    def __init__(self, language: str) -> None:
        self._language = language

    def curves(self, history: Sequence[Mapping[str, float]]) -> list[tuple[str, str, go.Figure]]:
        """Each with its title and its caption."""
        steps, charts = [point["step"] for point in history], []
        for title, caption, names in _CURVES:
            traces = [
                line_of(steps, [point[key] for point in history], self._t(name), colour)
                for (key, name), colour in zip(names.items(), (*SERIES, GREY), strict=False)
                if key in history[0]
            ]
            if traces:
                axes = {"xaxis": self._axis(_STEP), "yaxis": {"showgrid": True}}
                figure = figure_of(traces, 240, showlegend=True, **axes)
                charts.append((self._t(title), self._t(caption), figure))
        return charts

    def study_curves(self, study: Row) -> go.Figure:
        traces = []
        for arm, colour in zip((arm for arm in study["arms"] if arm["curve"]), cycle(_ARMS)):
            points = [study["curves_start"], *(point["accuracy"] for point in arm["curve"])]
            steps = [0, *(point["step"] for point in arm["curve"])]
            error = {
                "array": [point["high"] - point["mean"] for point in points],
                "arrayminus": [point["mean"] - point["low"] for point in points],
                "thickness": 0.6,
                "width": 0,
            }
            line = line_of(steps, [point["mean"] for point in points], arm["name"], colour)
            traces.append(line.update(mode="lines+markers", error_y=error))
        x, y = self._axis(_STEP), self._axis(Message("Accuracy", "正解率"))
        return figure_of(traces, 360, xaxis=x, yaxis=y)

    def _axis(self, title: Message) -> Row:
        return {"title": {"text": self._t(title), "standoff": 10}, "showgrid": True}

    def _t(self, text: Message) -> str:
        return text.in_language(self._language)
