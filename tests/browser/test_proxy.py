"""Under a sub-path, behind nginx with the very configuration that the docs give."""

import re
import shutil
import socket
import subprocess
from contextlib import suppress

import httpx
import pytest
from gradio_client import Client
from playwright.sync_api import expect

from db.accounts import Accounts
from tests.conftest import ROOT

PASSWORD = "long enough"
PAIR = {"first": "机は安い", "second": "本は高い"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def proxy(tmp_path, wait_until):
    if not (nginx := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    started = []

    def start(upstream):
        docs, port = (ROOT / "docs/guides/deploying.md").read_text(encoding="utf-8"), free_port()
        location = re.search(r"```nginx\n(.*?)```", docs, re.DOTALL)[1]
        folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
            + "".join(f"{name}_temp_path {name};" for name in folders)
            + f"server {{ listen 127.0.0.1:{port};\n"
            + location.replace("http://127.0.0.1:7860", upstream)
            + "}}"
        )
        started.append(
            subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        )
        url = f"http://localhost:{port}/tsunagi/"

        def is_ready():
            with suppress(httpx.ConnectError):
                return httpx.get(f"{url}health", trust_env=False).is_success

        wait_until(is_ready)
        return url

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_everything_works_under_a_sub_path(proxy, serve, visit, store, tsunagi, tiny, tmp_path):
    Accounts(store.database).add("boss", PASSWORD, is_admin=True)
    tsunagi("project", "add", "pilot")
    direct = serve("--model", tiny, "--root-path", "tsunagi/")[1]
    url = proxy(direct)

    page = visit(url, login=("boss", PASSWORD))  # which fails on any request outside the sub-path
    assert [cookie["path"] for cookie in page.context.cookies()] == ["/tsunagi"]
    page.locator("#project").select_option("pilot")
    page.wait_for_url(f"{url}?project=pilot")
    expect(page.locator("#project")).to_have_value("pilot")
    for name, text in PAIR.items():
        page.locator(f"#{name}").get_by_role("textbox").fill(text)
    page.locator("#choose-none").click()
    expect(page.locator("#saved")).to_contain_text("なし")
    page.get_by_role("tab", name="Data").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSONL").first.click()
    assert PAIR["first"] in download.value.path().read_text(encoding="utf-8")
    (tmp_path / "a.csv").write_text("first,second\n雨だ。,寒い。\n", encoding="utf-8")
    with page.expect_file_chooser() as chooser:
        page.locator("#upload").click()
    chooser.value.set_files(tmp_path / "a.csv")
    expect(page.locator("#imports")).to_contain_text("寒い。")

    page.goto(f"{url}api/v1/docs")
    page.locator(".opblock-summary", has_text="/predict").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("probabilities")
    page.goto(f"{url}logout")
    expect(page.locator("#login")).to_be_visible()
    assert page.url == url

    client = Client(url, auth=("boss", PASSWORD), verbose=False, analytics_enabled=False)
    assert "しかし" in client.predict(*PAIR.values(), api_name="/predict")["probabilities"]
    token = {"Authorization": f"Bearer {tsunagi('user', 'token', 'add', 'boss').stdout.strip()}"}
    client = Client(url, headers=token, verbose=False, analytics_enabled=False)
    assert client.predict("雨だ。", api_name="/check")["sentences"] == 1
    # The second is what a proxy sends that leaves the sub-path on.
    for base in url, f"{direct}/tsunagi/":
        with httpx.Client(base_url=base, headers=token, trust_env=False) as api:
            assert api.post("api/v1/predict", json=PAIR).json()["model"] == tiny
            assert api.get("api/v1/labels?project=pilot").json()["pairs"] == 1
            assert api.get("tsunagi/typing.js").is_success
    assert store.counts() == {}
