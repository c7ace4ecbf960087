"""Against a small hub on this machine, with a cache of the test's own."""

import hashlib
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import try_to_load_from_cache

from connective.errors import DownloadError
from connective.inference.encoders import resuming
from connective.inference.encoders.download import download
from connective.inference.encoders.pretrained import load_pretrained
from connective.inference.encoders.spec import Base
from tests.empty_hub import point_the_hub_at

BASE = Base("FacebookAI/xlm-roberta-base", "c" * 40)
WEIGHTS = random.Random(0).randbytes(400_000)
ETAG, HALF = hashlib.sha256(WEIGHTS).hexdigest(), len(WEIGHTS) // 2


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """`starts` has the offset of each request for weights, which stop half way while it stalls."""
    small = dict.fromkeys(["config.json", "tokenizer_config.json", "tokenizer.json"], b"{}")
    hub = SimpleNamespace(starts=[], flowing=threading.Event(), takes_ranges=True)
    hub.files = small | {"model.safetensors": WEIGHTS}
    hub.flowing.set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if (content := hub.files.get(self.path.rpartition("/")[2])) is None:
                self.send_response(404)
                self.send_header("X-Error-Code", "EntryNotFound")
                self.end_headers()
                return 0, b""
            asked = self.headers.get("Range") if hub.takes_ranges else None
            start = int(asked.removeprefix("bytes=").rstrip("-")) if asked else 0
            self.send_response(206 if asked else 200)
            self.send_header("X-Repo-Commit", BASE.revision)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content) - start))
            if asked:
                self.send_header(
                    "Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}"
                )
            self.end_headers()
            return start, content[start:]

        def do_GET(self):
            start, content = self.do_HEAD()
            self.wfile.write(content[:HALF])
            if self.path.endswith((".safetensors", ".bin")):
                hub.starts.append(start)
                hub.flowing.wait(120)
            self.wfile.write(content[HALF:])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address, cache = f"http://127.0.0.1:{server.server_port}", tmp_path / "cache"
        point_the_hub_at(monkeypatch, address, cache)
        hub.cache, hub.blobs = cache, cache / "models--FacebookAI--xlm-roberta-base/blobs"
        hub.blobs.mkdir(parents=True)
        hub.partial = hub.blobs / f"{ETAG}.incomplete"
        yield hub
        hub.flowing.set()
        server.shutdown()


def assert_whole_and_tidy(hub):
    weights = try_to_load_from_cache(BASE.name, "model.safetensors", revision=BASE.revision)
    assert Path(weights).read_bytes() == WEIGHTS
    assert not list(hub.cache.rglob("*.incomplete"))


def test_a_killed_download_goes_on_from_where_it_was(hub, python, wait_until):
    hub.flowing.clear()
    process = python(
        "-c",
        "import huggingface_hub.constants as c; c.DOWNLOAD_CHUNK_SIZE = 50_000\n"
        f"from connective.inference.encoders.download import Base, download; download({BASE!r})",
    )
    wait_until(lambda: hub.partial.exists() and hub.partial.stat().st_size == HALF)
    process.kill()
    process.wait()
    hub.flowing.set()
    progress = []
    download(BASE, lambda *sizes: progress.append(sizes))
    assert hub.starts == [0, HALF]
    assert (progress[0], progress[-1]) == ((HALF, len(WEIGHTS)), (len(WEIGHTS), len(WEIGHTS)))
    assert_whole_and_tidy(hub)


@pytest.mark.parametrize(
    ("left", "takes_ranges", "starts"),
    [
        (bytes(1000), True, [1000, 0]),
        (WEIGHTS + b"more", True, [0]),
        (WEIGHTS, True, []),
        (WEIGHTS[:1000], False, [0]),
    ],
    ids=["damaged", "too long", "whole", "no ranges"],
)
def test_whatever_was_left_the_weights_come_out_right(hub, left, takes_ranges, starts):
    hub.takes_ranges = takes_ranges
    hub.partial.write_bytes(left)
    download(BASE)
    assert hub.starts == starts
    assert_whole_and_tidy(hub)


def test_two_at_once_download_it_once(hub, wait_until):
    hub.flowing.clear()
    with ThreadPoolExecutor(2) as threads:
        both = [threads.submit(download, BASE) for _ in range(2)]
        wait_until(lambda: hub.starts)
        hub.flowing.set()
    assert ([each.exception() for each in both], hub.starts) == ([None, None], [0])
    assert_whole_and_tidy(hub)


def test_litter_is_cleared_but_not_what_another_program_has(hub):
    download(BASE)
    in_hand, unrelated = hub.blobs / "abc.12345678.incomplete", hub.cache / "models--a--b/blobs"
    unrelated.mkdir(parents=True)
    kept = {in_hand, unrelated / "abc.12345678.incomplete"}
    for file in *kept, hub.partial, hub.blobs / f"{ETAG}.0a1b2c3d.incomplete":
        file.write_bytes(b"part")
    with resuming._lock_of(hub.blobs / "abc"):
        download(BASE)
    assert set(hub.cache.rglob("*.incomplete")) == kept


def test_a_disk_without_room_is_named_before_it_is_filled(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=1e9, free=HALF))
    with pytest.raises(DownloadError, match=f"the disk that holds {hub.cache} is full"):
        download(BASE)
    assert hub.starts == []
    hub.partial.write_bytes(WEIGHTS[:HALF])
    download(BASE)
    assert_whole_and_tidy(hub)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_disk_that_fills_meanwhile_is_named(hub):
    hub.partial.symlink_to("/dev/full")
    with pytest.raises(DownloadError, match=f"{hub.cache} is full .No space left") as raised:
        download(BASE)
    assert "connection" not in str(raised.value)


def test_any_other_model_resumes_too(hub, tiny):
    hub.files = {file.name: file.read_bytes() for file in Path(tiny).iterdir()}
    weights, blobs = hub.files["model.safetensors"], hub.cache / "models--someone--tiny/blobs"
    blobs.mkdir(parents=True)
    (blobs / f"{hashlib.sha256(weights).hexdigest()}.incomplete").write_bytes(weights[:1000])
    tokenizer, _ = load_pretrained("someone/tiny", None, torch.float32)
    assert (hub.starts, tokenizer.mask_token) == ([1000], "[MASK]")
