"""The suite's own guard, on a small suite that breaks its rules."""

import re

SUITE = """
import contextlib, subprocess, sys, pytest

def test_plain(): pass

def test_download():
    from huggingface_hub import hf_hub_download
    with contextlib.suppress(Exception):
        hf_hub_download("FacebookAI/xlm-roberta-base", "config.json")

def test_download_in_another_process():
    ask = "import os, urllib.request as r; r.urlopen(os.environ['HF_ENDPOINT'] + '/a/resolve/b')"
    subprocess.run([sys.executable, "-c", ask])

def test_playwright():
    from playwright.sync_api import sync_playwright
    with sync_playwright(): pass

@pytest.mark.large_model
def test_marked(): pass

@pytest.fixture
def browser(): pass

def test_with_the_fixture(browser): pass
"""


def test_an_unmarked_test_that_downloads_or_starts_a_browser_fails(python, tmp_path, monkeypatch):
    (tmp_path / "test_a.py").write_text(SUITE)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    told = python("-m", "pytest", "-p", "tests.marks", cwd=tmp_path).communicate()[0]
    assert re.findall(r"^(?:FAILED|ERROR) test_a.py::test_(\w+)", told, re.MULTILINE) == [
        "playwright",
        "download",
        "download_in_another_process",
    ]
    assert "lacks the mark browser" in told and "lacks the mark large_model" in told
    assert "2 deselected" in told
