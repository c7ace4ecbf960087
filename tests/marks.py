"""Which tests a run takes, and the check that a test needs no more than its marks say."""

import pytest

from tests.empty_hub import EmptyHub

MARKS = {
    "browser": "drives Chromium; every test that uses the `browser` fixture has this mark",
    "large_model": "needs XLM-R's weights, which are downloaded once",
}
_UNMARKED = f"not ({' or '.join(MARKS)})"
_HUB = pytest.StashKey[EmptyHub]()


def pytest_addoption(parser):
    parser.addoption(
        "--all", action="store_true", help="also run the tests that need a large model or a browser"
    )
    parser.addoption(
        "--fail-on-skip", action="store_true", help="for CI, where nothing may be missing"
    )


def pytest_configure(config):
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    if not (config.option.all or config.option.markexpr):
        config.option.markexpr = _UNMARKED
    config.stash[_HUB] = EmptyHub()
    config.add_cleanup(config.stash[_HUB].close)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A hook, since a fixture would come too late for the fixtures that a module shares."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        # Or gradio_client calls the hub. Its variable is left for the product to set.
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        if not item.get_closest_marker("large_model"):
            item.config.stash[_HUB].stand_in(monkeypatch)
            monkeypatch.setenv("PIP_NO_INDEX", "1")
        if not item.get_closest_marker("browser"):
            # Playwright then can't start, and its error shows this text.
            monkeypatch.setenv("PLAYWRIGHT_NODEJS_PATH", "this test lacks the mark browser")
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and item.config.getoption("--fail-on-skip"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    # The product answers with a small model when a download fails, so the test may have passed.
    if call.when == "teardown" and (asked := item.config.stash[_HUB].asked):
        report.outcome = "failed"
        report.longrepr = f"This test lacks the mark large_model, and asked the hub for {asked[0]}"
        asked.clear()
    return report


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == _UNMARKED:
        terminalreporter.line("Add --all to run the tests that need a large model or a browser.")


@pytest.fixture
def unknown_models(pytestconfig):
    """For a test that names a model which the hub doesn't have, and so may ask for it."""
    yield
    pytestconfig.stash[_HUB].asked.clear()
