"""Count the work that a call does, which unlike its time is the same on every run.

Python looks for pending signals at each call and each turn of a loop, and a regular expression
does so after every few thousand steps. A signal that is always pending therefore counts both.
Copying and searching strings isn't counted: `benchmarks/readers.py` looks for that.
"""

import dis
import signal
from _thread import interrupt_main
from itertools import repeat

_LOOPS = {code for name, code in dis.opmap.items() if "JUMP" in name or name == "RESUME"}
_SLACK = (2000, 10)


def work_of(call, *arguments):
    """The steps in Python, and the further ones inside single calls into C."""
    pending = map(interrupt_main, repeat(signal.SIGINT))
    steps = inner_steps = 0
    last_frame, last_at, is_counting = None, 0, True

    def count(_signal, frame):
        nonlocal steps, inner_steps, last_frame, last_at
        at = frame.f_lasti
        if frame is last_frame and at == last_at and frame.f_code.co_code[at] not in _LOOPS:
            inner_steps += 1
        else:
            steps, last_frame, last_at = steps + 1, frame, at
        if is_counting:
            for _ in pending:  # after a plain call, Python would handle the signal right here
                break

    before = signal.signal(signal.SIGINT, count)
    try:
        next(pending)
        call(*arguments)
    finally:
        is_counting = False
        signal.signal(signal.SIGINT, before)
    return steps, inner_steps


def assert_linear(call, size):
    """Four times the size may take five times the work. Quadratic work would take sixteen."""
    call(size)  # imports and caches are no part of it
    small, large = work_of(call, size), work_of(call, 4 * size)
    for less, more, slack in zip(small, large, _SLACK, strict=True):
        assert more <= 5 * less + slack, (small, large)
