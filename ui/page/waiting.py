"""Work that takes a while, as a stream of states that show its progress."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from ui.page.panel import State

Result = TypeVar("Result")

_REPORT_EVERY = 0.5  # seconds


def with_progress(
    work: Callable[[Callable[[int, int], None]], Result],
) -> Generator[State, None, Result]:
    """Use with `yield from`. `work` reports each amount done, with the total."""
    shares: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work, lambda more, total: shares.append(more / max(1, total)))
        while not future.done():
            yield {"progress": sum(shares)}
            wait([future], _REPORT_EVERY)
        return future.result()
