"""Worker processes on this machine.

They are new interpreters that never import the user's script, so that needs no `__main__` guard. loky does that too,
but its workers get the terminal's Ctrl-C, and a busy one outlives a parent that is killed.
"""

import contextlib
import itertools
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent import futures

from evo.engine.remote.orders import Answer, Order
from sims.errors import UserError

_PROGRAM = "from evo.engine.remote.serving import main; main()"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Process:
    def __init__(self) -> None:
        # A process group of its own keeps Ctrl-C from it, as a run then still finishes its generation.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-X", "faulthandler", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_ONE_THREAD | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._orders: queue.SimpleQueue[Order | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Answer | None] = queue.SimpleQueue()
        threading.Thread(target=self._exchange, daemon=True).start()

    def answer(self, order: Order, waiting: Callable[[], None]) -> Answer | None:
        """Return the answer, or None if the process has died."""
        self._orders.put(order)
        while True:
            try:
                return self._answers.get(timeout=0.1)
            except queue.Empty:
                waiting()

    def end(self, grace: float = 0.0) -> int:
        """Return its exit status."""
        self._orders.put(None)
        try:
            return self._child.wait(grace)
        except subprocess.TimeoutExpired:
            self._child.kill()
            return self._child.wait()

    def _exchange(self) -> None:
        assert self._child.stdin and self._child.stdout
        with contextlib.suppress(Exception), self._child.stdout as answers, self._child.stdin as orders:
            while order := self._orders.get():
                pickle.dump(order, orders, pickle.HIGHEST_PROTOCOL)
                orders.flush()
                self._answers.put(pickle.load(answers))
        self._answers.put(None)


class Processes:
    """An Executor that keeps `threads` processes busy. Each is started when it is first needed."""

    def __init__(self, threads: int = 1):
        self.threads = threads
        self._idle: dict[int, _Process] = {}  # by slot
        self._busy: set[int] = set()
        self._lock = threading.Lock()
        self._callers = futures.ThreadPoolExecutor(threads, thread_name_prefix="evoduel")

    def answer(self, order: Order, waiting: Callable[[], None]) -> Answer:
        """Any thread may call this. A process that dies is replaced once, and one is ended if `waiting` raises."""
        with self._lock:
            slot = next(n for n in itertools.chain([order.slot or 0], itertools.count()) if n not in self._busy)
            self._busy.add(slot)
        try:
            for _ in range(2):
                waiting()
                process = self._idle.pop(slot, None) or _Process()
                try:
                    answer = process.answer(order, waiting)
                except BaseException:
                    process.end()
                    raise
                if answer:
                    self._idle[slot] = process
                    return answer
                status = process.end(1)
        finally:
            self._busy.remove(slot)
        cause = "The game or a bot may crash or exit, or memory may have run out"
        return Answer(error=UserError(f"Two worker processes died on the same matches, with status {status}. {cause}."))

    def run(
        self, orders: Sequence[Order], waiting: Callable[[], None], pinned: bool
    ) -> Generator[tuple[int, Answer], None, None]:
        given_up, pending = threading.Event(), {}

        def check() -> None:
            if given_up.is_set():
                raise futures.CancelledError

        try:
            for number, order in enumerate(orders):
                placed = order._replace(slot=number % self.threads) if pinned else order
                pending[self._callers.submit(self.answer, placed, check)] = number
            while pending:
                for ended in futures.wait(pending, 0.1, futures.FIRST_COMPLETED).done:
                    yield pending.pop(ended), ended.result()
                waiting()
        finally:
            given_up.set()
            futures.wait(pending)

    def close(self) -> None:
        self._callers.shutdown()
        while self._idle:
            self._idle.popitem()[1].end(1)
