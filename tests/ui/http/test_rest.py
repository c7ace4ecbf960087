import json
import tomllib

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st

from db.accounts import Accounts
from db.jobs import JobStore
from db.labels.label import Label
from db.transfer.importing import import_labels
from tests.conftest import ROOT
from tests.toys import toy_pairs, write_pairs

PAIR = {"first": "机は安い", "second": "本は高い"}
LABEL = PAIR | {"connective": "でも"}
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]


def test_a_pair_or_a_batch_gets_what_the_command_line_prints(connect, tsunagi, tiny, tmp_path):
    api = connect()
    rows = [PAIR | {"id": 7, "connective": "また"}, PAIR | {"second": "でも、本は高い"}]
    rows.append(PAIR | {"candidates": ["また", "でも"]})
    (file := tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    printed = tsunagi("predict", "--file", file, "--model", tiny, "--inventory", "paper").stdout
    batch = api.post("/predict?inventory=paper", json=rows).json()
    assert batch == list(map(json.loads, printed.splitlines()))
    for row, in_batch in zip(rows, batch, strict=True):
        alone = api.post("/predict?inventory=paper", json=row).json()
        assert alone.keys() == in_batch.keys()
        assert alone["probabilities"] == pytest.approx(in_batch["probabilities"], abs=0.01)
    assert api.post("/predict", json=[]).json() == []
    text, clean = json.dumps(PAIR, ensure_ascii=False, indent=1), api.post("/predict", json=PAIR)
    for encoding in "utf-8-sig", "utf-16", "cp932", "euc-jp":
        saved = text.replace("\n", "\r\n").encode(encoding)
        assert api.post("/predict", content=saved).json() == clean.json()


def test_a_text_gets_the_findings_that_the_command_line_prints(connect, tsunagi, tiny, tmp_path):
    (file := tmp_path / "a.md").write_text(
        "# 題\n\n机は安い。**例えば**、本は高い。\n", encoding="utf-8"
    )
    [printed] = json.loads(tsunagi("check", file, "--json", "--model", tiny).stdout)
    sent = {"text": file.read_text(encoding="utf-8"), "name": "a.md"}
    api = connect(demo=True)
    [found] = api.post("/check", json=sent).json()["findings"]
    assert found["line"] == 3 and found.keys() == printed.keys() - {"file"}
    assert all(found[key] == printed[key] for key in ("column", "kind", "written", "suggestions"))
    off = {"settings": {"rules": {found["kind"]: "off"}}}
    assert api.post("/check", json=sent | off).json()["findings"] == []


def test_each_mistake_gets_its_status_and_its_cause(connect, store):
    api = connect()
    for request, body, status, cause in [
        ("POST /predict", b"{", 400, "isn't JSON"),
        ("POST /predict", b'{"first": NaN}', 400, "isn't JSON"),
        ("POST /predict", b'{"first": "\\ud800"}', 400, "isn't JSON"),
        ("POST /predict", b"[" * 9999, 400, "recursion limit"),
        ("POST /predict", b" " * (5 << 20), 413, "limit of 4 MB"),
        ("POST /predict", {"second": "本は高い"}, 422, "first: Field required"),
        ("POST /predict", PAIR | {"first": 3}, 422, "first: Input should be a valid string"),
        ("POST /predict", PAIR | {"first": "あ" * 2001}, 422, "the limit is 2,000"),
        ("POST /predict", PAIR | {"prior": "natural"}, 422, "Put prior in the address"),
        ("POST /predict", [PAIR, PAIR | {"second": "でも、"}], 422, "Pair 2: "),
        ("POST /predict", [PAIR] * 257, 422, "at most 256"),
        ("POST /predict?prior=flat", PAIR, 422, "'tempered'"),
        ("POST /predict?project=x", PAIR, 404, "no project x"),
        ("POST /predict?project=../x", PAIR, 422, "A project's name"),
        ("POST /check", {"text": "雨だ。", "format": "pdf"}, 422, "pdf"),
        (
            "POST /check",
            {"text": "雨だ。", "settings": {"rules": {"x": "off"}}},
            422,
            "no rule 'x'",
        ),
        ("POST /check", {"text": "雨だ。" * 70_000}, 422, "200,000"),
        ("GET /predict", None, 405, "Method Not Allowed"),
        ("GET /nothing", None, 404, "See /api/v1/docs"),
        ("POST /labels?projet=x", LABEL, 422, "projet: There is no such parameter"),
        ("POST /labels", LABEL | {"project": "x"}, 422, "Put project in the address"),
        ("POST /labels", PAIR, 422, 'no "connective"'),
        ("POST /labels", PAIR | {"connective": "しかーし"}, 422, "isn't a known connective"),
        ("GET /labels?page_size=501", None, 422, "less than or equal to 500"),
        ("DELETE /labels/1/1", None, 404, "no label 1"),
        (f"GET /jobs/{10**30}", None, 422, "job_id"),
        ("POST /jobs/4/cancel", None, 404, "no job 4"),
        ("POST /jobs", {"model": "/etc"}, 404, "no model version"),
        ("POST /versions/v9/activate", None, 404, "no model version"),
        ("POST /versions/roll-back", None, 422, "no earlier model"),
        ("DELETE /versions/fast", None, 422, "built in"),
        ("POST /tokens", {"account": "hana"}, 404, "hana has no account"),
        ("DELETE /tokens/%00", None, 404, "no token"),
    ]:
        sent = {"content" if isinstance(body, bytes) else "json": body}
        answer = api.request(*request.split(), **sent)
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text
    assert store.counts() == {}


def test_no_body_is_the_servers_fault(connect):
    api = connect()
    atoms = st.none() | st.floats() | st.integers() | st.text() | st.sampled_from(["でも", "\0"])
    values = st.recursive(atoms, lambda inner: st.lists(inner, max_size=3), max_leaves=4)
    keys = st.sampled_from([*LABEL, "candidates", "also_fits", "note", "document", "typed", "x"])

    @hypothesis.settings(max_examples=25)
    @given(st.dictionaries(keys, values, max_size=2))
    def check(changes):
        body = json.dumps(LABEL | changes)
        for route, sent in ("/predict", body), ("/predict", f"[{body}]"), ("/labels", body):
            assert api.post(route, content=sent).status_code < 500

    check()
    assert api.get("/labels").status_code == 200


def test_a_project_with_its_own_labels(connect, tsunagi, store):
    tsunagi("project", "add", "談話", "--labels", "pdtb-top")
    api, within = connect(), {"params": {"project": "談話"}}
    best, other, *_ = senses = api.post("/predict", json=PAIR, **within).json()["probabilities"]
    assert len(senses) == 4
    assert 'no "label"' in api.post("/labels", json=LABEL, **within).json()["error"]
    row = PAIR | {"label": best, "also_fits": [other], "document": "d1", "origin": "mined"}
    saved = api.post("/labels", json=row, **within)
    assert saved.status_code == 201 and "connective" not in saved.json()
    assert saved.json().items() >= (row | {"origin": "typed"}).items()
    assert api.get("/labels", **within).json()["labels"] == [saved.json()]
    assert api.get("/labels", params={"project": "談話", "page": 2}).json()["labels"] == []
    assert (api.get("/labels").json()["pairs"], store.counts()) == (0, {})
    assert api.delete("/labels/{pair_id}/{label_id}".format(**saved.json()), **within).is_success
    assert api.get("/labels", **within).json()["pairs"] == 0


def test_a_token_has_its_accounts_rights_and_ends_with_it(connect, tsunagi, store, tmp_path):
    for name in "boss", "hana":
        Accounts(store.database).add(name, "long enough", is_admin=name == "boss")
    [pair] = toy_pairs(1)
    pair.extra["gold"] = "secret"
    store.save(Label(pair, "また", annotator="boss"))
    api, token = connect(), tsunagi("user", "token", "add", "boss", "--note", "CI").stdout.strip()
    boss = {"headers": {"Authorization": f"Bearer {token}"}}

    def token_for_hana():
        made = api.post("/tokens", json={"account": "hana"}, **boss).json()
        return made["id"], {"headers": {"Authorization": f"bearer {made['token']}"}}

    number, hana = token_for_hana()
    own = api.post("/labels", json=LABEL | {"first": pair.first, "second": pair.second}, **hana)
    assert own.json()["annotator"] == "hana" and "gold" not in own.json()
    assert api.get("/labels", **hana).json()["labels"] == [own.json()]
    assert len(api.get("/labels", **boss).json()["labels"]) == 2
    assert api.post("/labels", json=LABEL | {"annotator": "boss"}, **hana).status_code == 403
    assert api.delete("/labels/1/1", **hana).status_code == 403
    assert api.get("http://testserver/export/labels.jsonl", **boss).status_code == 200

    listed = api.get("/tokens", **boss).text + tsunagi("user", "token", "list").stdout
    tsunagi("backup", backup := tmp_path / "kept.db")
    assert listed.count(number) == 2 and token[-20:] not in listed
    assert token[-20:].encode() not in backup.read_bytes()
    assert tsunagi("user", "token", "revoke", number).returncode == 0
    assert api.get("/labels", **hana).status_code == 401
    _, again = token_for_hana()
    Accounts(store.database).remove("hana")
    Accounts(store.database).add("hana", "long enough")
    assert api.get("/labels", **again).status_code == 401
    assert tsunagi("restore", backup).returncode == 0
    assert api.get("/labels", **hana).status_code == 401


def test_a_job_is_started_watched_and_cancelled(connect, store, tmp_path):
    api = connect()
    import_labels(store, write_pairs(tmp_path / "a.jsonl", toy_pairs(30)))
    started = api.post("/jobs")
    try:
        assert (started.status_code, started.json()["state"]) == (202, "running")
        assert api.post("/jobs").status_code == 409
        assert api.post("/jobs/1/cancel").json()["state"] == "cancelled"
    finally:
        JobStore(store.database).cancel()
    assert api.get("/jobs").json() == [api.get("/jobs/1").json()]


def test_a_version_is_activated_and_rolled_back(connect, tiny):
    api = connect()
    assert api.post("/versions/compact/activate").json()["previous"] == tiny
    assert api.post("/predict", json=PAIR).json()["model"] == "compact"
    assert api.post("/versions/roll-back").json()["live"] == api.get("/versions").json()["live"]
    assert api.post("/predict", json=PAIR).json()["model"] == tiny


def test_health_tells_what_is_ready(connect, store):
    api = connect(loaded=False)

    def health():
        answer = api.get("http://testserver/health")
        return answer.status_code, *(answer.json()[key] for key in ("version", "database", "model"))

    assert health() == (503, VERSION, True, False)
    api.service.load_model()
    assert health() == (200, VERSION, True, True)
    store.database.outside_a_transaction("ALTER TABLE users RENAME TO lost")
    assert health() == (503, VERSION, False, True)
    assert api.get("/labels").status_code == 503


def test_the_servers_settings(tsunagi, monkeypatch):
    assert tsunagi("--version").stdout == f"tsunagi {VERSION}\n"
    assert "can't go with a demo" in tsunagi("--demo", "--no-login").stderr
    assert "plain path" in tsunagi("--root-path", "https://example.org/x").stderr
    monkeypatch.setenv("TSUNAGI_HOST", "0.0.0.0")
    assert "On 0.0.0.0" in tsunagi().stderr
    monkeypatch.setenv("TSUNAGI_ADMIN_PASSWORD", "short")
    assert "TSUNAGI_ADMIN_PASSWORD: A password needs 8" in tsunagi().stderr
    monkeypatch.setenv("TSUNAGI_PORT", "many")
    assert "TSUNAGI_PORT: Input should be a valid integer" in tsunagi().stderr
    assert tsunagi("user", "list").returncode == 0
