"""With long work held up for as long as the test likes, all else must still be answered."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
from gradio_client import Client

from tests.toys import toy_pairs

# The real server, where a long step that never ends has the turn until SIGUSR1 comes.
HELD_UP = """
import signal, app
from connective.inference.encoders.turns import TURNS
step = TURNS.take()
step.__enter__()
signal.signal(signal.SIGUSR1, lambda *_: step.__exit__(None, None, None))
app.main()
"""
TEXT = "机は安い。しかし、本は高い。だから、犬は安い。しかし、猫は高い。"
PAIRS = [{"first": pair.first, "second": pair.second} for pair in toy_pairs(3)]
LONG_WORK = [
    *[("/api/v1/check", {"text": TEXT})] * 45,
    *[("/api/v1/predict", PAIRS)] * 20,
    *[("/gradio_api/run/check_step", {"data": ["mark", {"draft": {"text": TEXT}}]})] * 105,
]


def test_predictions_saves_and_health_go_before_any_number_of_checks(python, wait_until):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = python("-P", "-c", HELD_UP, "--port", port, "--model", "compact")
    server.stdout.readline()
    url, sent = f"http://127.0.0.1:{port}", []
    unlimited = httpx.Limits(max_connections=None)

    def note_when_sent(event, _details):
        if event == "http11.send_request_body.complete":
            sent.append(event)

    with (
        ThreadPoolExecutor(len(LONG_WORK)) as threads,
        httpx.Client(base_url=url, trust_env=False, timeout=120, limits=unlimited) as http,
    ):
        wait_until(lambda: http.get("/health").is_success)
        client = Client(url, verbose=False, analytics_enabled=False)
        checks = [client.submit(TEXT, api_name="/check") for _ in range(3)]
        long_work = [
            threads.submit(http.post, path, json=body, extensions={"trace": note_when_sent})
            for path, body in LONG_WORK
        ]
        wait_until(lambda: len(sent) == len(LONG_WORK))

        pair = {"first": "雨が降った。", "second": "試合は続いた。"}
        assert http.get("/health").status_code == 200
        assert http.post("/api/v1/predict", json=pair).json()["probabilities"]
        assert http.post("/api/v1/labels", json=pair | {"connective": "だが"}).status_code == 201
        assert client.submit("犬だ。", "猫だ。", api_name="/predict").result(120)["probabilities"]
        assert client.submit("朝だ。", "眠い。", "でも", api_name="/label").result(120)["label_id"]
        assert not any(each.done() for each in [*checks, *long_work])

        server.send_signal(signal.SIGUSR1)
        assert [check.result(120)["sentences"] for check in checks] == [4] * 3
        unanswered = {path for path, _ in LONG_WORK}
        for each in as_completed(long_work):
            assert each.result().status_code == 200
            if not (unanswered := unanswered - {each.result().url.path}):
                break
        server.kill()  # the rest would only take time
