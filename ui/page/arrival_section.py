"""The notice above the tabs while the model downloads or loads, or if it couldn't."""

import gradio as gr

from connective.inference.live import LiveModel
from connective.inference.versions.registry import COMPACT, Registry
from connective.settings import Settings
from ui.page.frame import Frame
from ui.page.panel import Panel, State


def lay_out_arrival(
    model: LiveModel, settings: Settings, frame: Frame, page: gr.Blocks
) -> gr.Timer:
    """The timer stops once the model is there, and is to be started wherever one may change."""
    registry = Registry(settings)

    def look(_state: State) -> State:
        arrival = model.arrival
        is_small = model.stands_in or bool(registry.awaited_by(model.answering or COMPACT))
        is_settled = bool(arrival.failure) if arrival else not is_small
        seen = {"arrival": arrival and arrival._asdict(), "is_small": is_small}
        return seen | {"is_settled": is_settled, "model": model.answering}

    panel, timer = Panel("arrival", frame, starts_blank=True), gr.Timer(1)
    drawn = panel.on([page.load, timer.tick], look)
    panel.after(drawn, "tsunagiTyping.modelIs")
    drawn.then(
        lambda value: gr.Timer(active=not value["state"].get("is_settled", True)),
        panel.html,
        timer,
        api_visibility="private",
        show_progress="hidden",
    )
    return timer
