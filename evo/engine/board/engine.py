"""The arena's engine for board games."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np

from evo.engine.board import layout
from evo.engine.board.policies import MovePolicy
from evo.engine.board.scheduler import scheduler
from evo.engine.board.searcher import Patience
from evo.engine.board.workspace import Workspace
from evo.engine.results import Results
from evo.engine.threads import Threads
from evo.jit.compiling import ROUTINE_TYPE
from evo.jit.lanes import LANES
from evo.players import Player
from sims.board import BoardGame
from sims.draws import global_random_kept

# The threads' shared words, a cache line apart.
_STOP, _NEXT_JOB, _DONE = 0, 16, 32


class BoardEngine:
    def __init__(self, game: BoardGame, threads: Threads):
        self.game, self.threads = game, threads
        self._shared = np.zeros(_DONE + 1, np.int64)
        self._desks: list[Workspace] = []

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """`seeds` is int32, (opponents, pairs). `done` hears now and then how many matches have ended."""
        mine, theirs = ([MovePolicy(player, self.game) for player in side] for side in (players, opponents))
        shape = len(mine), len(theirs), seeds.shape[1], 2
        scores, steps = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
        # A player in plain Python plays one match at a time, so the compiled opponents get a batch of their own.
        finished = 0
        for plain in (False, True):
            if columns := [index for index, opponent in enumerate(theirs) if bool(opponent.plain) == plain]:
                scores[:, columns], steps[:, columns] = self._run(
                    mine, [theirs[c] for c in columns], seeds[columns], lambda n, before=finished: done(before + n)
                )
                finished += scores[:, columns].size
        return Results(scores, steps, np.zeros(shape, np.float32), scores)

    def _run(
        self, mine: list[MovePolicy], theirs: list[MovePolicy], seeds: np.ndarray, done: Callable[..., None]
    ) -> tuple[np.ndarray, np.ndarray]:
        choosers, shape = [*mine, *theirs], (len(mine), len(theirs), seeds.shape[1], 2)
        scores, steps = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
        plain = [chooser.plain for chooser in choosers if chooser.plain]
        threads, job_size = (1, 1) if plain else self._division(scores.size, any(c.searches for c in choosers))
        addresses = np.array([chooser.address for chooser in choosers], np.int64)
        seeds, shared = np.ascontiguousarray(seeds, np.int32), self._shared
        fields = (
            addresses.ctypes.data, len(mine), addresses[len(mine) :].ctypes.data, len(theirs), seeds.ctypes.data,
            seeds.shape[1], scores.ctypes.data, steps.ctypes.data, job_size, shared[_NEXT_JOB:].ctypes.data,
            shared[_DONE:].ctypes.data,
        )  # fmt: skip
        batch = np.array([fields], layout.BATCH)
        shared[:] = 0
        self._desks += [Workspace(self.game, shared[_STOP:]) for _ in range(len(self._desks), threads)]
        for desk in self._desks[:threads]:
            desk.prepare(choosers)
        play, patience = ROUTINE_TYPE(scheduler(self.game)), Patience(choosers)

        def stop() -> None:
            shared[_STOP] = 1

        def work(index: int) -> None:
            play(self._desks[index].address, batch.ctypes.data, 0)
            if self._desks[index].fields["fault"]:
                stop()

        def waiting() -> None:
            if not shared[_DONE]:
                patience.wait()
            done(int(shared[_DONE]))

        with global_random_kept() if plain else contextlib.nullcontext():
            self.threads.run(work, threads, stop, waiting)
        for player in plain:
            if player.error:
                raise player.error
        for desk in self._desks[:threads]:
            desk.raise_fault()
        return scores, steps

    def _division(self, matches: int, searches: bool) -> tuple[int, int]:
        """Threads, and matches a job. Long jobs fill a network's lanes; short ones share out slow searches evenly."""
        least, most = (2, LANES) if searches else (4 * LANES, layout.MAX_JOB_SIZE)
        job_size = min(most, max(least, matches // (32 * self.threads.count) // 2 * 2))
        return min(self.threads.count, -(-matches // job_size)), job_size
