"""The one way to play many matches."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self

import numpy as np

from evo.arena.results import Results
from evo.arena.threads import Threads
from evo.players import Player
from sims.game import Game, RealTimeGame


class Engine(Protocol):
    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results: ...


class Arena:
    """Plays a game on `workers` threads (default: every core), or on a Dask `cluster` (an address or a Client).

    A match depends on the game, its rules, the two players and the seed, and on nothing else.
    """

    def __init__(self, game: Game, workers: int | None = None, cluster: Any = None):
        self.game = game
        self.steps = 0  # of all the matches played here
        self.matches = 0
        self._threads = Threads(workers)
        self.workers = self._threads.count
        self._engine = self._local_engine()

    def _local_engine(self) -> Engine:
        if isinstance(self.game, RealTimeGame):
            from evo.arena.realtime import RealTimeEngine

            return RealTimeEngine(self.game, self._threads)
        engine: Engine = importlib.import_module("evo.boards.engine").BoardEngine(self.game, self._threads)
        return engine

    def play(
        self,
        players: Sequence[Player],
        opponents: Sequence[Player],
        seeds: np.ndarray,
        done: Callable[[int], None] = lambda matches: None,
    ) -> Results:
        """Every player against every opponent, from both seats of every start.

        `seeds` has a seed for each start: shape (pairs,), or (opponents, pairs) for other starts against each
        opponent. `done` hears now and then how many matches have ended.
        """
        seeds = np.asarray(seeds).astype(np.int32)
        seeds = np.array(np.broadcast_to(seeds, (len(opponents), seeds.shape[-1])), order="C")
        if not (len(players) and seeds.size):
            nothing = np.zeros((len(players), *seeds.shape, 2), np.float32)
            return Results(nothing, nothing.astype(np.int32), nothing, nothing)
        results = self._engine.play(players, opponents, seeds, done)
        self.steps += results.total_steps
        self.matches += results.scores.size
        return results

    def close(self) -> None:
        self._threads.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
