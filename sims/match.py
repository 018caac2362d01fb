"""A real-time match in plain Python: no compiler and no players, and the same bits as the arena."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from sims.compiler import records
from sims.compiler.rewrite import Rewriter
from sims.compiler.scalars import to_int
from sims.game import PLAYING, RealTimeGame
from sims.python_match import opening


class Match(Protocol):
    """One match that is stepped from Python, in real time or on a board, with players or without."""

    @property
    def state(self) -> Any: ...

    @property
    def steps(self) -> int: ...

    @property
    def outcome(self) -> int:
        """PLAYING, FIRST_WINS, SECOND_WINS or DRAW."""


@functools.lru_cache(maxsize=256)
def in_float32(function: Callable[..., Any]) -> Callable[..., Any]:
    """One of a game's functions, as the arena computes it."""
    copy: Callable[..., Any] = np.errstate(all="ignore")(Rewriter().function(function))
    return copy


class PlainMatch:
    """Holds a state and steps it with the buttons that you give."""

    def __init__(self, game: RealTimeGame, seed: int):
        self.game = game
        self.rules = records.narrowed(game.rules)
        role, seed = opening(game, to_int(seed))
        self.state = in_float32(getattr(game, role))(self.rules, seed)
        self.steps = 0

    @property
    def outcome(self) -> int:
        """As in the arena, a match lasts at least one step."""
        return int(in_float32(self.game.outcome)(self.rules, self.state)) if self.steps else PLAYING

    def observe(self, seat: int) -> Any:
        return in_float32(self.game.observe)(self.rules, self.state, seat)

    def step(self, first: Sequence[Any], second: Sequence[Any]) -> None:
        buttons = [
            own.build(own.numbers(given)) for own, given in zip(self.game.controls, (first, second), strict=True)
        ]
        self.state = in_float32(self.game.step)(self.rules, self.state, *buttons)
        self.steps += 1
