"""A part of the page that is drawn from a template, and whose buttons call back into Python.

Its state travels with its HTML and comes back with each event. An action therefore applies to
exactly what the user was looking at, and survives a restart of the server. Only `state["bench"]`
never travels: it is set here, from the login, for each handler and each view.

The browser sends a panel's actions one at a time, and drops the second half of a double press
(static/presses.js). Another tab may still be out of date, so a button's data attributes name
what it acts on.
"""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from weakref import WeakValueDictionary

import gradio as gr

from connective.errors import BusyError, FieldError, Message, NoSuchProjectError, TsunagiError
from ui.page.frame import Frame
from ui.page.rendering import SCRIPTS, STATIC, render
from workbench.bench import Workbench

State = dict[str, Any]
Fields = Mapping[str, str]  # a button's data attributes, and its form's values
Action = Callable[[State, Fields], State | Iterator[State]]
Handler = Callable[..., State | Iterator[State]]

AT_ONCE = 8  # calls of one listener that may run together, and so share the model's batches

# Scripts given here have loaded by the time panel.js runs.
_HEAD = "".join(f'<script src="tsunagi/{name}"></script>' for name in SCRIPTS)
# What one action had to say, which the next must not say again.
_PASSING = ("error", "field", "busy", "notice")
_ANOTHER_PROJECT = Message(
    "Nothing was done, as this project has been replaced since it was shown. Reload the page.",
    "表示した後にプロジェクトが作り直されたため、何もしていません。ページを再読み込みしてください。",
)
_QUIET: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}


def bench_of(state: State) -> Workbench:
    bench: Workbench = state["bench"]
    return bench


class Panel:
    def __init__(
        self,
        template: str,
        frame: Frame,
        view: Callable[[State], dict[str, Any]] = lambda _: {},
        actions: Sequence[Action] = (),
        *,
        in_order: bool = False,
        side_by_side: bool = False,
        instant: bool = False,
        starts_blank: bool = False,
    ) -> None:
        """`view` gives the template's values. `data-action="name"` calls the action so named.

        `in_order` gives all its events one queue, so a slow answer can't replace a newer one.
        `side_by_side` keeps that order for each visitor alone, and can't show progress.
        `instant` actions skip Gradio's queue, and can't show progress.
        `starts_blank` is for stored data: the first drawing is the same for every visitor.
        """
        self._template, self._frame, self._view = template, frame, view
        self._queue: dict[str, Any] = {
            "concurrency_id": template if in_order or side_by_side else None
        }
        self._queue |= {"concurrency_limit": AT_ONCE} if side_by_side else {}
        self._side_by_side, self._lock = side_by_side, threading.Lock()
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self.html = gr.HTML(
            {"html": None, "state": {}}
            if starts_blank
            else self._drawn({}, "ja", frame.bench_for(None)),
            html_template=f'<div class="tsunagi" data-panel="{template}"></div>',
            js_on_load=(STATIC / "panel.js").read_text(encoding="utf-8"),
            head=_HEAD,
            apply_default_css=False,
            padding=False,
            elem_id=template,
        )
        self.redraw_on(frame.language.switch.change)
        by_name = {action.__name__: action for action in actions}

        def act(request: gr.Request, value: State, language: str, event: gr.EventData) -> Any:
            fields = event._data

            def action(state: State) -> State | Iterator[State]:
                if value.get("project") not in (None, "", frame.project_mark(bench_of(state))):
                    return {"error": _ANOTHER_PROJECT}
                return by_name[fields["action"]](state, fields)

            yield from self._respond(request, action, value, language)

        def act_now(request: gr.Request, value: State, language: str, event: gr.EventData) -> Any:
            return list(act(request, value, language, event))[-1]

        if actions:
            function = act_now if instant else act
            options: dict[str, Any] = {"trigger_mode": "multiple", "queue": not instant}
            self.acted = self._listen([self.html.select], function, **options)
            self.ends_turn(self.acted)

    def on(
        self, events: Sequence[Any], handler: Handler, inputs: Sequence[Any] = (), **options: Any
    ) -> Any:
        """`handler(state, *inputs)` returns the next state, or yields several."""

        def respond(request: gr.Request, value: State, language: str, *arguments: Any) -> Any:
            yield from self._respond(request, handler, value, language, *arguments)

        return self._listen(events, respond, inputs, **{"trigger_mode": "always_last"} | options)

    def after(self, listener: Any, script: str) -> None:
        """Call a function of the browser's with this panel's value, once `listener` has run."""
        listener.then(None, self.html, js=f"(panel) => {script}(panel)")

    def ends_turn(self, listener: Any) -> None:
        """For one that the browser calls from this panel's queue, where the next step waits."""
        script = f'() => tsunagiPresses.queueOf("{self._template}").answered()'
        listener.success(None, js=script)
        listener.failure(None, js=script)

    def redraw_on(self, *events: Any) -> None:
        self._listen(events, self._redraw_if_drawn, trigger_mode="always_last")

    def poll(self, timer: gr.Timer) -> None:
        """In turn with the actions, or a redraw from the state before one would undo it."""
        self.ends_turn(self._listen([self.html.retry], self._redraw, trigger_mode="multiple"))
        timer.tick(None, js=f'() => tsunagiPresses.queueOf("{self._template}").poll?.()')

    def redraw_after(self, other: "Panel") -> None:
        """Once any of its actions has run."""
        self._redraw_once_run(other.acted)

    def draw_on_load(self, page: gr.Blocks) -> None:
        """Twice: the visitor's language comes meanwhile, and its drawing may be overtaken."""
        self._redraw_once_run(self._listen([page.load], self._redraw))

    def _redraw_once_run(self, listener: Any) -> None:
        inputs = [self.html, self._frame.language.switch]
        listener.then(self._redraw, inputs, self.html, **self._queue, **_QUIET)

    def _redraw_if_drawn(self, request: gr.Request, value: State, language: str) -> Any:
        return gr.skip() if value["html"] is None else self._redraw(request, value, language)

    def _redraw(self, request: gr.Request, value: State, language: str) -> Any:
        kept = value["state"]
        [drawn] = self._respond(request, lambda _: kept, value, language)
        return gr.skip() if drawn["html"] == value["html"] else drawn

    def _listen(
        self,
        events: Sequence[Any],
        function: Callable[..., Any],
        inputs: Sequence[Any] = (),
        **options: Any,
    ) -> Any:
        inputs = [self.html, self._frame.language.switch, *inputs]
        return gr.on(events, function, inputs, self.html, **self._queue | _QUIET | options)

    def _respond(
        self, request: gr.Request, handler: Handler, value: State, language: str, *arguments: Any
    ) -> Iterator[State]:
        steps = self._steps(request, handler, value, language, *arguments)
        if not self._side_by_side:
            return steps
        with self._lock:
            turn = self._turns.setdefault(request.session_hash, threading.Semaphore())
        with turn:
            return iter(list(steps))

    def _steps(
        self, request: gr.Request, handler: Handler, value: State, language: str, *arguments: Any
    ) -> Iterator[State]:
        state = {key: item for key, item in value["state"].items() if key not in _PASSING}
        try:
            bench = self._frame.bench_for(request)
        except TsunagiError as error:
            yield _failure(error, state, language, dict(request.query_params).get("project"))
            return
        try:
            result = handler(state | {"bench": bench}, *arguments)
            for step in [result] if isinstance(result, dict) else result:
                yield self._drawn(step, language, bench)
        except TsunagiError as error:
            told = {"error": error.message, "busy": isinstance(error, BusyError)}
            told["field"] = error.field if isinstance(error, FieldError) else None
            yield self._drawn(state | told, language, bench)
        except OSError as error:  # such as a full disk
            yield self._drawn(state | {"error": Message(str(error), str(error))}, language, bench)

    def _drawn(self, state: State, language: str, bench: Workbench) -> State:
        state = {key: item for key, item in state.items() if key != "bench"}
        try:
            values = self._view(state | {"bench": bench})
        except TsunagiError as error:  # the database, or the user's connectives, can't be read
            return _failure(error, state, language)
        html = render(
            self._template,
            language,
            state=state,
            user=bench.user,
            project=bench.project_name,
            **values,
        )
        return {"html": html, "state": state, "project": self._frame.project_mark(bench)}


def _failure(error: TsunagiError, state: State, language: str, project: str | None = None) -> State:
    """`project` is the one in the page's address, if that couldn't be opened."""
    is_unknown = bool(project) and isinstance(error, NoSuchProjectError)
    told = {"error": error.message}
    html = render("failure", language, state=told, project=project, is_unknown=is_unknown)
    return {"html": html, "state": state}
