"""The thread pool: runs a kernel over many games on several threads.

Numba's `prange` does not survive a fork, and waking a sleeping thread costs about as much as
stepping a few hundred games. So each process keeps its own helper threads, which linger in
compiled code for a moment after a job and catch the next one at once. Threads claim chunks of
games one by one, so a late helper delays nobody.

With a small torch network between steps, 1,024 games with hints run 21% to 22% faster than on a
`ThreadPoolExecutor` (`benchmarks/tricks.py`, two cores).
"""

import atexit
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from meeplezoo.core.compiling import entry
from meeplezoo.core.errors import whole_number
from meeplezoo.core.memory import add_atomically, read_atomically

MAX_THREADS = 1024
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")
_CHUNKS_PER_THREAD = 16
_SPINS = 300_000  # Reads of a counter before a thread gives up its core: about 0.2 ms.
_DONE, _FIRST_CLAIM = 0, 8


def checked_threads(threads: int | None) -> int:
    """None means as many as OMP_NUM_THREADS says, or else every core that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    return threads_in_environment() or cores()


def threads_in_environment() -> int | None:
    """Launchers and schedulers set these to keep processes off each other's cores."""
    texts = (os.environ.get(name, "").partition(",")[0].strip() for name in _THREAD_VARIABLES)
    counts = [int(text) for text in texts if text.isdecimal() and int(text) > 0]
    return min(*counts, MAX_THREADS) if counts else None


def cores() -> int:
    """Those that this process may use, within its affinity and its container's CPU quota."""
    import joblib  # Here, because a given thread count spares its import.

    return joblib.cpu_count()


class ParallelKernel:
    """`work(start, stop, *arguments)`, a kernel over a range of games, callable from Python.

    `grain` is the fewest games that are worth a thread of their own.
    """

    def __init__(self, work: Callable[..., None], grain: int) -> None:
        self._grain = grain

        def run_chunks(
            board: Any, jobs: Any, thread: int, threads: int, games: int, arguments: Any
        ) -> bool:
            job = add_atomically(jobs, 0, 1) if thread == 0 else board[_DONE + 1]
            chunks = len(board) - _FIRST_CLAIM
            home, finished = thread * chunks // threads, 0
            for turn in range(chunks):
                # Its own chunks first, which its core has cached; then others', from their ends.
                own = turn < chunks // threads
                chunk = (home + (turn if own else chunks // threads - 1 - turn) + chunks) % chunks
                if add_atomically(board, _FIRST_CLAIM + chunk, 1) == 0:
                    work(chunk * games // chunks, (chunk + 1) * games // chunks, *arguments)
                    finished += 1
            add_atomically(board, _DONE, finished)
            for _ in range(_SPINS):
                if thread == 0 and read_atomically(board, _DONE) == chunks:
                    return True
                if thread > 0 and read_atomically(jobs, 0) > job:
                    break
            return False

        run_chunks.__name__ = work.__name__
        self._compiled = entry(run_chunks)

    def __call__(self, threads: int, games: int, *arguments: Any) -> None:
        threads = min(threads, games // self._grain)
        pool = _pool
        if threads > 1 and pool.busy.acquire(blocking=False):
            try:
                pool.run(self._compiled, threads, games, arguments)
            finally:
                pool.busy.release()
        else:
            self._compiled(np.zeros(_FIRST_CLAIM + 1, np.int64), _UNWATCHED, 0, 1, games, arguments)


class _ThreadPool:
    def __init__(self) -> None:
        self.busy = threading.Lock()
        self._jobs = np.zeros(8, np.int64)
        self._job: tuple[Any, ...] | None = None
        self._helpers: list[tuple[threading.Thread, threading.Lock]] = []
        self._is_shut_down = False

    def run(self, compiled: Any, threads: int, games: int, arguments: tuple[Any, ...]) -> None:
        while len(self._helpers) < threads - 1:
            self._add_helper()
        if not compiled.overloads:  # Compile before any helper can ask for the same.
            compiled(np.zeros(_FIRST_CLAIM + 1, np.int64), _UNWATCHED, 0, 1, 0, arguments)
        chunks = min(games, threads * _CHUNKS_PER_THREAD)
        board = np.zeros(_FIRST_CLAIM + chunks, np.int64)
        board[_DONE + 1] = self._jobs[0] + 1
        failures: list[BaseException] = []
        self._job = (compiled, board, threads, games, arguments, failures)
        for _, alarm in self._helpers[: threads - 1]:
            if alarm.locked():
                alarm.release()
        try:
            done = compiled(board, self._jobs, 0, threads, games, arguments)
            while not done and not failures and board[_DONE] < chunks:
                time.sleep(0.0001)
        finally:
            self._job = None
        if failures:
            raise failures[0]

    def _add_helper(self) -> None:
        alarm = threading.Lock()
        alarm.acquire()
        number = len(self._helpers) + 1
        helper = threading.Thread(
            target=self._serve, args=(number, alarm), name=f"meeplezoo-{number}", daemon=True
        )
        helper.start()
        self._helpers.append((helper, alarm))

    def _serve(self, thread: int, alarm: threading.Lock) -> None:
        while alarm.acquire() and not self._is_shut_down:
            self._help(thread, self._job)

    def _help(self, thread: int, job: tuple[Any, ...] | None) -> None:
        if job is not None:
            compiled, board, threads, games, arguments, failures = job
            try:
                compiled(board, self._jobs, thread, threads, games, arguments)
            except Exception as error:
                failures.append(error)

    def shut_down(self) -> None:
        """No helper may be inside compiled code when the interpreter frees that code."""
        self._is_shut_down = True
        for helper, alarm in self._helpers:
            if alarm.locked():
                alarm.release()
            helper.join()


_UNWATCHED = np.zeros(8, np.int64)
_pool = _ThreadPool()
_forked_with_torch = False


def _start_afresh() -> None:
    global _pool, _forked_with_torch
    _pool, _forked_with_torch = _ThreadPool(), "torch" in sys.modules


def was_forked_with_torch() -> bool:
    """Torch's OpenMP threads do not survive a fork, and a child that waits for them hangs."""
    return _forked_with_torch


atexit.register(lambda: _pool.shut_down())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
