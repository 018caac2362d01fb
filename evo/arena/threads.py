"""Running one compiled call on several threads, while the caller's thread stays free for Ctrl-C."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from sims.errors import UserError

MAX_WORKERS = 1024
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """`workers`, or every core that this process may use."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= workers <= MAX_WORKERS:
        raise UserError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    return workers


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

    def close(self) -> None:
        self._pool.shutdown()
