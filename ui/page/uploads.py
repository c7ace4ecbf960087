"""A file that a panel asks for with a button of its own, and reads once."""

from collections.abc import Callable
from pathlib import Path

import gradio as gr

from ui.page.panel import Panel, State


def on_upload(panel: Panel, name: str, read: Callable[[State, Path], State]) -> None:
    """The panel's button has `data-press="name"`."""

    def receive(state: State, file: str) -> State:
        try:
            return read(state, Path(file))
        finally:
            Path(file).unlink(missing_ok=True)  # Gradio's copy, which any visitor could fetch

    button = gr.UploadButton(elem_id=name, elem_classes="pressed-by-a-panel")
    panel.on([button.upload], receive, [button])
