"""A real-time match in plain Python: no compiler and no players, and the same bits as the arena."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sims import records
from sims.game import PLAYING, RealTimeGame
from sims.rewrite import Rewriter
from sims.scalars import to_int


@functools.lru_cache(maxsize=256)
def in_float32(function: Callable[..., Any]) -> Callable[..., Any]:
    """One of a game's functions, as the arena computes it."""
    copy: Callable[..., Any] = np.errstate(all="ignore")(Rewriter().function(function))
    return copy


def opening(game: RealTimeGame, seed: int) -> tuple[str, int]:
    """The function that begins a match, and the seed that it gets. `~seed`, which is negative, asks for practice."""
    return ("start", seed) if seed >= 0 else ("practice" if game.practice else "start", ~seed)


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
        buttons = [records.build(self.game.buttons, map(bool, pressed)) for pressed in (first, second)]
        self.state = in_float32(self.game.step)(self.rules, self.state, *buttons)
        self.steps += 1
