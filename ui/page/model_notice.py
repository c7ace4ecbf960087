"""The notice above the tabs, while another model answers than the one that the user expects."""

import gradio as gr

from ui.page.frame import Frame
from ui.page.panel import Panel, State, bench_of
from workbench.models.predicting import model_status


def lay_out_model_notice(frame: Frame, page: gr.Blocks) -> gr.Timer:
    """The timer runs while there is a notice, and is to be started wherever a model may change."""

    def look(state: State) -> State:
        bench = bench_of(state)
        status = model_status(bench)
        set_aside = None if bench.user.is_visitor else status.set_aside
        return {
            "model": status.answering,
            "pending": status.pending and status.pending._asdict(),
            "stands_in": status.stands_in,
            "set_aside": set_aside,
            "is_settled": not (status.pending or set_aside),
        }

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
