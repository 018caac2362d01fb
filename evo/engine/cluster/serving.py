"""Plays an order on one thread. Run as a program, it answers the orders on its standard input."""

import contextlib
import logging
import os
import pickle
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

from evo.engine.cluster.serialization import unpack, unpacked_folders
from evo.engine.cluster.tasks import Answer, Order, Parts
from evo.engine.local import local_engine
from evo.engine.threads import Threads
from evo.nets.network import Network, Offspring
from evo.players import Player
from sims.errors import UserError, logger

_MAX_KEPT_BYTES = 64 * 2**20

_kept: OrderedDict[str, tuple[Any, int]] = OrderedDict()  # key -> the thing and its size, the last used last
_unpacking = threading.Lock()
_own = threading.local()


class _Notices(logging.Handler):
    """Holds what the user should hear, until the next answer takes it along."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.waiting: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.waiting.append(record.getMessage())

    def take(self) -> tuple[str, ...]:
        taken, self.waiting = self.waiting, []
        return tuple(map(_with_users_paths, taken))


_notices = _Notices()
logger.addHandler(_notices)


def answer_to(order: Order, waiting: Callable[[int], None]) -> Answer:
    try:
        return _play(order, waiting)
    except UserError as error:
        return Answer(error=_with_users_paths(str(error)))


def _play(order: Order, waiting: Callable[[int], None]) -> Answer:
    with _unpacking:
        things = _things(order)
    if things is None:
        return Answer()

    game, players, opponents = things[order.game], _side(order.players, things), _side(order.opponents, things)
    if getattr(_own, "game", None) is not game:
        _own.threads = Threads(1)
        _own.engine, _own.game = local_engine(game, _own.threads), game
    clock = time.perf_counter if order.has_users_bot else _busy_seconds  # A bot may spend its time waiting.
    began = clock()
    results = _own.engine.play(players, opponents, order.seeds, waiting)
    return Answer(results, clock() - began, _notices.take())


def _side(sent: list[Parts], things: dict[str, Any]) -> Sequence[Player]:
    found = [[things[part] if isinstance(part, str) else part for part in parts] for parts in sent]
    if len(found[0]) == 2 and found[0][1].ndim == 2:
        return Offspring(*found[0])
    return [Network(*parts) if len(parts) == 2 else parts[0] for parts in found]


def _busy_seconds() -> float:
    """The CPU time of this thread and of its engine's. On a crowded machine, the clock makes any batch look large."""
    (engines,) = _own.threads.run(lambda _: time.thread_time(), 1, lambda: None, lambda: None)
    return float(engines + time.thread_time())


def _things(order: Order) -> dict[str, Any] | None:
    """What the order's keys stand for, or None if a parcel is neither kept nor enclosed."""
    keys = order.keys
    if any(key not in _kept and key not in order.parcels for key in keys):
        return None
    things: dict[str, Any] = {}
    for key in (order.game, *keys):
        if key not in _kept:
            _kept[key] = unpack(order.parcels[key], things.get(order.game)), len(order.parcels[key])
        _kept.move_to_end(key)
        things[key] = _kept[key][0]
    excess = sum(size for _, size in _kept.values()) - _MAX_KEPT_BYTES if order.parcels else 0
    while excess > 0 and len(_kept) > len(things):
        excess -= _kept.popitem(last=False)[1][1]
    return things


def _with_users_paths(message: str) -> str:
    for folder, original in list(unpacked_folders.items()):
        message = message.replace(folder, original)
    return message


def _main() -> None:
    # What a bot prints must not get among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with contextlib.suppress(EOFError, BrokenPipeError):  # The worker has ended.
        while True:
            pickle.dump(answer_to(pickle.load(sys.stdin.buffer), lambda _: None), answers)
            answers.flush()


if __name__ == "__main__":
    _main()
