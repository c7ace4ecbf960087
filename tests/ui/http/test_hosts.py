import socket

import pytest
from starlette.datastructures import Headers

from connective.runtime.settings import Settings
from ui.http.hosts import HostGuard

LOCAL = {"host": "127.0.0.1:7860"}
FROM_A_SITE = LOCAL | {"sec-fetch-site": "cross-site"}


@pytest.mark.parametrize(
    ("listening_on", "headers", "is_served"),
    [
        ("127.0.0.1", {"host": "LOCALHOST:8000", "origin": "http://localhost:8000"}, True),
        ("127.0.0.1", {"host": "[::1]:7860"}, True),
        ("127.0.0.1", {"host": "localhost.other.example"}, False),
        ("127.0.0.1", {"host": "192.0.2.1"}, False),
        ("127.0.0.1", {"host": "[::1"}, False),
        ("127.0.0.1", {}, False),
        ("127.0.0.1", LOCAL | {"origin": "http://127.0.0.1:3000"}, False),
        ("127.0.0.1", LOCAL | {"origin": "null"}, False),
        ("127.0.0.1", LOCAL | {"origin": "https://proxy.example"}, True),
        ("127.0.0.1", {"host": "second.example"}, True),
        ("127.0.0.1", FROM_A_SITE | {"sec-fetch-dest": "document"}, True),
        ("127.0.0.1", FROM_A_SITE | {"sec-fetch-dest": "script"}, False),
        ("127.0.0.1", FROM_A_SITE | {"sec-fetch-dest": "iframe"}, False),
        ("0.0.0.0", {"host": "192.0.2.1:7860", "origin": "http://192.0.2.1:7860"}, True),
        ("0.0.0.0", {"host": "192.0.2.1:7860", "origin": "http://192.0.2.2:7860"}, False),
        ("0.0.0.0", {"host": "ours.local:7860"}, True),
        ("0.0.0.0", {"host": "other.example:7860"}, False),
        ("lab.example", {"host": "lab.example:7860"}, True),
    ],
)
def test_only_our_names_and_our_pages_are_served(monkeypatch, listening_on, headers, is_served):
    monkeypatch.setenv("TSUNAGI_ALLOWED_HOSTS", "Proxy.example, https://second.example:8443/")
    monkeypatch.setattr(socket, "gethostname", lambda: "Ours")
    guard = HostGuard(None, listening_on, Settings().allowed_hosts)
    assert (guard.refusal(Headers(headers)) is None) == is_served


@pytest.mark.parametrize(
    ("site", "use", "is_served"),
    [
        ("cross-site", "iframe", True),
        ("same-site", "iframe", False),
        ("cross-site", "script", False),
    ],
)
def test_a_demo_is_framed_only_where_no_login_comes_along(site, use, is_served):
    guard = HostGuard(None, "127.0.0.1", (), may_be_framed=True)
    headers = Headers(LOCAL | {"sec-fetch-site": site, "sec-fetch-dest": use})
    assert (guard.refusal(headers) is None) == is_served
