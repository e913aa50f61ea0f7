"""Keeping the window alive beside a thread that runs Python.

Most calls to Qt give up the interpreter's lock, and a busy thread returns it only after 5 ms.
Drawing one plot would wait for that dozens of times.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

SHORT_TURN_SECONDS = 5e-5

_lock = Lock()
#: One item for each thread at work; the first is the interval to go back to.
_former: list[float] = []


@contextmanager
def short_turns() -> Iterator[None]:
    """Have threads take short turns, until the last such block ends."""
    with _lock:
        _former.append(sys.getswitchinterval())
        sys.setswitchinterval(SHORT_TURN_SECONDS)
    try:
        yield
    finally:
        with _lock:
            sys.setswitchinterval(_former.pop())
