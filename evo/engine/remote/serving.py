"""Carries out an order on one thread. `main` is a worker process, which answers those on its standard input."""

import atexit
import logging
import os
import pickle
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import BinaryIO

import numpy as np

from evo.engine.local import LocalEngine
from evo.engine.remote.orders import Answer, NotPortable, Order
from evo.engine.results import Results
from evo.players import Player
from evo.threads import Threads
from sims.errors import UserError, logger
from sims.game import Game
from sims.sources import with_users_paths

_own = threading.local()


class _Notices(logging.Handler):
    """Holds what the user should hear, until the answer takes it along."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(with_users_paths(record.getMessage()))


def play(game: Game, batch: tuple[Sequence[Player], Sequence[Player], np.ndarray]) -> Results:
    """The function of an order that plays matches."""
    if getattr(_own, "game", None) is not game:
        _own.engine, _own.game = LocalEngine(game, Threads(1)), game
    results: Results = _own.engine.play(*batch, lambda _: _own.waiting())
    return results


def answer_to(order: Order, waiting: Callable[[], None] = lambda: None) -> Answer:
    """`waiting` is called now and then during matches, and may raise a UserError to end them."""
    # CPU time is not inflated by a busy machine, but it would miss the time that a user's Python spends waiting.
    clock, _own.waiting = time.perf_counter if order.runs_python else time.thread_time, waiting
    logger.addHandler(notices := _Notices())
    try:
        (function, game, task), began = order.opened(), clock()
        return Answer(function(game, task), clock() - began, tuple(notices.messages))
    except UserError as error:
        kind = NotPortable if isinstance(error, NotPortable) else UserError
        return Answer(error=kind(with_users_paths(str(error))))
    except Exception:
        return Answer(error=RuntimeError(f"A worker failed.\n{traceback.format_exc()}"))
    finally:
        logger.removeHandler(notices)


def _listen(pipe: BinaryIO, orders: "queue.SimpleQueue[Order]") -> None:
    """The pipe closes however the parent ends, and this process then ends too, even in the middle of an order."""
    try:
        while True:
            orders.put(pickle.load(pipe))
    finally:
        atexit._run_exitfuncs()
        os._exit(0)


def main() -> None:
    # What a game prints or reads must not get among the orders and answers.
    pipe, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    orders: queue.SimpleQueue[Order] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, orders)).start()
    try:
        while True:
            pickle.dump(answer_to(orders.get()), answers, pickle.HIGHEST_PROTOCOL)
            answers.flush()
    except BrokenPipeError:
        pass
    except BaseException:
        traceback.print_exc()
        os._exit(1)
