import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from playwright.sync_api import expect

PASSWORD = "long enough"


def site_that_frames(url):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{url}" width="1000" height="900"></iframe>'.encode())

    site = ThreadingHTTPServer(("127.0.0.1", 0), Page)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    return site


def test_a_visitor_corrects_in_another_sites_frame_and_an_admin_accepts(
    serve, visit, store, tiny, monkeypatch, tmp_path
):
    monkeypatch.setenv("TSUNAGI_ADMIN_PASSWORD", PASSWORD)
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(cache := tmp_path / "cache"))
    url = serve("--model", tiny, "--demo")[1]
    admin = visit(url)
    expect(admin.get_by_role("tab", name="Data")).to_be_hidden()
    admin.get_by_role("link", name="Log in").click()
    admin.locator("#login [name=username]").fill("admin")
    admin.locator("#login [name=password]").fill(PASSWORD)
    admin.keyboard.press("Enter")
    expect(admin.locator("#visitor")).to_contain_text("admin")

    # In the admin's own browser: the frame must not get their login.
    outer = admin.context.new_page()
    with site_that_frames(url) as site:
        outer.goto(f"http://localhost:{site.server_port}")
        site.shutdown()
    frame = outer.frame_locator("iframe")
    expect(frame.locator("#visitor")).to_contain_text("Demo")
    frame.locator("#first").get_by_role("textbox").fill("机は安い")
    frame.locator("#second").get_by_role("textbox").fill("<b>本</b>は高い")
    frame.locator("#choose-none").click()
    expect(frame.locator("#saved")).to_contain_text("Sent for an admin to review: なし")
    frame.get_by_role("tab", name="Check").click()
    frame.locator("#manuscript textarea").fill("皿は安い。例えば、鍵は高い。")
    expect(frame.locator("#manuscript .joint[data-kind=unlikely]")).to_have_text("例えば")
    assert store.counts() == {}

    admin.bring_to_front()
    admin.get_by_role("tab", name="Review").click()
    expect(admin.locator(".suggestion")).to_contain_text("<b>本</b>は高い")
    admin.get_by_role("button", name="Accept").click()
    expect(admin.locator(".suggestion")).to_have_count(0)
    assert store.counts() == {"なし": 1}

    file = {"path": f"{url}/health", "meta": {"_type": "gradio.FileData"}}
    with httpx.Client(base_url=url, trust_env=False) as visitor:
        refused = [
            visitor.post("/gradio_api/upload", files={"files": b"x"}),
            visitor.post("/gradio_api/queue/join", json={"data": [{"state": [file]}]}),
            visitor.get(f"/gradio_api/file={url}/health"),
            visitor.get("/gradio_api/deep_link?session_hash=x"),
            visitor.get("/export/labels.jsonl"),
        ]
        assert {answer.status_code for answer in refused} == {403}
        assert visitor.post("/gradio_api/queue/join", content=b" " * (5 << 20)).status_code == 413
        assert visitor.get("/api/v1/labels").status_code == 401
        assert "tsunagiLogin.ask(" in visitor.get("/?project=other").text
        label = {"first": "犬だ", "second": "猫だ", "connective": "また"}
        assert visitor.post("/api/v1/labels", json=label).status_code == 202
        visitor.cookies = {cookie["name"]: "ended" for cookie in admin.context.cookies()}
        assert visitor.post("/api/v1/labels", json=label).status_code == 401
    assert not [path for path in cache.rglob("*") if path.is_file()]
