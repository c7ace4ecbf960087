"""HTML from the templates. Jinja escapes every value, so users' text stays text."""

from pathlib import Path
from typing import Any

import plotly
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from connective.errors import Message
from connective.evaluation import FIGURE_NAMES
from ui.page import phrases, reasons
from ui.page.charts import Charts
from ui.page.pretraining_charts import PretrainingCharts

STATIC = Path(__file__).parent / "static"
PLOTLY_JS = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"
# In the order they load: the buttons need typing.js, and mustn't wait for Plotly's megabytes.
SCRIPTS = {name: STATIC / name for name in ("presses.js", "typing.js", "charts.js")}
SCRIPTS["plotly.js"] = PLOTLY_JS


def _chart(figure: Any, still: bool = False, fills: bool = False) -> Markup:
    """One that `fills` takes its parent's height, in place of the figure's."""
    markup = Markup('<div class="chart" style="height:{}" data-still="{}" data-figure="{}"></div>')
    return markup.format("100%" if fills else f"{figure.layout.height}px", still, figure.to_json())


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {
    "chart": _chart,
    "phrases": phrases,
    "reasons": reasons,
    "figure_names": FIGURE_NAMES,
}
_templates.filters |= {
    "percent": "{:.0%}".format,
    "figure": "{:.3f}".format,
    "number": "{:,.0f}".format,
}


def render(template: str, language: str, **values: Any) -> str:
    """In a template, `t(en, ja)` is the text in `language`, and `t(*message)` a Message's."""

    def t(en: str, ja: str) -> str:
        return Message(en, ja).in_language(language)

    charts = {"charts": Charts(language), "pretraining_charts": PretrainingCharts(language)}
    return _templates.get_template(f"{template}.html").render(values, t=t, **charts)


def render_document(template: str, language: str = "en", **values: Any) -> str:
    """A report in one file, which needs no server and no network."""
    assets = {"plotly": PLOTLY_JS, "script": STATIC / "charts.js", "style": STATIC / "page.css"}
    inlined = {name: Markup(path.read_text(encoding="utf-8")) for name, path in assets.items()}
    return render("document", language, body=f"{template}.html", **inlined, **values)
