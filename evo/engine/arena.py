"""The one way to play many matches."""

from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from evo.engine.local import Engine, local_engine
from evo.engine.program.engine import ProgramEngine
from evo.engine.realtime.backends import physics_of
from evo.engine.results import Results
from evo.engine.threads import Threads
from evo.players import Player
from sims.errors import UserError, import_extra
from sims.game import Game, RealTimeGame
from sims.outside.program_game import ProgramGame

MAX_BATCH = 50_000_000

Task = TypeVar("Task")
Answer = TypeVar("Answer")


class Arena:
    """Plays a game on `workers` threads (default: every core), or on a Dask `cluster` (an address or a Client).

    A match depends on the game, its rules, the two players and the seed, and on nothing else.
    """

    def __init__(self, game: Game, workers: int | None = None, cluster: Any = None):
        self.game = game
        self.steps = 0  # of all the matches played here
        self.matches = 0
        self.threads = Threads(workers)
        self._cluster = None
        self._program = ProgramEngine(game) if isinstance(game, ProgramGame) else None
        if cluster is not None and self._program:
            raise UserError(f"{game.name} runs as a program on this machine, and not on a cluster. Raise its `copies`.")
        if cluster is not None:
            import_extra("distributed", "cluster")
            from evo.engine.cluster.engine import ClusterEngine

            self._cluster = ClusterEngine(game, self.threads, cluster)
        self._engine: Engine = self._cluster or self._program or local_engine(game, self.threads)

    @property
    def workers(self) -> int:
        """How many threads play, here or on the cluster."""
        return self._cluster.threads if self._cluster else 1 if self._program else self.threads.count

    def play(
        self,
        players: Sequence[Player],
        opponents: Sequence[Player],
        seeds: np.ndarray,
        done: Callable[[int], None] = lambda matches: None,
    ) -> Results:
        """Every player against every opponent, from both seats of every start.

        `seeds` has a seed for each start: shape (pairs,), or (opponents, pairs) for other starts against each
        opponent. `~seed`, which is negative, asks a real-time game for its practice start. `done` hears now and then
        how many matches have ended.
        """
        seeds = np.asarray(seeds).astype(np.int32)
        if (matches := 2 * len(players) * len(opponents) * seeds.shape[-1]) > MAX_BATCH:
            raise UserError(
                f"That is {matches:,} matches at once, and the limit is {MAX_BATCH:,}. "
                "Use a smaller population, or fewer opponents or pairs."
            )
        seeds = np.array(np.broadcast_to(seeds, (len(opponents), seeds.shape[-1])), order="C")
        if not (len(players) and seeds.size):
            nothing = np.zeros((len(players), *seeds.shape, 2), np.float32)
            return Results(nothing, nothing.astype(np.int32), nothing, nothing)
        results = self._engine.play(players, opponents, seeds, done)
        self.steps += results.total_steps
        self.matches += results.scores.size
        return results

    def map(self, function: Callable[[Game, Task], Answer], tasks: Sequence[Task]) -> list[Answer]:
        """Return `function(game, task)` for each task, worked out wherever this arena plays its matches.

        `function` is defined at the top of a module, and its answer depends on the task alone. It may keep a cache, as
        the task at one position mostly goes to the same place. Tasks and answers hold arrays, plain values and players.
        """
        in_python = isinstance(self.game, RealTimeGame) and physics_of(self.game).in_python
        return self.threads.map(lambda task: function(self.game, task), tasks, 1 if in_python else self.threads.count)

    def close(self) -> None:
        self.threads.close()
        if self._program:
            self._program.close()
        if self._cluster:
            self._cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
