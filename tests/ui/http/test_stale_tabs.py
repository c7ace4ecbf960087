"""A tab acts only as the account that it shows."""

from urllib.parse import urlencode

from starlette.requests import Request

from db.accounts import Accounts
from ui.http.logins import LoginRoutes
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

    assert [acting_as(shown) for shown in (None, "花子", "boss", "")] == [
        "花子",
        "花子",
        None,
        None,
    ]
    assert acting_as(VISITOR) == VISITOR
    assert acting_as("花子", login="") is None  # logged out in another tab, so not made a visitor
