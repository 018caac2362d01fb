"""One board match, stepped from Python through the arena's own routines."""

import copy
from enum import Enum

from evo.engine.movers import Mover
from evo.players import Player
from sims.board import BoardGame
from sims.boardmatch import BoardMatch
from sims.errors import UserError
from sims.game import PLAYING


class BoardDuel(BoardMatch):
    """The match that the arena plays for this seed with `first` in seat 0. A player of None is a person."""

    def __init__(self, game: BoardGame, first: Player | None, second: Player | None, seed: int):
        super().__init__(game, seed)
        self.players = first, second
        self._movers = [None if player is None else Mover(player, game) for player in self.players]

    def __setstate__(self, saved: dict[str, object]) -> None:
        super().__setstate__(saved)
        self._movers = list(map(copy.copy, self._movers))  # so that `cancel` stops one duel alone

    def think(self) -> int:
        """Return the move of the player whose turn it is, without playing it."""
        if (mover := self._movers[self.seat]) is None:
            raise UserError("It is a person's turn, so give the move.")
        return mover.choose(self)

    def cancel(self) -> None:
        """From another thread: make a `think` that is under way raise KeyboardInterrupt."""
        for mover in filter(None, self._movers):
            mover.cancel()

    def step(self, move: int | str | Enum | None = None) -> int:
        """Play one move. One given here, as a number or by its name, takes the place of the player's."""
        if isinstance(move, str) and not isinstance(move, Enum):
            move = self.move_named(move)
        self.play(self.think() if move is None else move)
        return self.moves[-1]

    def trace(self) -> list[int]:
        """Play to the end, and return every move, the opening's too."""
        while self.outcome == PLAYING:
            self.step()
        return self.moves
