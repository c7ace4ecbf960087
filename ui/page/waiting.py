"""Work that takes a while, as a stream of states that show its progress."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from ui.page.panel import State

Result = TypeVar("Result")

_REPORT_EVERY = 0.5  # seconds


def with_progress(
    work: Callable[[Callable[[int], None]], Result], total: int
) -> Generator[State, None, Result]:
    """Use with `yield from`. `work` is given a function to call with each amount done."""
    amounts: list[int] = []
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work, amounts.append)
        while not future.done():
            yield {"progress": sum(amounts) / max(1, total)}
            wait([future], _REPORT_EVERY)
        return future.result()
