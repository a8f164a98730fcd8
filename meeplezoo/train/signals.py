"""Stopping when asked to: by Ctrl-C, a closing terminal, a scheduler or a launcher."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

# Kubernetes and Slurm end a job with SIGTERM. Slurm's --signal warns with SIGUSR1 or SIGUSR2,
# a limit on CPU time sends SIGXCPU, and torchrun passes on SIGHUP and SIGQUIT as well.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGBREAK")
STOP_SIGNALS = tuple(getattr(signal, name) for name in _NAMES if hasattr(signal, name))
# All three kill the process 30 seconds later by default, and the save must fit in those too.
_SECONDS_TO_FINISH = 5.0
# A launcher passes on a Ctrl-C that the terminal has already delivered.
_SECONDS_OF_ECHO = 0.3


class StopRequests:
    """A signal handler. A repeated signal changes nothing, except for a second Ctrl-C."""

    def __init__(self) -> None:
        self.received: list[int] = []
        #: Whether a signal waits to be noticed. Otherwise it raises `KeyboardInterrupt`.
        self.defers = False
        #: Whether Ctrl-C waits too. Until there is work to save, it need not.
        self.defers_ctrl_c = False
        self._first_at = 0.0
        self._process = os.getpid()

    @property
    def is_asked(self) -> bool:
        return bool(self.received)

    @property
    def is_overdue(self) -> bool:
        """Whether the rollout or evaluation at hand should be given up."""
        return self.is_asked and time.monotonic() - self._first_at >= _SECONDS_TO_FINISH

    @property
    def is_of_this_process(self) -> bool:
        return os.getpid() == self._process

    def __call__(self, number: int, _: Any) -> None:
        if not self.is_of_this_process:  # A forked worker has nothing to save.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        is_first, is_ctrl_c = not self.received, number == signal.SIGINT
        if is_first:
            self._first_at = time.monotonic()
        is_repeated = number in self.received
        self.received.append(number)
        if is_first and not (self.defers_ctrl_c if is_ctrl_c else self.defers):
            raise KeyboardInterrupt
        if is_ctrl_c and is_repeated and time.monotonic() - self._first_at > _SECONDS_OF_ECHO:
            raise KeyboardInterrupt

    @contextlib.contextmanager
    def while_training(self) -> Iterator[None]:
        before, self.defers_ctrl_c = self.defers_ctrl_c, True
        try:
            yield
        finally:
            self.defers_ctrl_c = before


@contextlib.contextmanager
def as_interrupts() -> Iterator[None]:
    """The first signal of any kind acts as Ctrl-C does."""
    heard = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    with _handled(StopRequests(), {*heard, signal.SIGTERM}):
        yield


@contextlib.contextmanager
def stop_requests() -> Iterator[StopRequests]:
    """Signals are noted, for a run to act on. Nested uses share what has been noted.

    A handler of the caller's own, such as one that requeues the job, is called afterwards.
    """
    outer = signal.getsignal(signal.SIGTERM)
    is_shared = isinstance(outer, StopRequests) and outer.is_of_this_process and _in_main_thread()
    requests: Any = outer if is_shared else StopRequests()
    hang_up = getattr(signal, "SIGHUP", None)
    is_under_nohup = hang_up and signal.getsignal(hang_up) == signal.SIG_IGN
    numbers = {number for number in STOP_SIGNALS if number != hang_up or not is_under_nohup}
    deferred, requests.defers = requests.defers, True
    try:
        with _handled(requests, numbers) as before:
            yield requests
    finally:
        requests.defers = deferred
    for number in dict.fromkeys(requests.received):
        handler = before.get(number)
        is_callers_own = callable(handler) and not isinstance(handler, StopRequests)
        if is_callers_own and handler is not signal.default_int_handler:
            signal.raise_signal(number)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextlib.contextmanager
def _handled(requests: StopRequests, numbers: set[int]) -> Iterator[dict[int, Any]]:
    """Yields the handlers of before. Only the main thread can have any."""
    # None is a handler that was set outside Python, and could not be put back.
    ours = [number for number in numbers if signal.getsignal(number) is not None]
    before = {number: signal.signal(number, requests) for number in ours if _in_main_thread()}
    try:
        yield before
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
