"""The task that runs on a Dask worker. Only the same evoduel is sure to give the same bits, so any other is refused."""

import functools
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path

from distributed import Worker, get_worker

from evo.engine.remote.orders import Answer
from evo.engine.remote.processes import Processes
from evo.engine.remote.serving import answer_to
from evo.version import VERSION
from sims.errors import UserError

_processes = Processes()  # A user's Python may use globals and `random`, and so do Dask and the other threads.


@functools.cache
def source_hash() -> str:
    """Tells apart two checkouts with one version number."""
    root = Path(__file__).parents[3]
    names = sorted(file.relative_to(root).as_posix() for top in ("evo", "sims") for file in (root / top).rglob("*.py"))
    return hashlib.sha256("\0".join((root / name).read_text("utf-8") for name in names).encode()).hexdigest()[:8]


def checked_task() -> Callable[..., bytes | str | None]:
    """Return the function that workers run. It serves a request, if given one, or returns why the worker is refused.

    Being a closure, it travels as code, and so it runs on a worker with any evoduel or none.
    """
    version, source = VERSION, source_hash()

    def fault() -> str | None:
        try:
            import evo

            if evo.__version__ != version:
                return f"has evoduel {evo.__version__}, and this is {version}"
            from evo.engine.remote.cluster_task import source_hash as own_source
        except (ImportError, AttributeError):
            return f"cannot import evoduel {version}"
        return None if own_source() == source else f"has evoduel {version} with other source code than here"

    def evoduel(*request: bytes, dask_worker: Worker = None) -> bytes | str | None:
        if found := fault():
            worker = dask_worker or get_worker()
            name = "" if worker.name == worker.address else f"'{worker.name}' at "
            return f"The worker {name}{worker.address} {found}. Install the same evoduel there, or stop that worker."
        if not request:
            return None
        from evo.engine.remote.cluster_task import serve

        return serve(b"".join(request))

    return evoduel


def serve(request: bytes) -> bytes:
    """Turn a pickled Order into a pickled Answer. Both are bytes, so that the scheduler needs no evoduel."""
    order, worker = pickle.loads(request), get_worker()
    task = worker.state.tasks.get(worker.get_current_task())

    def waiting() -> None:
        """Dask cannot stop a running task, so the task looks whether it is still wanted."""
        if task is not None and task.state == "cancelled":
            raise UserError("The task was cancelled.")

    try:
        answer = _processes.answer(order, waiting) if order.runs_python else answer_to(order, waiting)
    except UserError as error:
        answer = Answer(error=error)
    return pickle.dumps(answer, pickle.HIGHEST_PROTOCOL)
