"""The arena's engine for board games."""

import ctypes
from collections.abc import Callable, Sequence

import numpy as np

from evo.engine.results import Results
from evo.jit.compiling import ROUTINE_TYPE
from evo.jit.lanes import LANES
from evo.players import Player
from evo.search import layout, scheduler
from evo.search.policies import MovePolicy
from evo.search.rules import rules_of
from evo.search.searcher import LongSearchNotice
from evo.search.workspace import Workspace
from evo.threads import Threads
from sims.board import BoardGame


class BoardEngine:
    """Plays batches of one game's matches on the threads of this process."""

    def __init__(self, game: BoardGame, threads: Threads):
        self.game, self.threads = game, threads
        # The threads share the first word of each, and the rest keeps them in cache lines of their own.
        self._stop, self._next_job, self._done = np.zeros((3, 16), np.int64)
        self._workspaces: list[Workspace] = []

    @property
    def in_python(self) -> bool:
        return rules_of(self.game).in_python

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        """Play every pairing from `seeds`, (opponents, pairs). `done` hears now and then how many matches ended."""
        mine, theirs = ([MovePolicy(player, self.game) for player in side] for side in (players, opponents))
        shape = len(mine), len(theirs), seeds.shape[1], 2
        scores, steps = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
        finished = 0

        def report(matches: int) -> None:
            done(finished + matches)

        # A player in Python plays one match at a time, so the compiled opponents get a batch of their own.
        for in_python in (False, True):
            if columns := [index for index, opponent in enumerate(theirs) if bool(opponent.python) == in_python]:
                part = self._run(mine, [theirs[column] for column in columns], seeds[columns], report)
                scores[:, columns], steps[:, columns] = part
                finished += scores[:, columns].size
        return Results(scores, steps, np.zeros(shape, np.float32), scores)

    def _run(
        self, mine: list[MovePolicy], theirs: list[MovePolicy], seeds: np.ndarray, done: Callable[[int], None]
    ) -> tuple[np.ndarray, np.ndarray]:
        policies, shape = [*mine, *theirs], (len(mine), len(theirs), seeds.shape[1], 2)
        scores, steps = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
        rules, long_search = rules_of(self.game), LongSearchNotice(policies)
        play = ROUTINE_TYPE(rules.address(scheduler.play_batch))
        in_python = [policy.python for policy in policies if policy.python]
        threads, job_size = (1, 1) if in_python else self._division(scores.size, any(p.searches for p in policies))
        threads = 1 if rules.in_python else threads
        addresses = np.array([policy.address for policy in policies], np.int64)
        seeds = np.ascontiguousarray(seeds, np.int32)
        batch = layout.Batch(
            players=addresses.ctypes.data, player_count=len(mine),
            opponents=addresses[len(mine) :].ctypes.data, opponent_count=len(theirs),
            seeds=seeds.ctypes.data, pairs=seeds.shape[1], scores=scores.ctypes.data, steps=steps.ctypes.data,
            job_size=job_size, next_job=self._next_job.ctypes.data, done=self._done.ctypes.data,
        )  # fmt: skip
        self._stop[0] = self._next_job[0] = self._done[0] = 0
        self._workspaces += [Workspace(self.game, self._stop) for _ in range(len(self._workspaces), threads)]
        workspaces = self._workspaces[:threads]
        for workspace in workspaces:
            workspace.prepare(policies)

        def stop() -> None:
            self._stop[0] = 1

        def work(thread: int) -> None:
            play(workspaces[thread].address, ctypes.addressof(batch), 0)
            if workspaces[thread].fault:
                stop()

        def waiting() -> None:
            if not self._done[0]:
                long_search.show_if_due()
            done(int(self._done[0]))

        self.threads.run(work, threads, stop, waiting)
        for player in in_python:
            if player.error:
                raise player.error
        for workspace in workspaces:
            workspace.raise_fault()
        return scores, steps

    def _division(self, matches: int, searches: bool) -> tuple[int, int]:
        """Return the threads, and the matches of a job. Long jobs fill a network's lanes; short ones share evenly."""
        least, most = (2, LANES) if searches else (4 * LANES, layout.MAX_JOB_SIZE)
        job_size = min(most, max(least, matches // (32 * self.threads.count) // 2 * 2))
        return min(self.threads.count, -(-matches // job_size)), job_size
