"""Cuts a batch of matches into orders for an executor, and joins the answers. No result depends on the cut."""

import contextlib
import itertools
import time
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from evo.engine.local import LocalEngine, Result, Task, representatives
from evo.engine.remote import serving
from evo.engine.remote.orders import Answer, Executor, Order, OrderWriter
from evo.engine.results import Results
from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import Bot
from evo.players.handicap import unhandicapped
from evo.players.matchbox import Matchbox
from sims.errors import notice
from sims.game import Game

TRIP_SECONDS = 0.02  # Less work than this is done here, as a round trip would take longer.
TASK_SECONDS = 0.5  # Longer work is cut finer, for balance and progress, and so that a lost worker costs little.
_MAX_TASKS_PER_THREAD = 16
_FULL_LANES = 32  # pairs

Block = tuple[slice, slice, slice]  # of a batch's players, opponents and pairs


class RemoteEngine:
    def __init__(self, game: Game, local: LocalEngine, executor: Executor):
        self._local, self._executor, self._writer = local, executor, OrderWriter(game, local.holds_gil)
        self._paces: dict[Hashable, float] = {}  # a kind of batch -> a core's seconds per match, as last measured
        self._told: set[str] = set()

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        matches, kind = 2 * len(players) * seeds.size, _kind(players, opponents, seeds.shape[1])
        expected, threads = self._paces[kind] * matches if kind in self._paces else None, self._executor.threads
        bots = (unhandicapped(player) for player in (*representatives(players), *representatives(opponents)))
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
        orders = [self._writer.order(function, task) for task in tasks]
        answers = dict(self._answers(orders, lambda: None, pinned=True))
        return [answers[number].value for number in range(len(orders))]

    def close(self) -> None:
        self._executor.close()

    def _send(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, blocks: list[Block],
        done: Callable[[int], None],
    ) -> tuple[Results, float]:  # fmt: skip
        """Return the results, and the seconds that the workers took in all."""
        batches = ((players[p], opponents[o], seeds[o, pairs].copy()) for p, o, pairs in blocks)
        orders = [self._writer.order(serving.play, batch) for batch in batches]
        shape = (len(players), *seeds.shape, 2)
        results = Results(*(np.empty(shape, kind) for kind in (np.float32, np.int32, np.float32, np.float32)))
        seconds, finished = 0.0, [0]
        for number, answer in self._answers(orders, lambda: done(finished[0]), pinned=False):
            for whole, part in zip(results, answer.value, strict=True):
                whole[blocks[number]] = part
            seconds, finished[0] = seconds + answer.seconds, finished[0] + answer.value.scores.size
        return results, seconds

    def _answers(self, orders: list[Order], waiting: Callable[[], None], pinned: bool) -> Iterator[tuple[int, Answer]]:
        with contextlib.closing(self._executor.run(orders, waiting, pinned)) as answers:
            for number, answer in answers:
                if answer.error is not None:
                    raise answer.error
                for message in answer.notices:
                    if message not in self._told:
                        self._told.add(message)
                        notice(message)
                yield number, answer


def cut(shape: tuple[int, ...], tasks: int) -> list[Block]:
    """Return about `tasks` even blocks that cover (players, opponents, pairs)."""

    def merit(axis: int) -> tuple[float, int]:
        """Prefer an axis that divides evenly, then a long one. Pairs come last, as each task then needs everyone."""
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
        frozenset(0 if isinstance(one, Network | Matchbox) else id(one) for one in representatives(side))
        for side in (players, opponents)
    )
    return *sorts, min(pairs, _FULL_LANES).bit_length()
