"""The one contract that every game becomes, whatever its author wrote. The engine's back ends read nothing else.

Its shape is that of pgx: start a match, ask who acts, observe, step, and read the outcome. What is legal is part of
the observation, where the game's `Encoding` finds it.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from sims.float32 import records
from sims.float32.rewrite import Rewriter

PLAYING, FIRST_WINS, SECOND_WINS, DRAW = 0, 1, 2, 3
SEAT_NAMES = ("first", "second")
GAME_STREAM = 2  # of a match's random numbers; streams 0 and 1 are the seats' bots'

# Values of the author's own types.
Rules: TypeAlias = Any
State: TypeAlias = Any
Seen: TypeAlias = Any  # an observation
Action: TypeAlias = Any  # a seat's controls

Builder = Callable[[Sequence[float]], Action]
Flattener = Callable[[Seen], Sequence[float]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Contract:
    """A game as plain functions. They may change a state in place, and draw from `random`, which each match seeds."""

    rules: Rules
    start: Callable[[Rules, int], State]  # from a seed
    observe: Callable[[Rules, State, int], Seen]  # for a seat
    step: Callable[[Rules, State, Action, Action], State]  # with the first seat's controls, then the second's
    outcome: Callable[[Rules, State], int]
    builders: tuple[Builder, Builder]  # for each seat, from its controls as numbers to what `step` gets
    flatteners: tuple[Flattener, Flattener]  # for each seat, from its observation to numbers
    to_move: Callable[[Rules, State], int] | None = None  # the one seat that acts; without this, both do
    practice: Callable[[Rules, int], State] | None = None
    margin: Callable[[Rules, State], float] | None = None
    reward: Callable[[Rules, State, int], float] | None = None
    truncated: Callable[[Rules, State], bool] | None = None  # whether a limit ended the match, and not its rules

    def opening(self, seed: int) -> tuple[str, int]:
        """Return the name of the function that begins a match, and its seed. A negative `~seed` asks for practice."""
        return ("start", seed) if seed >= 0 else ("practice" if self.practice else "start", ~seed)

    def in_float32(self, checked: bool) -> Self:
        """Return the contract whose functions compute in Python what SIMD lanes compute."""
        roles = "start", "observe", "step", "outcome", "practice", "margin", "reward"
        functions: dict[str, Any] = {role: in_float32(own, checked) for role in roles if (own := getattr(self, role))}
        first, second = (functools.partial(_narrowed_controls, build) for build in self.builders)
        return replace(self, rules=records.narrowed(self.rules), builders=(first, second), **functions)


@functools.lru_cache(maxsize=256)
def in_float32(function: Callable[..., Any], checked: bool = False) -> Callable[..., Any]:
    """Return one of a game's functions, with the 32-bit arithmetic of SIMD lanes. If `checked`, an overflow raises."""
    return np.errstate(all="ignore")(Rewriter(checked=checked).function(function))


def _narrowed_controls(build: Builder, numbers: Sequence[float]) -> Action:
    return records.narrowed(build(numbers))


def score_of(outcome: int, seat: int) -> float:
    """Return 1 for a win, 0.5 for a draw and 0 for a loss."""
    return 1.0 - seat if outcome == FIRST_WINS else float(seat) if outcome == SECOND_WINS else 0.5
