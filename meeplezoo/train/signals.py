"""Stopping a run when it is asked to."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def stop_requests() -> Iterator[list[int]]:
    """A list of the signals so far. The first asks to save and stop; a second ends it at once."""
    received: list[int] = []

    def receive(number: int, _: Any) -> None:
        if received and number != hang_up:  # A closing terminal may send that one twice.
            raise KeyboardInterrupt
        received.append(number)

    hang_up, numbers = getattr(signal, "SIGHUP", None), [signal.SIGINT, signal.SIGTERM]
    if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN:  # Not under nohup.
        numbers.append(hang_up)
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, receive) for number in numbers * in_main_thread}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
