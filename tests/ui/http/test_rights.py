"""What an annotator and a stranger can do over HTTP, the page's own routes included."""

import io
import json
import re
import uuid
from contextlib import ExitStack

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from starlette.routing import Mount

from connective.errors import TsunagiError
from connective.inference.versions.registry import Registry
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.accounts import Accounts
from db.annotation.policy import Policy, read_policy
from db.database import Database
from db.jobs import JobStore
from db.labels.label import Label
from db.projects import create_project, set_membership
from db.tokens import Tokens
from db.transfer.importing import import_labels
from db.transfer.past_imports import past_imports
from tests.toys import toy_pairs, write_pairs
from ui.http.logins import LoginRoutes
from ui.http.server import own_routes
from ui.page.rendering import SCRIPTS
from workbench.service import Service

PASSWORD = "long enough"
POLICY = {
    "people": "2",
    "every": "0",
    "questions": "5",
    "strategy": "random",
    "mode": "blind",
    "guidelines": "",
}
FOR_ADMINS = {
    "train": ["retrain", "move", "delete", "cancel", "activate", "roll_back"],
    "pretraining": ["pause", "resume", "delete", "fine_tune"],
    "data": [
        "save",
        "delete",
        "undo",
        "purge",
        "add_connective",
        "make_question",
        "drop_connective",
    ],
    "imports": ["confirm", "undo_import"],
    "annotate": ["set_policy", "purge"],
    "review": [
        "rule",
        "undo",
        "find_issues",
        "drop_question",
        "set_member",
        "accept",
        "reject",
        "reject_all",
    ],
    "predict": ["undo"],
    "own_labels": ["add_label", "rename_label"],
    "new_project": ["add_project"],
    "accounts": ["add", "reset", "remove"],
}
FIELDS = POLICY | {"pair": "1", "event": "1", "number": "1", "version": "untuned", "run": "p1"}
FIELDS |= {"word": "でも", "connective": "でも", "also_fits": "", "note": ""}
FIELDS |= {"member": "hana", "role": "lead", "newest": "9"}
FIELDS |= {"name": "new", "label": "old", "gloss": "", "kind": "", "account": "boss"}
FIELDS |= {"password": PASSWORD, "again": PASSWORD}
PAIR = {"first": "犬だ。", "second": "猫だ。"}
BODIES = {
    ("POST", "/api/v1/check"): {"text": "犬だ。猫だ。"},
    ("POST", "/api/v1/predict"): PAIR,
    ("POST", "/api/v1/labels"): PAIR | {"connective": "また"},
    ("POST", "/api/v1/tokens"): {"account": "boss"},
}
FOR_ANNOTATORS = {
    ("POST", "/api/v1/check"),
    ("POST", "/api/v1/predict"),
    ("POST", "/api/v1/labels"),
    ("GET", "/api/v1/labels"),
}


@pytest.fixture
def team(store, serve, tmp_path):
    import_labels(store, write_pairs(tmp_path / "a.jsonl", toy_pairs(30)), "boss")
    Accounts(store.database).add("boss", PASSWORD, is_admin=True)
    Accounts(store.database).add("hana", PASSWORD)
    _, url = serve()
    with ExitStack() as visitors:

        def visit(name=None):
            visitor = visitors.enter_context(
                httpx.Client(base_url=url, follow_redirects=True, trust_env=False, timeout=120)
            )
            if name:
                assert visitor.post(
                    "/login", data={"username": name, "password": PASSWORD}
                ).is_success
            return visitor

        yield url, visit


def press(visitor, config, panel, action, state=None):
    """As the page would. Returns the panel's new HTML, or the status if it was refused."""
    [target] = [c["id"] for c in config["components"] if c["props"].get("elem_id") == panel]
    [listener] = [d for d in config["dependencies"] if [target, "select"] in d["targets"]]
    session = uuid.uuid4().hex
    body = {"fn_index": listener["id"], "session_hash": session}
    body |= {"data": [{"html": "", "state": state or {}}, "en"]}
    body |= {"event_data": FIELDS | {"action": action}}
    route = "queue/join" if listener["queue"] else "run/predict"
    answer = visitor.post(f"/gradio_api/{route}", json=body)
    if answer.is_success and listener["queue"]:
        answer = visitor.get(f"/gradio_api/queue/data?session_hash={session}")
    return answer.text if answer.is_success else answer.status_code


def test_only_an_admin_trains_exports_or_changes_others_labels(team, store, settings):
    url, visit = team
    boss, hana, nobody = visit("boss"), visit("hana"), visit()
    config, before = hana.get("/config").json(), list(store.current(votes=True))
    assert before[0].label.pair.first not in json.dumps(config, ensure_ascii=False)
    forged = {
        "fits": [],
        "bench": {"user": {"name": "boss", "role": 2}},
        "pair": 1,
        "saves": [{"event": 1}],
    }
    for panel, actions in FOR_ADMINS.items():
        for action in actions:
            assert "Only an admin" in press(hana, config, panel, action, forged), (panel, action)
            assert press(nobody, config, panel, action) == 401
    assert list(store.current(votes=True)) == before
    assert (read_policy(store.database), Registry(settings).live()) == (Policy(), "default")
    assert (JobStore(store.database).recent(), len(past_imports(store.database))) == ([], 1)
    assert "Only an admin" not in press(boss, config, "review", "rule")
    assert store.history(1)[-1].label.adjudicated

    exports = [visitor.get("/export/labels.jsonl?votes") for visitor in (boss, hana, nobody)]
    assert [export.status_code for export in exports] == [200, 403, 403]
    assert len(exports[0].text.splitlines()) == 31
    for visitor in boss, hana, nobody:
        assert visitor.get(f"/gradio_api/file={settings.database_file}").status_code in (401, 403)

    with pytest.raises(ValueError, match=r"(?i)credentials|login"):
        Client(url, verbose=False, analytics_enabled=False)
    client = Client(url, auth=("hana", PASSWORD), verbose=False, analytics_enabled=False)
    assert client.predict("犬だ", "猫だ", "また", api_name="/label")["annotator"] == "hana"
    with pytest.raises(AppError, match="Only an admin"):
        client.predict("犬だ", "猫だ", "でも", annotator="boss", api_name="/label")
    Accounts(store.database).remove("hana")
    Accounts(store.database).add("hana", PASSWORD)
    with pytest.raises(httpx.HTTPStatusError, match="401"):
        client.predict("犬だ", "猫だ", api_name="/predict")
    assert press(hana, config, "annotate", "start") == 401
    Accounts(store.database).set_password("boss", "another one")
    assert boss.get("/export/labels.jsonl").status_code == 403

    for name in "hana", "boss":
        Accounts(store.database).remove(name)
    assert (nobody.get("/export/labels.jsonl").status_code, nobody.get("/config").status_code) == (
        403,
        401,
    )
    guess = {"username": "boss", "password": "wrong one"}
    assert [nobody.post("/login", data=guess).status_code for _ in range(5)] == [401] * 5
    assert any(nobody.post("/login", data=guess).status_code == 429 for _ in range(5))


def every_route():
    """Each method and path that the server has beside Gradio's, with 1 for any parameter."""
    service = Service(Settings())
    for route in own_routes(service, LoginRoutes(service, 0)):
        if isinstance(route, Mount):
            paths = route.app.openapi()["paths"]
            found = [(m.upper(), route.path + path) for path in paths for m in paths[path]]
        else:
            found = [(method, route.path) for method in route.methods - {"HEAD"}]
        yield from ((method, re.sub("{.*?}", "1", path)) for method, path in found)


def test_every_route_answers_only_those_that_it_is_for(team, store, settings):
    _, visit = team
    for name in "outsider", "lead":
        Accounts(store.database).add(name, PASSWORD)
    set_membership(store.database, "outsider", None, ["hana", "lead"])
    set_membership(store.database, "lead", "lead", [])
    create_project(settings.of_project("other"))
    set_membership(Database(settings.of_project("other")), "outsider", "lead", [])
    nobody, config = visit(), visit("hana").get("/config").json()
    for listener in config["dependencies"]:
        body = {"fn_index": listener["id"], "data": [], "session_hash": "x"}
        for route in "queue/join", "run/predict":
            assert nobody.post(f"/gradio_api/{route}", json=body).status_code == 401

    def answered(name, query="", by_token=True):
        token = name and by_token and Tokens(store.database).add(name, "", "boss")[1]
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        visitor, statuses = nobody if by_token else visit(name), {}
        for method, path in sorted(routes - {("GET", "/logout")}):
            options = {"method": method, "headers": headers, "json": BODIES.get((method, path))}
            statuses[method, path] = visitor.request(url=path + query, **options).status_code
        assert all(status < 500 for status in statuses.values()), statuses
        return {route for route, status in statuses.items() if status not in (401, 403)}

    routes, before = set(every_route()), list(store.current(votes=True))
    public = {("GET", p) for p in ("/login", "/health", *(f"/tsunagi/{s}" for s in SCRIPTS))}
    assert visit("hana").post("/api/v1/predict", json=PAIR).is_success  # so the model has loaded
    assert answered(None) == answered("outsider") == answered("hana", "?project=other") == public
    assert list(store.current(votes=True)) == before
    assert answered("hana") == answered("hana", by_token=False) == public | FOR_ANNOTATORS
    assert list(store.current(votes=True))[:-1] == before
    assert JobStore(store.database).recent() == []

    routes = {route for route in routes if route[1].startswith("/api/v1/tokens")}
    assert answered("lead") == answered("outsider", "?project=other") == set()
    assert answered("boss") == routes and len(routes) == 3


def test_the_page_loads_no_model_from_a_path(live, tmp_path):
    with pytest.raises(TsunagiError, match="no model version"):
        live.load(str(tmp_path))


def test_the_network_needs_accounts_or_a_flag(tsunagi):
    assert "--no-login" in tsunagi("--host", "0.0.0.0").stderr


def test_accounts_from_the_command_line(tsunagi, store, monkeypatch):
    def run(*arguments, password=PASSWORD):
        monkeypatch.setattr("sys.stdin", io.StringIO(password + "\n"))
        return tsunagi("user", *arguments)

    assert "must be an admin's" in run("add", "花子").stderr
    assert "8 characters" in run("add", "boss", "--admin", password="short").stderr
    assert [run("add", *who).returncode for who in (["boss", "--admin"], ["花子"], ["花子"])] == [
        0,
        0,
        1,
    ]
    assert "only admin" in run("remove", "boss").stderr
    run("password", "花子", password="another one")
    assert Accounts(store.database).verify("花子", "another one")
    assert not Accounts(store.database).verify("花子", PASSWORD)
    store.save(Label(Pair("犬だ", "猫だ"), "また", annotator="花子"))
    run("remove", "花子")
    assert ("花子" in run("list").stdout, store.counts()) == (False, {"また": 1})
