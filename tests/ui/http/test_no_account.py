import http.client

import httpx

from db.accounts import Accounts

PROXIES = [
    {"X-Forwarded-For": "127.0.0.1"},
    {"X-Forwarded-Proto": "https"},
    {"X-Forwarded-Host": "example.org"},
    {"Forwarded": "for=192.0.2.1"},
    {"X-Real-IP": "192.0.2.1"},
    {"Via": "1.1 proxy"},
]
PATHS = "/", "/config", "/api/v1/labels", "/export/labels.jsonl"


class BareNginx(http.client.HTTPConnection):
    _http_vsn, _http_vsn_str = 10, "HTTP/1.0"


def test_a_setting_for_a_proxy_needs_an_account(tsunagi, monkeypatch):
    refused = [tsunagi("--root-path", "/tsunagi")]
    monkeypatch.setenv("TSUNAGI_ALLOWED_HOSTS", "example.org")
    refused.append(tsunagi())
    for result, cause in zip(refused, ["root path /tsunagi", "example.org"], strict=True):
        assert result.returncode == 1
        assert cause in result.stderr and "user add" in result.stderr


def test_a_proxy_gets_nothing_until_there_is_an_account_nor_after_the_last(serve, store):
    url = serve()[1]
    with httpx.Client(base_url=url, trust_env=False) as client:
        assert {client.get(path).status_code for path in PATHS} == {200}
        refusals = [client.get(path, headers=proxy) for path in PATHS for proxy in PROXIES]
        assert {(r.status_code, "--no-login" in r.text) for r in refusals} == {(403, True)}
        bare = BareNginx(host := url.removeprefix("http://"))
        bare.request("GET", "/api/v1/labels", headers={"Host": host})
        assert bare.getresponse().status == 403

        (accounts := Accounts(store.database)).add("boss", "long enough", is_admin=True)
        client.headers.update(PROXIES[0])
        client.post("/login", data={"username": "boss", "password": "long enough"})
        assert client.get("/api/v1/labels").status_code == 200
        accounts.remove("boss")
        assert {client.get(path).status_code for path in PATHS[1:]} <= {401, 403}
        client.cookies.clear()
        assert {client.get(path).status_code for path in PATHS[1:]} <= {401, 403}
