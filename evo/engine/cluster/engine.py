"""Cuts a batch into tasks that are worth their trip, and joins the answers. No result depends on the cut."""

import contextlib
import functools
import itertools
import pickle
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evo.engine.cluster.link import Link
from evo.engine.cluster.tasks import Answer, Block, Shipper, is_users_bot, unlike
from evo.engine.local import Engine, local_engine
from evo.engine.results import Results
from evo.engine.threads import Threads
from evo.nets.network import Network
from evo.players import Player
from evo.players.matchbox import Matchbox
from sims.errors import UserError, notice
from sims.game import Game

TRIP_SECONDS = 0.02  # Less work than this is done here sooner than it would come back.
TASK_SECONDS = 0.5  # Longer work is cut finer, for balance and progress, and so that a lost worker costs little.
_MAX_TASKS_PER_THREAD = 16
_FULL_LANES = 32  # pairs


class ClusterEngine:
    def __init__(self, game: Game, threads: Threads, cluster: Any):
        self.game, self._local_threads = game, threads
        self._shipper = Shipper(game)
        self._link = Link(cluster)
        self._paces: dict[Any, float] = {}  # a kind of batch -> a core's seconds per match, as last measured
        self._told: set[str] = set()

    @property
    def threads(self) -> int:
        return max(1, sum(self._link.workers.values()))

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        self._link.check()
        matches, kind = 2 * len(players) * seeds.size, _kind(players, opponents, seeds.shape[1])
        expected = self._paces[kind] * matches if kind in self._paces else None
        has_users_bot = any(map(is_users_bot, (*unlike(players), *unlike(opponents))))
        # Dask's client draws from `random` in the background, which would disturb a bot that does so too.
        if expected is not None and expected < TRIP_SECONDS and not has_users_bot:
            began = time.process_time()
            results = self._local.play(players, opponents, seeds, done)
            seconds = time.process_time() - began
        else:
            blocks = cut((len(players), *seeds.shape), _task_count(expected, self.threads))
            results, seconds = self._send(players, opponents, seeds, blocks, done)
        if len(self._paces) > 1000:
            self._paces.clear()
        self._paces[kind] = seconds / matches
        return results

    def close(self) -> None:
        self._link.close()

    @functools.cached_property
    def _local(self) -> Engine:
        return local_engine(self.game, self._local_threads)

    def _send(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, blocks: list[Block],
        done: Callable[[int], None],
    ) -> tuple[Results, float]:  # fmt: skip
        """The results, and the seconds that the workers took in all."""
        shipper = self._shipper
        orders = dict(enumerate(shipper.orders(players, opponents, seeds, blocks)))
        shape = (len(players), *seeds.shape, 2)
        results = Results(*(np.empty(shape, kind) for kind in (np.float32, np.int32, np.float32, np.float32)))
        seconds, finished = 0.0, 0
        # A worker that has just joined lacks the parcels, so what it was given goes out again with all of them.
        for holders in (self._link.workers, None):
            sent = [(number, shipper.filled(order, holders)) for number, order in orders.items()]
            requests = [pickle.dumps(order, pickle.HIGHEST_PROTOCOL) for _, order in sent]
            with contextlib.closing(self._link.run(requests, lambda: done(finished))) as answers:  # noqa: B023
                for position, pickled in answers:
                    answer, (number, order) = pickle.loads(pickled), sent[position]
                    self._hear(answer)
                    if answer.results is not None:
                        for whole, part in zip(results, answer.results, strict=True):
                            whole[blocks[number]] = part
                        seconds, finished = seconds + answer.seconds, finished + answer.results.scores.size
                        shipper.delivered(order, answer.worker)
                        del orders[number]
            if not orders:
                break
        return results, seconds

    def _hear(self, answer: Answer) -> None:
        if answer.error is not None:
            raise UserError(answer.error)
        for message in answer.notices:
            if message not in self._told:
                self._told.add(message)
                notice(message)


def cut(shape: tuple[int, ...], tasks: int) -> list[Block]:
    """About `tasks` even blocks that cover (players, opponents, pairs)."""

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


def _kind(players: Sequence[Player], opponents: Sequence[Player], pairs: int) -> Any:
    """Batches of one kind take about as long per match: the same sorts of player, and lanes as full."""
    sorts = (
        frozenset(0 if isinstance(one, Network | Matchbox) else id(one) for one in unlike(side))
        for side in (players, opponents)
    )
    return *sorts, min(pairs, _FULL_LANES).bit_length()
