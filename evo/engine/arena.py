"""The one way to play many matches."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from evo.engine.local import Engine, LocalEngine, Result, Task
from evo.engine.program.engine import ProgramEngine
from evo.engine.remote.engine import RemoteEngine
from evo.engine.remote.handover import HandoverEngine
from evo.engine.remote.orders import Executor
from evo.engine.results import Results
from evo.players import Player
from evo.threads import Threads, even_cuts
from sims.errors import UserError, import_extra
from sims.game import Game
from sims.outside.program_game import ProgramGame

MAX_BATCH = 50_000_000


class Arena:
    """Plays a game on `workers` cores (default: all), or on a Dask `cluster` (an address or a Client).

    A match depends on the game, its rules, the two players and the seed, and on nothing else.
    """

    def __init__(self, game: Game, workers: int | None = None, cluster: object = None):
        self.game = game
        self.steps = 0  # of all the matches played here
        self.matches = 0
        self.threads = Threads(workers)
        self.cluster: Executor | None = None
        self._engine: Engine
        self._local: LocalEngine | None = None  # unless the matches are played elsewhere
        if isinstance(game, ProgramGame):
            if cluster is not None:
                raise UserError(
                    f"{game.name} runs as a program on this machine, and not on a cluster. Raise its `copies`."
                )
            self._engine = ProgramEngine(game)
        elif cluster is not None:
            import_extra("distributed", "cluster")
            from evo.engine.remote.cluster import Cluster

            self.cluster = Cluster(cluster)
            try:
                self._engine = RemoteEngine(game, LocalEngine(game, self.threads), self.cluster)
            except BaseException:
                self.cluster.close()
                raise
        else:
            self._local = local = LocalEngine(game, self.threads)
            self._engine = HandoverEngine(game, local, self.threads.count) if self.threads.count > 1 else local

    @property
    def workers(self) -> int:
        """How many cores play, here or on the cluster."""
        return 1 if isinstance(self.game, ProgramGame) else self.cluster.threads if self.cluster else self.threads.count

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

    def map(self, function: Callable[[Game, Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """Return `function(game, task)` for each task, worked out wherever this arena plays its matches.

        `function` is defined at the top of a module, and its answer depends on the task alone. It may keep a cache, as
        the task at one position mostly goes to the same place. Both hold arrays and plain values, and a task players.
        """
        return self._engine.map(function, tasks)

    def portions(self, length: int) -> list[slice]:
        """Cut a sequence into tasks for `map`. One that goes to another process costs more, so there are fewer."""
        is_threaded = self._local is not None and not self._local.holds_gil
        return self.threads.portions(length) if is_threaded else even_cuts(length, self.workers)

    def close(self) -> None:
        self._engine.close()
        self.threads.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
