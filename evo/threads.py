"""Running one compiled call on several threads, while the caller's thread stays free for Ctrl-C."""

import collections
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from sims.errors import UserError

MAX_WORKERS = 1024
UNPAUSED = 2**62  # steps
_FIRST_STEPS, _SECONDS_A_STRETCH = 512, 0.05
_PORTIONS = 4  # for each thread
Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """`workers`, or every core that this process may use."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= workers <= MAX_WORKERS:
        raise UserError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    return workers


def even_cuts(length: int, parts: int) -> list[slice]:
    """Cut a sequence into that many parts, or fewer if some would be empty."""
    parts = min(parts, length)
    return [slice(length * part // parts, length * (part + 1) // parts) for part in range(parts)]


def _ends_soon(future: Future[Any]) -> bool:
    try:
        future.result(timeout=0.1)
    except TimeoutError:
        return False
    return True


class Threads:
    def __init__(self, workers: int | None = None):
        self.count = worker_count(workers)
        self._pool = ThreadPoolExecutor(self.count, thread_name_prefix="evoduel")

    def run(
        self, work: Callable[[int], Result], count: int, stop: Callable[[], None], waiting: Callable[[], None]
    ) -> list[Result]:
        """Call `work(0)` to `work(count - 1)` side by side. `stop` must make them return soon."""
        futures = []
        try:
            futures += [self._pool.submit(work, index) for index in range(count)]
            while wait(futures, timeout=0.1).not_done:
                waiting()
        except BaseException:
            # The threads write into the caller's arrays, so they must end before those are freed.
            stop()
            wait(futures)
            raise
        return [future.result() for future in futures]

    def map(self, function: Callable[[int, Item], Result], items: Sequence[Item], count: int) -> list[Result]:
        """Return `function(thread, item)` for each item, from up to `count` threads.

        The caller is thread 0, so each call must be short. A thread takes the next item when it is free, as cores
        differ in speed. If several items raise, the first one's error is raised.
        """
        waiting = collections.deque(enumerate(items))
        results: dict[int, Result] = {}
        errors: dict[int, Exception] = {}

        def work(thread: int) -> None:
            while not errors:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                try:
                    results[index] = function(thread, item)
                except Exception as error:
                    errors[index] = error

        futures = [self._pool.submit(work, thread) for thread in range(1, min(count, self.count, len(items)))]
        try:
            work(0)
        finally:
            waiting.clear()
            wait(futures)  # The threads write into the caller's arrays.
        for future in futures:
            future.result()
        if errors:
            raise errors[min(errors)]
        return [results[index] for index in range(len(items))]

    def portions(self, length: int) -> list[slice]:
        """Cut a sequence into a few parts for each thread, so that a fast thread can take more than a slow one."""
        return even_cuts(length, 1 if self.count == 1 else _PORTIONS * self.count)

    def share(
        self, work: Callable[[int, int], bool], count: int, stop: Callable[[], None], waiting: Callable[[], None]
    ) -> None:
        """As `run`, but the caller is thread 0, which spares short batches the wait for a thread to wake.

        `work(thread, steps)` pauses after about that many steps, and returns whether there is more to do.
        """
        futures = []
        try:
            futures += [self._pool.submit(work, thread, UNPAUSED) for thread in range(1, count)]
            steps, paused = _FIRST_STEPS, time.perf_counter()
            while work(0, steps):
                if (seconds := time.perf_counter() - paused) < _SECONDS_A_STRETCH:
                    steps *= 2
                else:
                    steps = max(1, int(steps * _SECONDS_A_STRETCH / seconds))
                    waiting()
                paused = time.perf_counter()
            for future in futures:
                while not _ends_soon(future):
                    waiting()
        except BaseException:
            stop()
            wait(futures)
            raise

    def close(self) -> None:
        self._pool.shutdown()
