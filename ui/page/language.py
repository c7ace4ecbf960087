"""The switch between Japanese and English, and the Gradio components that follow it."""

from collections.abc import Callable
from typing import Any, TypeVar

import gradio as gr

from connective.errors import Message

Block = TypeVar("Block")

_KEY = '"tsunagi-language"'
_PREFERRED = f"""() => {{
  const usual = /^ja/.test(navigator.language) ? "ja" : "en";
  return (document.documentElement.lang = localStorage.getItem({_KEY}) ?? usual);
}}"""
_CHOSEN = f"(chosen) => localStorage.setItem({_KEY}, (document.documentElement.lang = chosen))"


class Language:
    def __init__(self) -> None:
        choices = [("日本語", "ja"), ("English", "en")]
        self.switch = gr.Radio(
            choices, value="ja", show_label=False, container=False, elem_id="language", render=False
        )
        self._texts: dict[Any, dict[str, Any]] = {}

    def make(self, component: Callable[..., Block], **properties: Any) -> Block:
        """Create a component. Any Message among its properties follows the switch."""
        block = component(**_in_language(properties, "ja"))
        self._texts[block] = {
            name: value for name, value in properties.items() if _in_language(value, "ja") != value
        }
        return block

    def connect(self, page: gr.Blocks) -> None:
        """Call once every component is made. The browser remembers the choice."""

        def translate(language: str) -> list[Any]:
            return [gr.update(**_in_language(texts, language)) for texts in self._texts.values()]

        quiet: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
        self.switch.change(translate, self.switch, list(self._texts), **quiet)
        self.switch.input(None, self.switch, js=_CHOSEN)
        page.load(None, None, self.switch, js=_PREFERRED)


def _in_language(value: Any, language: str) -> Any:
    if isinstance(value, Message):
        return value.in_language(language)
    if isinstance(value, dict):
        return {key: _in_language(item, language) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_in_language(item, language) for item in value)
    return value
