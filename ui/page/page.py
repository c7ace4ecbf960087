"""Put the tabs together."""

from typing import Any

import gradio as gr

from ui.page.client_routes import add_client_routes
from ui.page.frame import Frame
from ui.page.model_notice import lay_out_model_notice
from ui.page.panel import Panel, bench_of
from ui.page.tabs.annotate import AnnotateTab
from ui.page.tabs.check import CheckTab
from ui.page.tabs.data import DataTab
from ui.page.tabs.evaluate import EvaluateTab
from ui.page.tabs.predict import PredictTab
from ui.page.tabs.review import ReviewTab
from ui.page.tabs.settings import SettingsTab
from ui.page.tabs.train import TrainTab
from workbench.bench import Workbench
from workbench.service import Service

_DAY = 24 * 60 * 60
_TABS = PredictTab, CheckTab, DataTab, AnnotateTab, ReviewTab, TrainTab, EvaluateTab


def build_page(service: Service) -> gr.Blocks:
    with gr.Blocks(title="Tsunagi", analytics_enabled=False, delete_cache=(_DAY, _DAY)) as page:
        frame = Frame(service)
        add_client_routes(frame)
        with gr.Row(elem_id="masthead"):
            masthead = Panel("masthead", frame, lambda state: _masthead(frame, bench_of(state)))
            frame.language.switch.render()
        logged_in = gr.Button(elem_id="logged-in", visible="hidden")  # static/login.js presses it
        masthead.draw_on_load(page)
        masthead.redraw_on(logged_in.click)
        polling = lay_out_model_notice(frame, page)
        with gr.Tabs() as tabs:
            parts: list[Any] = [*(kind() for kind in _TABS), SettingsTab(masthead)]
            for part in parts:
                name = f"{part.title.en.lower()}-tab"
                with frame.language.make(gr.Tab, label=part.title, elem_id=name) as tab:
                    part.lay_out(frame, tab)
        tabs.select(
            lambda: gr.Timer(active=True),
            None,
            polling,
            api_visibility="private",
            show_progress="hidden",
        )
        frame.language.connect(page)
    return page


def _masthead(frame: Frame, bench: Workbench) -> dict[str, Any]:
    has_label_set = bool(bench.user.role and bench.inventory.own_labels)
    return {"projects": frame.projects_of(bench), "has_label_set": has_label_set}
