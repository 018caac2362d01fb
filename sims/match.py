"""A real-time match in plain Python: no compiler and no players, and the same bits as the arena."""

import copy
import functools
import math
from collections.abc import Callable
from numbers import Integral
from typing import Any, Protocol, Self

import numpy as np

from sims.errors import UserError
from sims.float32 import records
from sims.float32.rewrite import Rewriter
from sims.float32.subset import obstacles
from sims.game import PLAYING, RealTimeGame
from sims.python_match import PythonMatch
from sims.user_code import guard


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
    narrowed: Callable[..., Any] = np.errstate(all="ignore")(Rewriter().function(function))
    return narrowed


def checked_seed(seed: object, limit: float = 2**31) -> int:
    if not (isinstance(seed, Integral) and 0 <= int(seed) < limit):
        span = "from 0 up" if limit == math.inf else f"from 0 to {int(limit) - 1:,}"
        raise UserError(f"A match's seed must be a whole number {span}, not {seed!r:.40}.")
    return int(seed)


_has_obstacles = functools.lru_cache(maxsize=64)(lambda game: any(obstacles(game)))


class PlainMatch:
    """Holds a state and steps it with the controls that you give.

    A game that compiles is computed in float32, and any other runs as it is written, with its own `random`.
    """

    def __init__(self, game: RealTimeGame, seed: int):
        self.game, self.seed, self.steps = game, checked_seed(seed), 0
        self._python = PythonMatch(game) if _has_obstacles(game) else None
        self.rules = game.rules if self._python else records.narrowed(game.rules)
        if self._python:
            with guard():
                self._python.begin(self.seed)
        self.state = self._python.state if self._python else in_float32(game.start)(self.rules, self.seed)

    @property
    def outcome(self) -> int:
        """As in the arena, a match lasts at least one step."""
        if self._python:
            return self._python.outcome
        return int(in_float32(self.game.outcome)(self.rules, self.state)) if self.steps else PLAYING

    def observe(self, seat: int) -> Any:
        if self._python:
            with guard():
                return self._in_python().seen[seat]
        return in_float32(self.game.observe)(self.rules, self.state, seat)

    def reward(self, seat: int) -> float:
        """Return the game's `reward`, or 0 if it has none."""
        if self._python:
            with guard():
                return self._in_python().points("reward", seat)
        return float(in_float32(self.game.reward)(self.rules, self.state, seat)) if self.game.reward else 0.0

    def step(self, first: object, second: object) -> None:
        seats = zip(self.game.controls, (first, second), strict=True)
        numbers = [np.array(controls.numbers(given), np.float32).tolist() for controls, given in seats]
        if self._python:
            with guard():
                self._in_python().step(*numbers)
            self.state = self._python.state
        else:
            taken = (records.narrowed(own.build(given)) for own, given in zip(self.game.controls, numbers, strict=True))
            self.state = in_float32(self.game.step)(self.rules, self.state, *taken)
        self.steps += 1

    def __copy__(self) -> Self:
        """A state may be changed in place, so a copy needs its own."""
        return copy.deepcopy(self)

    def _in_python(self) -> PythonMatch:
        """Return the match, with any state that the caller has put in the place of its own."""
        assert self._python
        if self._python.state is not self.state:
            self._python.enter()
            self._python.take(self.state)
            self._python.leave()
        return self._python
