"""What every engine asks of a real-time game's rules, whether they run as machine code or in Python."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from evo.engine.layout import Layout
from evo.jit.compiling import Callback, Routine
from sims.game import MAX_MATCH_STEPS, RealTimeGame

RAISED = -1
TRUNCATED = 1  # from `settle`: a limit cut the match short, so a learner must not take its last state for a final one


class Backend(ABC):
    """Three routines `(group, rules, lane)`. Each returns `RAISED - lane`, which is negative, if the game failed.

    `rows` below is a group's memory, of shape (layout.rows, LANES), at the address that the routines were given.
    """

    game: RealTimeGame
    layout: Layout
    in_python: bool  # whether the routines hold the GIL
    max_steps = MAX_MATCH_STEPS  # a longer match is taken to be endless
    rules: int  # the address to pass as `rules`
    begin: Routine | Callback  # start the match whose seed and seat are in this lane of the first side
    # Step every lane, and return a bit for each whose match is over. With 1 for `lane`, nobody will read the next
    # observations, so they may be left as they are.
    advance: Routine | Callback
    settle: Routine | Callback  # work out the points of this lane's finished match

    @abstractmethod
    def state(self, rows: np.ndarray, lane: int) -> Any:
        """Return a lane's state in the game's own type. Later steps do not change it."""

    @abstractmethod
    def state_words(self, rows: np.ndarray, lane: int) -> np.ndarray:
        """Return int32 words that tell this state from others, for a replay's final hash."""

    @abstractmethod
    def failure(self, rows: np.ndarray, lane: int) -> BaseException:
        """Return the error to raise, right after a routine has failed in this lane."""

    def snapshot(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Return what `restore` needs, besides the rows, to go on with this group's matches in another process."""
        return {}

    def restore(self, rows: np.ndarray, snapshot: dict[str, np.ndarray]) -> None:  # noqa: B027
        """Go on with the matches of a group whose rows have been copied in."""
