"""A tab acts only as the account, and in the project, that it shows."""

from types import SimpleNamespace
from urllib.parse import urlencode

import gradio as gr
from starlette.requests import Request

from db.accounts import Accounts
from db.projects import create_project
from ui.http.logins import LoginRoutes
from ui.page.frame import Frame
from ui.page.panel import Panel
from workbench.service import VISITOR


def test_a_request_is_refused_unless_its_tab_shows_the_login(connect, store):
    for name in "boss", "花子":
        Accounts(store.database).add(name, "long enough", is_admin=name == "boss")
    service = connect(demo=True, loaded=False).service
    routes, token = LoginRoutes(service, 0), service.logins.log_in("花子", "long enough", "")

    def acting_as(shown, login=token):
        headers = {"cookie": f"tsunagi-0={login}"}
        if shown is not None:
            headers["x-tsunagi-account"] = urlencode({"name": shown})
        raw = [(key.encode(), value.encode()) for key, value in headers.items()]
        return routes.name_of(Request({"type": "http", "headers": raw, "query_string": b""}))

    assert (acting_as(None), acting_as("花子")) == ("花子", "花子")
    assert (acting_as("boss"), acting_as("")) == (None, None)
    assert acting_as(VISITOR) == VISITOR
    assert acting_as("花子", login="") is None  # logged out in another tab, so not made a visitor


def test_a_button_does_nothing_in_a_new_project_of_the_same_name(connect, settings):
    create_project(pilot := settings.of_project("pilot"))
    pressed = []

    def choose(state, _fields):
        pressed.append(True)
        return state

    with gr.Blocks(analytics_enabled=False) as page:
        frame = Frame(connect(loaded=False).service)
        frame.language.switch.render()
        panel = Panel(
            "failure",
            frame,
            lambda _: {"is_unknown": False},
            [choose],
            instant=True,
            starts_blank=True,
        )

    def press(shown):
        request = SimpleNamespace(username="", query_params={"project": "pilot"}, session_hash="")
        event = gr.EventData(None, {"action": "choose"})
        return page.fns[panel.acted["id"]].fn(request, shown, "en", event)

    shown = press(press({"state": {}}))
    pilot.project_mark.write_text("of a project made anew")
    assert "has been replaced" in press(shown)["html"]
    assert len(pressed) == 2
