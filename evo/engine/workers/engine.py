"""Cuts a batch into orders that are worth their trip, and joins the answers. No result depends on the cut."""

import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from typing import Protocol

import numpy as np

from evo.engine.local import LocalEngine, Result, Task
from evo.engine.results import Results
from evo.engine.workers import serving
from evo.engine.workers.serialization import Answer, Order, Shipper
from evo.nets.network import Network, Offspring, Topology
from evo.players import Player
from evo.players.bots import Bot
from evo.players.handicap import unhandicapped
from evo.players.matchbox import Matchbox
from sims.errors import notice
from sims.game import Game

TRIP_SECONDS = 0.02  # Less work than this is done here sooner than it would come back.
TASK_SECONDS = 0.5  # Longer work is cut finer, for balance and progress, and so that a lost worker costs little.
_MAX_TASKS_PER_THREAD = 16
_FULL_LANES = 32  # pairs

Block = tuple[slice, slice, slice]  # of a batch's players, opponents and pairs


class Workers(Protocol):
    @property
    def threads(self) -> int:
        """How many orders they take at once."""

    def run(
        self, orders: Sequence[Order], waiting: Callable[[], None], pinned: bool
    ) -> Generator[tuple[int, Answer], None, None]:
        """Yield each order's number and answer, as they come. Closing the generator gives up the rest.

        With `pinned`, an order goes where the last one of its number went, if it can.
        """

    def close(self) -> None: ...


class RemoteEngine:
    def __init__(self, game: Game, local: LocalEngine, workers: Workers):
        self._local, self._workers, self._shipper = local, workers, Shipper(game, local.holds_gil)
        self._paces: dict[Hashable, float] = {}  # a kind of batch -> a core's seconds per match, as last measured
        self._told: set[str] = set()

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        matches, kind = 2 * len(players) * seeds.size, _kind(players, opponents, seeds.shape[1])
        expected, threads = self._paces[kind] * matches if kind in self._paces else None, self._workers.threads
        bots = (unhandicapped(player) for player in (*_unlike(players), *_unlike(opponents)))
        # Dask's client draws from `random` in the background, which would disturb a game or bot that does so too.
        runs_python = self._local.holds_gil or any(isinstance(bot, Bot) and not bot.is_built_in for bot in bots)
        if expected is not None and expected < TRIP_SECONDS and not runs_python:
            began = time.process_time()
            results = self._local.play(players, opponents, seeds, done)
            seconds = time.process_time() - began
        else:
            blocks = cut((len(players), *seeds.shape), _task_count(expected, threads))
            results, seconds = self._send(players, opponents, seeds, blocks, done)
        if len(self._paces) > 1000:
            self._paces.clear()
        self._paces[kind] = seconds / matches
        return results

    def map(self, function: Callable[[Game, Task], Result], tasks: Sequence[Task]) -> list[Result]:
        orders = [self._shipper.order(function, task, lambda item: isinstance(item, Topology)) for task in tasks]
        answers = dict(self._answers(orders, lambda: None, pinned=True))
        return [answers[number].value for number in range(len(orders))]

    def close(self) -> None:
        self._workers.close()

    def _send(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, blocks: list[Block],
        done: Callable[[int], None],
    ) -> tuple[Results, float]:  # fmt: skip
        """Return the results, and the seconds that the workers took in all."""
        recurring = _recurring(players, opponents)
        batches = ((players[p], opponents[o], seeds[o, pairs].copy()) for p, o, pairs in blocks)
        orders = [self._shipper.order(serving.play, batch, lambda item: id(item) in recurring) for batch in batches]
        shape = (len(players), *seeds.shape, 2)
        results = Results(*(np.empty(shape, kind) for kind in (np.float32, np.int32, np.float32, np.float32)))
        seconds, finished = 0.0, [0]
        for number, answer in self._answers(orders, lambda: done(finished[0]), pinned=False):
            for whole, part in zip(results, answer.value, strict=True):
                whole[blocks[number]] = part
            seconds, finished[0] = seconds + answer.seconds, finished[0] + answer.value.scores.size
        return results, seconds

    def _answers(self, orders: list[Order], waiting: Callable[[], None], pinned: bool) -> Iterator[tuple[int, Answer]]:
        with contextlib.closing(self._workers.run(orders, waiting, pinned)) as answers:
            for number, answer in answers:
                if answer.error is not None:
                    raise answer.error
                for message in answer.notices:
                    if message not in self._told:
                        self._told.add(message)
                        notice(message)
                yield number, answer


def _unlike(players: Sequence[Player]) -> Sequence[Player]:
    """Return the players, except that one stands for all of an `Offspring`."""
    return [players[0]] if isinstance(players, Offspring) else players


def _recurring(players: Sequence[Player], opponents: Sequence[Player]) -> set[int]:
    """Return the ids of what later batches may need again. The longer side is a population, which is new each time."""
    shorter, longer = sorted((opponents, players), key=len)
    uses = Counter(one.topology for one in _unlike(longer) if isinstance(one, Network))
    recurring = [topology for topology, count in uses.items() if count > 1 or len(uses) == 1]
    networks = (one for one in map(unhandicapped, _unlike(shorter)) if isinstance(one, Network))
    parts = [(one.topology,) if isinstance(shorter, Offspring) else (one.topology, one.parameters) for one in networks]
    return set(map(id, itertools.chain(recurring, *parts)))


def cut(shape: tuple[int, ...], tasks: int) -> list[Block]:
    """Return about `tasks` even blocks that cover (players, opponents, pairs)."""

    def merit(axis: int) -> tuple[float, int]:
        """First how evenly it divides. Then its length; but pairs come last, as every task would need everyone."""
        units = shape[axis] if axis < 2 else max(1, shape[axis] // _FULL_LANES)
        return min(0.9, units / (-(-units // tasks) * tasks)), units * (axis < 2)

    pieces = [1, 1, 1]
    for axis in sorted(range(3), key=merit, reverse=True):
        pieces[axis] = min(shape[axis], tasks)
        tasks = -(-tasks // pieces[axis])
    players, opponents, pairs = (
        [slice(length * piece // count, length * (piece + 1) // count) for piece in range(count)]
        for length, count in zip(shape, pieces, strict=True)
    )
    return list(itertools.product(players, opponents, pairs))


def _task_count(expected: float | None, threads: int) -> int:
    if expected is None:
        return 4 * threads
    per_thread = min(_MAX_TASKS_PER_THREAD, max(1, round(expected / threads / TASK_SECONDS)))
    return max(1, min(per_thread * threads, int(expected / TRIP_SECONDS)))


def _kind(players: Sequence[Player], opponents: Sequence[Player], pairs: int) -> Hashable:
    """Batches of one kind take about as long per match: the same sorts of player, and lanes as full."""
    sorts = (
        frozenset(0 if isinstance(one, Network | Matchbox) else id(one) for one in _unlike(side))
        for side in (players, opponents)
    )
    return *sorts, min(pairs, _FULL_LANES).bit_length()
