"""The task that runs on a Dask worker."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from distributed import get_worker

from evo.engine.cluster.serving import answer_to
from evo.engine.cluster.tasks import Answer, Order
from evo.engine.threads import Threads
from sims.errors import UserError

_own = threading.local()


def serve(request: bytes) -> bytes:
    """A pickled Order in, a pickled Answer out, so that the scheduler needs no evoduel."""
    order, worker = pickle.loads(request), get_worker()
    task = worker.state.tasks.get(worker.get_current_task())

    def waiting(matches: int = 0) -> None:
        """Dask cannot stop a running task, so the task looks whether it is still wanted."""
        if task is not None and task.state == "cancelled":
            raise UserError("The task was cancelled.")

    answer = _answer_apart(order, waiting) if order.has_users_bot else answer_to(order, waiting)
    return pickle.dumps(answer._replace(worker=worker.address))


def _answer_apart(order: Order, waiting: Callable[[], None]) -> Answer:
    """In this thread's own process. A bot may use globals and `random`, and so do Dask and the other threads."""
    if not hasattr(_own, "process") or _own.process.poll() is not None:
        _own.threads = Threads(1)
        _own.process = subprocess.Popen(
            [sys.executable, "-m", answer_to.__module__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
    process = _own.process

    def exchange(_: int) -> Any:
        pickle.dump(order, process.stdin)
        process.stdin.flush()
        return pickle.load(process.stdout)

    try:
        answer: Answer = _own.threads.run(exchange, 1, process.kill, waiting)[0]
    except (UserError, EOFError, OSError, pickle.UnpicklingError):
        process.kill()
        with contextlib.suppress(OSError):
            process.communicate()
        return Answer(error="A worker's process ended while it played your bot. That worker's log may say why.")
    return answer
