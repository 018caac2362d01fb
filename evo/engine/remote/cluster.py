"""The connection to a Dask scheduler. No call here blocks for long, so Ctrl-C and a lost scheduler are noticed."""

import asyncio
import contextlib
import logging
import pickle
import re
import threading
import time
import uuid
from collections.abc import Awaitable, Callable, Generator, Sequence
from concurrent import futures
from typing import cast

import distributed

from evo.engine.local import Result
from evo.engine.remote import ClusterError
from evo.engine.remote.cluster_task import checked_task
from evo.engine.remote.orders import Answer, Order
from sims.errors import notice

CONNECT_SECONDS = 4.0
SILENT_SECONDS = 30.0  # after which a scheduler that is still connected counts as lost
_SECONDS_BETWEEN_ROLL_CALLS = 1.0
_PIECE_BYTES = 4 * 2**20


class Cluster:
    """An Executor on Dask, which places the tasks and repeats lost ones. A Client that it is given stays open."""

    def __init__(self, cluster: object):
        self._owned = not isinstance(cluster, distributed.Client)
        self._client = _connect(cluster) if self._owned else cast(distributed.Client, cluster)
        if self._client.status != "running" or self._client.asynchronous:
            raise ClusterError("The Dask Client is closed or asynchronous. Pass an open, ordinary one.")
        self.address = self._client.scheduler.address
        self.workers: dict[str, int] = {}  # address -> threads
        self._task = checked_task()
        self._told_of_waiting = False
        self._call_roll()
        try:
            self.workers = self._wait(self._roll_call)
            for refusal in self._wait(self._start(lambda: self._client.run(self._task, on_error="ignore"))).values():
                _accepted(refusal)
        except BaseException:
            self.close()
            raise

    def check(self) -> None:
        """Raises if the scheduler is lost, and keeps `workers` up to date."""
        age, roll_call = time.monotonic() - self._asked_at, self._roll_call
        failed = roll_call.done() and (roll_call.cancelled() or roll_call.exception())
        if self._client.status != "running" or failed or (not roll_call.done() and age > SILENT_SECONDS):
            raise self._lost()
        if roll_call.done():
            self.workers = roll_call.result()
            if age > _SECONDS_BETWEEN_ROLL_CALLS:
                self._call_roll()

    @property
    def threads(self) -> int:
        self.check()
        return max(1, sum(self.workers.values()))

    def run(
        self, orders: Sequence[Order], waiting: Callable[[], None], pinned: bool
    ) -> Generator[tuple[int, Answer], None, None]:
        self.check()
        places = [(address, slot) for address, count in sorted(self.workers.items()) for slot in range(count)]
        requests = []
        for number, order in enumerate(orders):
            address, slot = places[number % len(places)] if pinned and places else (None, None)
            requests.append((pickle.dumps(order._replace(slot=slot), pickle.HIGHEST_PROTOCOL), address))
        with contextlib.closing(self.exchange(requests, waiting)) as replies:
            for number, reply in replies:
                yield number, pickle.loads(reply)

    def exchange(
        self, requests: list[tuple[bytes, str | None]], waiting: Callable[[], None]
    ) -> Generator[tuple[int, bytes], None, None]:
        """Yield each request's number and its reply. A request may name the worker that it would like."""
        tasks = [self._submit(*request) for request in requests]
        fetches = {self._start(task.result): number for number, task in enumerate(tasks)}
        pending, workers = dict(fetches), self.workers
        try:
            while pending:
                for ended in futures.wait(pending, 0.1, futures.FIRST_COMPLETED).done:
                    yield pending.pop(ended), _accepted(self._result(ended))
                self.check()
                # An answer that was being fetched from a dead worker would wait out Dask's long timeout.
                if workers.keys() - self.workers.keys():
                    pending = {self._start(tasks[number].result): number for number in pending.values()}
                    fetches |= pending
                workers = self.workers
                if pending and not workers and not self._told_of_waiting:
                    notice(f"The scheduler at {self.address} has no workers. Waiting for one to join.")
                self._told_of_waiting = not workers
                waiting()
        finally:
            # Fetches share their requests, and one cancelled before it goes out fails every later fetch of the client.
            # So those that are still pending are left to end with their tasks.
            if not pending:
                for fetch in fetches:
                    fetch.cancel()
            for task in tasks:
                task.release()

    def close(self) -> None:
        self._roll_call.cancel()
        if self._owned:
            # While it tries to reach a lost scheduler again, a client that is closed logs long tracebacks.
            log = logging.getLogger("distributed.client")
            was_disabled, log.disabled = log.disabled, True
            with contextlib.suppress(OSError):
                self._client.close(timeout=1)
            log.disabled = was_disabled

    def _submit(self, request: bytes, worker: str | None) -> distributed.Future:
        """A large request goes in pieces, so that no message holds up the scheduler. Scattered data could be lost."""
        key = f"evoduel-{uuid.uuid4().hex}"
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        pieces = [request[at : at + _PIECE_BYTES] for at in range(0, len(request), _PIECE_BYTES)]
        sent = [self._client.submit(bytes, piece, key=f"{key}-{n}", **place) for n, piece in enumerate(pieces[:-1])]
        return self._client.submit(self._task, *sent, pieces[-1], key=key, **place)

    def _call_roll(self) -> None:
        self._asked_at = time.monotonic()
        self._roll_call = self._start(self._client.nthreads)

    def _start(self, method: Callable[[], Awaitable[Result]]) -> futures.Future[Result]:
        """Run one of the client's methods on its event loop, where they return awaitables."""

        async def awaited() -> Result:
            return await method()

        try:
            return asyncio.run_coroutine_threadsafe(awaited(), self._client.loop.asyncio_loop)
        except (RuntimeError, AttributeError) as error:  # The loop has ended with its client.
            raise self._lost() from error

    def _wait(self, started: futures.Future[Result]) -> Result:
        while futures.wait([started], 0.1).not_done:
            self.check()
        return self._result(started)

    def _result(self, ended: futures.Future[Result]) -> Result:
        try:
            return ended.result()
        except distributed.KilledWorker as error:
            raise ClusterError(
                "Several workers died in turn on the same matches. Their logs say why; it may be a lack of memory."
            ) from error
        except (futures.CancelledError, asyncio.CancelledError, distributed.comm.CommClosedError) as error:
            raise self._lost() from error
        except Exception:
            self.check()
            raise

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"The Dask scheduler at {self.address} is lost, or has dropped the work. A training run is safe up to "
            "its last save: go on with `evoduel resume`, with or without --cluster."
        )


def _accepted(answer: Result | str) -> Result:
    if isinstance(answer, str):
        raise ClusterError(answer)
    return answer


def _connect(address: object) -> distributed.Client:
    found = re.fullmatch(r"(\w+://)?[^\s/]+:(\d{1,5})/?", address.strip()) if isinstance(address, str) else None
    if not found or not 0 < int(found[2]) < 2**16:
        raise ClusterError(f"A cluster is a Dask scheduler's address, such as tcp://HOST:8786, not '{address}'.")
    connected: futures.Future[distributed.Client] = futures.Future()

    def connect() -> None:
        try:
            connected.set_result(
                distributed.Client(found[0].rstrip("/"), timeout=CONNECT_SECONDS, set_as_default=False)
            )
        except Exception as error:
            connected.set_exception(error)

    # Dask's own timeout does not cover a port that accepts the connection and then says nothing.
    threading.Thread(target=connect, daemon=True).start()
    deadline = time.monotonic() + CONNECT_SECONDS + 0.5
    while futures.wait([connected], 0.1).not_done and time.monotonic() < deadline:
        pass
    if connected.done() and not connected.exception():
        return connected.result()
    error = connected.exception() if connected.done() else None
    cause = "" if error is None or isinstance(error, OSError) else f" ({error})"
    raise ClusterError(
        f"No Dask scheduler answers at {address}{cause}. Check the address and that `dask scheduler` runs there, "
        "or leave --cluster out."
    ) from error
