"""The notice above the tabs while the model downloads or loads, or if it couldn't."""

from typing import Any

import gradio as gr

from connective.live import LiveModel
from connective.registry import Registry
from connective.settings import Settings
from ui.page.frame import Frame
from ui.page.panel import Panel, State


def lay_out_arrival(model: LiveModel, settings: Settings, frame: Frame, page: gr.Blocks) -> Panel:
    def view(_state: State) -> dict[str, Any]:
        arrival = model.arrival
        is_small = arrival and (model.stands_in or Registry(settings).awaited_by(model.name))
        return {"arrival": arrival, "is_small": is_small}

    def is_settled() -> bool:
        arrival = model.arrival
        return arrival is None or bool(arrival.failure)

    panel, timer = Panel("arrival", frame, view, starts_blank=True), gr.Timer(1)
    # Whether it has settled is read before the drawing, so the last drawing is never out of date.
    drawn = panel.on(
        [page.load, timer.tick], lambda _: {"is_settled": is_settled(), "model": model.name}
    )
    panel.after(drawn, "tsunagiTyping.modelIs")
    drawn.then(
        lambda value: gr.Timer(active=not value["state"].get("is_settled", True)),
        panel.html,
        timer,
        api_visibility="private",
        show_progress="hidden",
    )
    return panel
