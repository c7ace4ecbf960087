"""Put the tabs together."""

import gradio as gr

from connective.live import LiveModel
from db.store import LabelStore
from ui.page.api import add_api
from ui.page.check_tab import CheckTab
from ui.page.data_tab import DataTab
from ui.page.evaluate_tab import EvaluateTab
from ui.page.language import Language
from ui.page.panel import Panel
from ui.page.predict_tab import PredictTab
from ui.page.train_tab import TrainTab

_DAY = 24 * 60 * 60


def build_page(model: LiveModel, store: LabelStore) -> gr.Blocks:
    parts = (
        PredictTab(model, store),
        CheckTab(model, store),
        DataTab(store),
        TrainTab(model, store),
        EvaluateTab(model, store),
    )
    with gr.Blocks(title="Tsunagi", analytics_enabled=False, delete_cache=(_DAY, _DAY)) as page:
        add_api(model, store)
        language = Language()
        with gr.Row(elem_id="masthead"):
            Panel("masthead", language)
            language.switch.render()
        with gr.Tabs():
            for part in parts:
                with language.make(gr.Tab, label=part.title) as tab:
                    part.lay_out(language, tab)
        language.connect(page)
    return page
