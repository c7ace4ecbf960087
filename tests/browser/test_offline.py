import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from connective import Predictor
from connective.registry import SHIPPED, Registry
from db.importing import import_labels
from tests.conftest import ROOT
from tests.toys import toy_pairs, write_pairs


@pytest.fixture
def broken_hub(monkeypatch):
    """A hub that is down, for the processes that a test starts. Gives the paths asked for."""
    asked = []

    class Down(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(503)

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Down) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        yield asked
        hub.shutdown()


@pytest.fixture
def nothing_cached(broken_hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def labels(store, tmp_path):
    pairs = toy_pairs(120, しかし="だが")
    import_labels(store.database, write_pairs(tmp_path / "labels.jsonl", pairs))


def predict(python, *options):
    arguments = "predict", "雨が降った。", "試合は続いた。", "--json", *options
    command = python(ROOT / "app.py", *arguments, stderr=subprocess.PIPE)
    return command.communicate()


@pytest.mark.usefixtures("nothing_cached", "labels")
def test_the_page_starts_on_the_compact_model_and_says_so(serve, visit, settings):
    page = visit(serve("--host", "127.0.0.1")[1])
    expect(page.locator("#offline")).to_contain_text("“default” couldn't be downloaded")
    page.get_by_role("button", name="私は犬が好き").click()
    expect(page.locator("#model")).to_have_text("compact")
    assert Registry(settings).live() == "default"  # so the next start tries again

    page.get_by_role("tab", name="Train").click()
    page.locator("button[data-version=default]").click()
    expect(page.locator("#train")).to_contain_text("Can't load the model")
    expect(page.locator("#offline")).to_be_visible()

    page.locator("#retrain").click()
    expect(page.locator("#verdict")).to_contain_text("went live. Against compact", timeout=120_000)
    assert Registry(settings).history() == ["default", "v1"]
    assert Predictor.load("compact").can_lend_encoder_to("v1")
    expect(page.locator("#small")).to_contain_text("activate “default” and Retrain")
    page.locator("#roll-back").click()
    expect(page.locator("#train")).to_contain_text("Can't load the model")
    assert Registry(settings).live() == "v1"


@pytest.mark.usefixtures("nothing_cached", "labels")
def test_a_retrained_stand_in_does_not_replace_your_own_version(tsunagi, settings):
    shutil.copytree(SHIPPED["default"], settings.models / "v1")
    Registry(settings).activate("v1")
    assert "compared with compact, and your live v1 may be better" in tsunagi("retrain").stdout
    assert Registry(settings).live() == "v1"


@pytest.mark.usefixtures("nothing_cached")
def test_a_command_falls_back_too_unless_it_names_a_model(python, broken_hub):
    out, err = predict(python)
    assert json.loads(out)["model"] == "compact"
    assert "compact answers instead" in err
    assert len(broken_hub) == 1
    out, err = predict(python, "--model", "default")
    assert not out
    assert "Error: Can't load the model" in err
    assert len(broken_hub) == 2


def test_a_downloaded_model_makes_no_request(python, request):
    Predictor.load("default")
    asked = request.getfixturevalue("broken_hub")
    out, _ = predict(python, "--precision", "fp32")
    assert (json.loads(out)["model"], asked) == ("default", [])
