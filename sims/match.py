"""A real-time match that you step yourself, with no players. It has the same bits as the arena's."""

import copy
import math
from numbers import Integral
from typing import Self

import numpy as np

from sims.contract import Action, Seen, State
from sims.errors import UserError
from sims.game import RealTimeGame
from sims.python_match import PythonMatch
from sims.user_code import guard


def checked_seed(seed: object, limit: float = 2**31) -> int:
    if not (isinstance(seed, Integral) and 0 <= int(seed) < limit):
        span = "from 0 up" if limit == math.inf else f"from 0 to {int(limit) - 1:,}"
        raise UserError(f"A match's seed must be a whole number {span}, not {seed!r:.40}.")
    return int(seed)


class PlainMatch:
    """Holds a state and steps it with the controls that you give."""

    def __init__(self, game: RealTimeGame, seed: int):
        self.game, self.seed, self.rules = game, checked_seed(seed), game.in_cpython.rules
        self._match = PythonMatch(game)
        with guard():
            self._match.begin(self.seed)

    @property
    def state(self) -> State:
        return self._match.state

    @state.setter
    def state(self, state: State) -> None:
        with guard():
            self._match.enter()
            self._match.take(state)
            self._match.leave()

    @property
    def steps(self) -> int:
        return self._match.steps

    @property
    def outcome(self) -> int:
        """As in the arena, a match lasts at least one step."""
        return self._match.outcome

    def observe(self, seat: int) -> Seen:
        return self._match.seen[seat]

    def reward(self, seat: int) -> float:
        """Return the game's `reward`, or 0 if it has none."""
        with guard():
            return self._match.points("reward", seat)

    def step(self, first: Action, second: Action) -> None:
        """A control that the game's mask forbids is replaced, as it is for a player."""
        numbers = []
        for seat, (controls, given) in enumerate(zip(self.game.controls, (first, second), strict=True)):
            wanted = np.array(controls.numbers(given), np.float32).tolist()
            numbers.append(self.game.allowed(wanted, self._match.numbers[seat], seat))
        with guard():
            self._match.step(*numbers)

    def __copy__(self) -> Self:
        """A state may be changed in place, so a copy needs its own."""
        return copy.deepcopy(self)
