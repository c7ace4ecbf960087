import socket

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError


def test_predict_and_label_over_http(serve, store, monkeypatch, tiny):
    with socket.socket() as closed, monkeypatch.context() as servers:
        closed.bind(("127.0.0.1", 0))
        servers.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        for name in "no_proxy", "NO_PROXY":
            servers.delenv(name, raising=False)
        servers.setenv("TSUNAGI_ALLOWED_HOSTS", "proxy.example")
        server, url = serve("--model", tiny, "--no-login")
    for headers, status in [
        ({"Host": "other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Host": "proxy.example", "Origin": "https://proxy.example"}, 200),
    ]:
        for path in "/export/labels.jsonl", "/config":
            assert httpx.get(url + path, headers=headers, trust_env=False).status_code == status

    client = Client(url, verbose=False, analytics_enabled=False)
    prediction = client.predict("机は安い", "本は高い", api_name="/predict")
    assert next(iter(prediction["probabilities"])) == "しかし"
    chosen = client.predict(
        "机は安い", "本は高い", candidates=["また", "でも"], api_name="/predict"
    )
    assert list(chosen["probabilities"]) == ["でも", "また"]
    with pytest.raises(AppError, match="first sentence is empty"):
        client.predict("", "本は高い", api_name="/predict")
    with pytest.raises(AppError, match="isn't a known connective"):
        client.predict("机は安い", "本は高い", "しかーし", api_name="/label")

    row = client.predict(
        "机は安い", "でも、本は高い", "だが", also_fits=["でも"], api_name="/label"
    )
    server.kill()
    assert (row["second"], row["typed"], row["model_said"]) == (
        "本は高い",
        "でも、本は高い",
        "しかし",
    )
    assert [event.label.words for event in store.current()] == [["だが", "でも"]]
