"""The two settings that the Predict and Evaluate tabs share."""

import gradio as gr

from connective.inventories.asking import USUAL
from connective.inventories.inventory import LINKS, WHOLE
from ui.page.language import Language
from ui.page.phrases import INVENTORY_NAMES, PRIOR_NAMES


def inventory_choice(language: Language, with_links: bool = True) -> gr.Radio:
    names = [WHOLE, "paper", *[LINKS] * with_links]
    choices = [(INVENTORY_NAMES[name], name) for name in names]
    return language.make(
        gr.Radio, choices=choices, value=USUAL.inventory, show_label=False, container=False
    )


def prior_choice(language: Language) -> gr.Radio:
    choices = [(name, prior) for prior, name in PRIOR_NAMES.items()]
    return language.make(
        gr.Radio, choices=choices, value=USUAL.prior, show_label=False, container=False
    )
