"""What the engine asks of whatever runs a game's contract."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from evo.engine.layout import Layout
from evo.jit.compiling import Callback, Routine
from evo.jit.lanes import LANES
from evo.players.bots import Bot
from sims.board_contract import Position
from sims.contract import Seen, State
from sims.game import MAX_MATCH_STEPS, Game

RAISED = -1
TRUNCATED = 1  # from `settle`: a limit cut the match short, so a learner must not take its last state for a final one
UNSEEN = 1 << LANES  # for `advance`: nobody will read the next observations, so they may be left as they are


class MatchView:
    """What players may learn about their matches besides a side's rows. `side` is the address of those rows."""

    def observed(self, side: int, lane: int) -> Seen | None:
        """Return the observation as `observe` returned it, or None if the rows hold all of it."""
        return None

    def position(self, side: int, lane: int) -> Position:
        """Return a board game's position, in a lane where this side is to move. It must not be changed."""
        raise NotImplementedError

    def position_words(self, side: int) -> np.ndarray | None:
        """Return every lane's position as the searches keep it, if it is at hand so. Shape (LANES, words)."""
        return None

    def bot_routine(self, bot: Bot) -> int | None:
        """Return the address of a controller that plays this bot as machine code, if there is one."""
        return None


class Backend(MatchView, ABC):
    """Three routines `(group, rules, lane)`. Each returns `RAISED - lane`, which is negative, if the game failed.

    `rows` below is a group's memory, of shape (layout.rows, LANES), at the address that the routines were given.
    In a game of turns they keep each side's WAITING row: both sides wait in a lane that is over or SKIPPED.
    """

    name: ClassVar[str]  # as `check` gives it
    holds_gil: ClassVar[bool] = False
    serves_python: ClassVar[bool] = True  # whether players that run in Python get all that they need from it
    max_steps = MAX_MATCH_STEPS  # a longer match is taken to be endless
    game: Game
    layout: Layout
    rules: int  # the address to pass as `rules`
    begin: Routine | Callback  # start the match whose seed and seat are in this lane of the first side
    # Step every lane, and return a bit for each whose match has ended. In place of a lane it takes flags: UNSEEN, and
    # in a game of turns a bit for each lane to leave as it is.
    advance: Routine | Callback
    settle: Routine | Callback  # work out the points of this lane's match

    @abstractmethod
    def state(self, rows: np.ndarray, lane: int) -> State:
        """Return a lane's state in the contract's type. Later steps do not change it."""

    @abstractmethod
    def state_words(self, rows: np.ndarray, lane: int) -> np.ndarray:
        """Return words that tell this state from others, for a replay's final hash."""

    @abstractmethod
    def failure(self, rows: np.ndarray, lane: int) -> BaseException:
        """Return the error to raise, right after a routine has failed in this lane."""

    def snapshot(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Return what `restore` needs, besides the rows, to go on with this group's matches in another process."""
        return {}

    def restore(self, rows: np.ndarray, snapshot: dict[str, np.ndarray]) -> None:
        """Go on with the matches of a group whose rows have been copied in."""
