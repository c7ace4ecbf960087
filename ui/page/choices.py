"""The two settings that the Predict and Evaluate tabs share."""

import gradio as gr

from connective.errors import Message
from connective.inventory import InventoryName
from ui.page.language import Language


def inventory_choice(language: Language, default: InventoryName) -> gr.Radio:
    choices = [
        (Message("All connectives", "すべての接続詞"), "extended"),
        (Message("The paper's 21", "論文の21語"), "paper"),
    ]
    return language.make(
        gr.Radio, choices=choices, value=default, show_label=False, container=False
    )


def prior_switch(language: Language) -> gr.Checkbox:
    """Ticked, it stands for the balanced prior."""
    label = Message("Ignore how common a word is", "語の使われやすさを考慮しない")
    return language.make(gr.Checkbox, label=label, container=False)
