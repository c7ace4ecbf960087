"""Who gets the processor: answers that someone is waiting for, and then long work by turns.

Work counts as long unless it says otherwise, so a new kind of it can't hold up a prediction.
"""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

_goes_first = ContextVar("goes_first", default=False)


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._going_first = 0
        self._line: deque[object] = deque()  # the one at its head has the turn

    def take(self) -> AbstractContextManager[None]:
        """Hold it for one short step, such as a batch. A step must not take another turn."""
        return self._at_once() if _goes_first.get() else self._in_line()

    @contextmanager
    def _at_once(self) -> Iterator[None]:
        with self._changed:
            self._going_first += 1
        try:
            yield
        finally:
            with self._changed:
                self._going_first -= 1
                self._changed.notify_all()

    @contextmanager
    def _in_line(self) -> Iterator[None]:
        place = object()
        try:
            with self._changed:
                self._line.append(place)
                self._changed.wait_for(lambda: self._line[0] is place and not self._going_first)
            yield
        finally:
            with self._changed:
                self._line.remove(place)
                self._changed.notify_all()


TURNS = Turns()  # one for the process, since all its models share the cores


@contextmanager
def going_first() -> Iterator[None]:
    """What this thread encodes meanwhile waits in no line, and long work pauses for it."""
    before = _goes_first.set(True)
    try:
        yield
    finally:
        _goes_first.reset(before)
