"""A game in CPython plays in this process at first, and moves to worker processes if the work is long enough."""

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from evo.engine.local import LocalEngine, Result, Task
from evo.engine.remote.engine import RemoteEngine
from evo.engine.remote.orders import NotPortable
from evo.engine.remote.processes import Processes
from evo.engine.results import Results
from evo.players import Player
from sims.errors import notice
from sims.game import Game
from sims.random_matches import StepSummary, random_steps
from sims.user_code import guard

START_SECONDS = 2.0  # about what a worker takes to start
_SAMPLE_STEPS = 100


class _TooSlow(Exception):
    pass


class HandoverEngine:
    """A match has the same result wherever it is played, so the clock may decide when to hand over."""

    def __init__(self, game: Game, local: LocalEngine, count: int):
        self.game, self._local, self._processes = game, local, Processes(count)
        self._spent = 0.0  # seconds of play in this process
        self._functions: set[object] = set()  # that have been mapped, and so have compiled their kernels
        self._portable, self._checked = True, False

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        matches, began, spent_before = 2 * len(players) * seeds.size, [], self._spent

        def timed(finished: int) -> None:
            """The clock starts at the first call, which comes after any compiling."""
            began.append(time.perf_counter())
            self._spent = spent_before + began[-1] - began[0] + 0.1
            if self._is_due and self._local.holds_gil and 2 * finished < matches > 2:
                raise _TooSlow
            done(finished)

        if not (self._is_due and self._local.holds_gil):
            with contextlib.suppress(_TooSlow):
                return self._local.play(players, opponents, seeds, timed)
        with self._or_here():
            return self._remote(matches // 2).play(players, opponents, seeds, done)
        return self._local.play(players, opponents, seeds, done)

    def map(self, function: Callable[[Game, Task], Result], tasks: Sequence[Task]) -> list[Result]:
        if self._is_due and self._local.holds_gil and len(tasks) > 1:
            with self._or_here():
                return self._remote(len(tasks)).map(function, tasks)
        began, results = time.perf_counter(), self._local.map(function, tasks)
        self._spent += (time.perf_counter() - began) * (function in self._functions)
        self._functions.add(function)
        return results

    def close(self) -> None:
        self._processes.close()

    @property
    def _is_due(self) -> bool:
        return self._portable and self._spent >= START_SECONDS

    @functools.cached_property
    def _engine(self) -> RemoteEngine:
        return RemoteEngine(self.game, self._local, self._processes)

    def _remote(self, tasks: int) -> RemoteEngine:
        """Check once that workers play the same game. They import its module afresh, without the script's changes."""
        if not self._checked:
            theirs, ours = self._engine.map(_sample, [None] * min(tasks, self._processes.threads)), _sample(self.game)
            if any(sample != ours for sample in theirs) and ours == _sample(self.game):
                raise NotPortable(
                    f"{self.game.name} plays differently in a new process. It may read a global that was changed "
                    "after its import, or loop over a set of texts."
                )
            self._checked = True
        return self._engine

    @contextlib.contextmanager
    def _or_here(self) -> Iterator[None]:
        try:
            yield
        except NotPortable as error:
            self._portable = False
            notice(f"The matches are played on one core. {error}")


def _sample(game: Game, _: None = None) -> list[StepSummary]:
    with guard():
        return list(itertools.islice(random_steps(game), _SAMPLE_STEPS))
