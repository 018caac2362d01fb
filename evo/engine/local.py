"""Playing in this process."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar, cast

import numpy as np

from evo.engine.results import Results
from evo.players import Player
from evo.threads import Threads
from sims.board import BoardGame
from sims.game import Game, RealTimeGame

Task = TypeVar("Task")
Result = TypeVar("Result")


class Engine(Protocol):
    """What an `Arena` hands its work to."""

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results: ...

    def map(self, function: Callable[[Game, Task], Result], tasks: Sequence[Task]) -> list[Result]: ...

    def close(self) -> None: ...


class _GameEngine(Protocol):
    @property
    def in_python(self) -> bool: ...

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results: ...


def _engine_for(game: Game, threads: Threads) -> _GameEngine:
    """Only the kernels for this kind of game are imported."""
    if isinstance(game, RealTimeGame):
        from evo.engine.lanes_engine import RealTimeEngine

        return RealTimeEngine(game, threads)
    from evo.engine.board_engine import BoardEngine

    return BoardEngine(cast(BoardGame, game), threads)


class LocalEngine:
    """Plays on threads."""

    def __init__(self, game: Game, threads: Threads):
        self.game, self.threads = game, threads
        self._engine = _engine_for(game, threads)

    def play(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, done: Callable[[int], None]
    ) -> Results:
        return self._engine.play(players, opponents, seeds, done)

    @property
    def in_python(self) -> bool:
        """Whether the game holds the GIL. A board game may turn out to while it plays."""
        return self._engine.in_python

    def map(self, function: Callable[[Game, Task], Result], tasks: Sequence[Task]) -> list[Result]:
        return self.threads.map(lambda task: function(self.game, task), tasks, 1 if self.in_python else len(tasks))

    def close(self) -> None:
        """The threads are the caller's."""
