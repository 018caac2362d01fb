"""The task that runs on a Dask worker."""

import pickle

from distributed import get_worker

from evo.engine.workers.processes import Processes
from evo.engine.workers.serialization import Answer, completed
from evo.engine.workers.serving import answer_to
from sims.errors import UserError

_processes = Processes()  # A user's Python may use globals and `random`, and so do Dask and the other threads.


def serve(request: bytes) -> bytes:
    """A pickled Order in, a pickled Answer and this worker's address out, so that the scheduler needs no evoduel."""
    order, worker = completed(pickle.loads(request)), get_worker()
    task = worker.state.tasks.get(worker.get_current_task())

    def waiting() -> None:
        """Dask cannot stop a running task, so the task looks whether it is still wanted."""
        if task is not None and task.state == "cancelled":
            raise UserError("The task was cancelled.")

    try:
        carry_out = _processes.answer if order and order.runs_python else answer_to
        answer = carry_out(order, waiting) if order else Answer(lacks_broadcast=True)
    except UserError as error:
        answer = Answer(error=error)
    return pickle.dumps((answer, worker.address), pickle.HIGHEST_PROTOCOL)
