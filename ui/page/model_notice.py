"""The notice above the tabs while the model downloads or loads, or if it couldn't."""

import gradio as gr

from ui.page.frame import Frame
from ui.page.panel import Panel, State, bench_of
from workbench.models.predicting import model_status


def lay_out_model_notice(frame: Frame, page: gr.Blocks) -> gr.Timer:
    """The timer stops once the model is there, and is to be started wherever one may change."""

    def look(state: State) -> State:
        answering, pending, _, is_small = model_status(bench_of(state))
        is_settled = bool(pending.failure) if pending else not is_small
        seen = {"pending": pending and pending._asdict(), "is_small": is_small}
        return seen | {"is_settled": is_settled, "model": answering}

    panel, timer = Panel("model_notice", frame, starts_blank=True), gr.Timer(1)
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
