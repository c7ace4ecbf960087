"""A part of the page that is drawn from a template, and whose buttons call back into Python.

Its state travels with its HTML and comes back with each event. An action therefore applies to
exactly what the user was looking at, and survives a restart of the server.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import gradio as gr

from connective.errors import TsunagiError
from ui.page.language import Language
from ui.rendering import SCRIPTS, STATIC, render

State = dict[str, Any]
Fields = Mapping[str, str]  # a button's data attributes, and its form's values
Action = Callable[[State, Fields], State]
Handler = Callable[..., State | Iterator[State]]

# Scripts given here have loaded by the time panel.js runs.
_HEAD = "".join(f'<script src="tsunagi/{name}"></script>' for name in SCRIPTS)
# What one action had to say, which the next must not say again.
_PASSING = ("error", "notice", "download")


class Panel:
    def __init__(
        self,
        template: str,
        language: Language,
        view: Callable[[State], dict[str, Any]] = lambda _: {},
        actions: Sequence[Action] = (),
        in_order: bool = False,
    ) -> None:
        """`view` gives the template's values. `data-action="name"` calls the action so named.

        `in_order` gives all its events one queue, so a slow answer can't replace a newer one.
        """
        self._template, self._language, self._view = template, language, view
        self._queue = template if in_order else None
        self._html = gr.HTML(
            {"html": render(template, "ja", state={}, **view({})), "state": {}},
            html_template='<div class="tsunagi"></div>',
            js_on_load=(STATIC / "panel.js").read_text(encoding="utf-8"),
            head=_HEAD,
            apply_default_css=False,
            padding=False,
            elem_id=template,
        )
        self.redraw_on(language.switch.change)
        by_name = {action.__name__: action for action in actions}

        def act(value: State, language: str, event: gr.EventData) -> Iterator[Any]:
            fields = event._data
            yield from self._respond(by_name[fields["action"]], value, language, fields)

        if actions:
            self._listen([self._html.select], act, trigger_mode="multiple")

    def on(
        self, events: Sequence[Any], handler: Handler, inputs: Sequence[Any] = (), **options: Any
    ) -> Any:
        """`handler(state, *inputs)` returns the next state, or yields several."""

        def respond(value: State, language: str, *arguments: Any) -> Iterator[Any]:
            yield from self._respond(handler, value, language, *arguments)

        return self._listen(events, respond, inputs, **{"trigger_mode": "always_last"} | options)

    def after(self, listener: Any, script: str) -> None:
        """Call a function of the browser's with this panel's value, once `listener` has run."""
        listener.then(None, self._html, js=f"(panel) => {script}(panel)")

    def redraw_on(self, *events: Any) -> None:
        def redraw(value: State, language: str) -> Any:
            drawn = self._drawn(value["state"] | {"download": None}, language)
            return gr.skip() if drawn["html"] == value["html"] else drawn

        self._listen(events, redraw, trigger_mode="always_last")

    def _listen(
        self,
        events: Sequence[Any],
        function: Callable[..., Any],
        inputs: Sequence[Any] = (),
        **options: Any,
    ) -> Any:
        inputs = [self._html, self._language.switch, *inputs]
        return gr.on(
            events,
            function,
            inputs,
            self._html,
            api_visibility="private",
            show_progress="hidden",
            concurrency_id=self._queue,
            **options,
        )

    def _respond(
        self, handler: Handler, value: State, language: str, *arguments: Any
    ) -> Iterator[State]:
        state = {key: item for key, item in value["state"].items() if key not in _PASSING}
        try:
            result = handler(state, *arguments)
            for step in [result] if isinstance(result, dict) else result:
                yield self._drawn(step, language)
        except TsunagiError as error:
            yield self._drawn(state | {"error": error.message}, language)

    def _drawn(self, state: State, language: str) -> State:
        try:
            html = render(self._template, language, state=state, **self._view(state))
        except TsunagiError as error:  # the database, or the user's connectives, can't be read
            html = render("failure", language, state={"error": error.message})
        return {"html": html, "state": state}
