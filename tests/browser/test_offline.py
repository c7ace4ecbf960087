import hashlib
import json
import shutil
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from playwright.sync_api import expect
from transformers import AutoModelForMaskedLM

from connective import Predictor
from connective.inference.versions.registry import Registry
from db.transfer.importing import import_labels
from tests.conftest import ROOT
from tests.toys import toy_pairs, write_pairs


@dataclass
class Hub:
    """It is down until it has a `folder`, and then holds the weights half sent until `finish`."""

    asked: list = field(default_factory=list)
    folder: Path | None = None
    finish: threading.Event = field(default_factory=threading.Event)


@pytest.fixture
def hub(monkeypatch):
    """For the processes that a test starts."""
    hub = Hub()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            hub.asked.append(self.path)
            if not hub.folder:
                return self.send_error(503)
            file = hub.folder / self.path.rpartition("/")[2]
            self.send_response(200)
            self.send_header("X-Repo-Commit", hub.folder.name)
            self.send_header("ETag", hashlib.sha1(file.name.encode()).hexdigest())
            self.send_header("Content-Length", str(file.stat().st_size))
            self.end_headers()
            return file

        def do_GET(self):
            if file := self.do_HEAD():
                with file.open("rb") as content:
                    self.wfile.write(content.read(300 << 20))
                    if file.suffix == ".safetensors":
                        hub.finish.wait(120)
                    shutil.copyfileobj(content, self.wfile)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield hub
        hub.finish.set()
        server.shutdown()


@pytest.fixture
def nothing_cached(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    yield
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


@pytest.fixture
def labels(store, tmp_path):
    pairs = toy_pairs(12, しかし="だが")
    import_labels(store, write_pairs(tmp_path / "labels.jsonl", pairs))


def predict(python, *options):
    arguments = "predict", "雨が降った。", "試合は続いた。", "--json", *options
    command = python(ROOT / "app.py", *arguments, stderr=subprocess.PIPE)
    return command.communicate()


def downloaded(settings, name):
    Predictor.load(name)
    base = Registry(settings).base_of(name)
    return Path(try_to_load_from_cache(base.name, "config.json", revision=base.revision)).parent


@pytest.mark.usefixtures("nothing_cached", "labels")
@pytest.mark.large_model
def test_compact_answers_during_the_download_and_retrain_waits(serve, visit, settings, hub):
    hub.folder, registry = downloaded(settings, "fast"), Registry(settings)
    registry.activate("fast")
    page = visit(serve("--host", "127.0.0.1")[1])
    expect(page.locator("#arriving")).to_contain_text("0.3 / 1.1 GB")
    expect(page.locator("#arriving")).to_contain_text("“compact”, answers meanwhile")
    page.get_by_role("button", name="私は犬が好き").click()
    expect(page.locator("#headline")).to_contain_text("compact, for now")

    page.get_by_role("tab", name="Train").click()
    page.locator("#retrain").click()
    expect(page.locator("#train")).to_contain_text("Waiting for the model's download")
    hub.finish.set()
    expect(page.locator("#verdict")).to_contain_text("v1 is live", timeout=180_000)
    assert (registry.stored(), registry.root_of("v1")) == (["v1"], "fast")
    expect(page.locator("#arriving")).to_have_count(0)
    page.get_by_role("tab", name="Predict").click()
    expect(page.locator("#model")).to_have_text("v1")


@pytest.mark.usefixtures("nothing_cached")
def test_the_page_says_that_the_download_failed(serve, visit, settings):
    page = visit(serve("--host", "127.0.0.1")[1])
    expect(page.locator("#offline")).to_contain_text("“default” couldn't be loaded")
    page.get_by_role("button", name="私は犬が好き").click()
    expect(page.locator("#model")).to_have_text("compact")
    page.get_by_role("tab", name="Train").click()
    page.locator("button[data-version=fast]").click()
    expect(page.locator("#train")).to_contain_text("Can't load the model")
    assert Registry(settings).live() == "default"  # so the next start tries again
    page.locator("button[data-version=compact]").click()
    expect(page.locator("#offline")).to_have_count(0)


@pytest.mark.usefixtures("nothing_cached", "labels")
def test_nothing_is_checked_measured_or_trained_on_the_stand_in(
    python, tsunagi, settings, tmp_path
):
    (tmp_path / "a.md").write_text("雨が降った。しかし、試合は続いた。\n", encoding="utf-8")
    for name, file, status in ("check", "a.md", 2), ("evaluate", "labels.jsonl", 1):
        command = python(ROOT / "app.py", name, tmp_path / file, stderr=subprocess.PIPE)
        out, err = command.communicate()
        assert (command.returncode, out) == (status, "")
        assert "--model compact needs no download" in err
    assert "activate compact first" in tsunagi("retrain").stderr
    assert Registry(settings).stored() == []


@pytest.mark.usefixtures("nothing_cached")
def test_a_command_falls_back_too_unless_it_names_a_model(python, hub):
    out, err = predict(python)
    assert json.loads(out)["model"] == "compact"
    assert "compact answers instead" in err
    assert len(hub.asked) == 1
    out, err = predict(python, "--model", "default")
    assert not out
    assert "Error: Can't load the model" in err
    assert len(hub.asked) == 2


@pytest.mark.usefixtures("nothing_cached")
@pytest.mark.large_model
def test_an_interrupted_download_is_finished_by_the_next_start(python, settings, hub, wait_until):
    hub.folder = downloaded(settings, "fast")
    command = python(ROOT / "app.py", "predict", "雨だ", "寒い", "--model", "fast")
    wait_until(lambda: sum(path.endswith(".safetensors") for path in hub.asked) > 1)
    command.kill()
    hub.finish.set()
    out, err = predict(python, "--model", "fast")
    assert (json.loads(out)["model"], "100%" in err) == ("fast", True)


@pytest.mark.usefixtures("nothing_cached")
def test_a_base_with_only_bin_weights_makes_no_request(python, tiny, hub, tmp_path):
    cached = tmp_path / "cache/models--someone--old"
    snapshot = shutil.copytree(tiny, cached / "snapshots" / ("0" * 40))
    torch.save(
        AutoModelForMaskedLM.from_pretrained(tiny).state_dict(), snapshot / "pytorch_model.bin"
    )
    (snapshot / "model.safetensors").unlink()
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(snapshot.name)
    out, _ = predict(python, "--model", "someone/old")
    assert (json.loads(out)["model"], hub.asked) == ("someone/old", [])


@pytest.mark.large_model
def test_a_downloaded_model_makes_no_request(python, settings, hub):
    downloaded(settings, "fast")
    out, _ = predict(python, "--model", "fast", "--precision", "fp32")
    assert (json.loads(out)["model"], hub.asked) == ("fast", [])
