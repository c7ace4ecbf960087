"""What a button of the Train tab had to say, shown only for as long as it is true.

The tab redraws every second, while jobs end and labels come from elsewhere.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from connective.errors import Message, TsunagiError
from ui.page.panel import State, bench_of
from workbench.bench import Workbench
from workbench.models.retraining import situation


def tell(state: State, act: Callable[[Workbench], object], *, about_labels: bool = False) -> State:
    """Run an action, and keep its error or its message with the situation that it was said in."""
    bench = bench_of(state)
    try:
        said, is_error = act(bench), False
    except TsunagiError as error:
        said, is_error = error.message, True
    if not isinstance(said, Message):
        return {}
    as_of = asdict(situation(bench))
    if not about_labels:  # or a team's labels would clear it before it had been read
        del as_of["labels"]
    return {"notice": {"said": said, "is_error": is_error, "as_of": as_of}}


def current_news(state: State) -> dict[str, Any] | None:
    news = state.get("notice")
    if news and news["as_of"].items() <= asdict(situation(bench_of(state))).items():
        return dict(news)
    return None
