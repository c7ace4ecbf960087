"""A model hub with nothing on it and an empty cache, for the tests that may download nothing."""

import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants


def point_the_hub_at(monkeypatch, address, cache):
    """For this process, which has read the variables already, and for those that it starts."""
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setenv("HF_ENDPOINT", address)
    monkeypatch.setenv("HF_HUB_CACHE", str(cache))


class EmptyHub(ThreadingHTTPServer):
    """`asked` has the path of each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _NotFound)
        self.asked = []
        self._cache = tempfile.TemporaryDirectory()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def stand_in(self, monkeypatch):
        self.asked.clear()
        point_the_hub_at(monkeypatch, f"http://127.0.0.1:{self.server_port}", self._cache.name)

    def close(self):
        self.shutdown()
        self.server_close()
        self._cache.cleanup()


class _NotFound(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_error(404)

    do_GET = do_HEAD

    def log_message(self, *_):
        pass
