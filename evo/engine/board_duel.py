"""One board match, stepped from Python through the arena's own routines."""

import copy
from typing import Any

from evo.players import Player
from evo.search.searcher import Searcher
from sims.board import BoardGame
from sims.boardmatch import BoardMatch
from sims.errors import UserError
from sims.game import PLAYING


class BoardDuel(BoardMatch):
    """The match that the arena plays for this seed with `first` in seat 0. A player of None is a person."""

    def __init__(self, game: BoardGame, first: Player | None, second: Player | None, seed: int):
        super().__init__(game, seed)
        self.players = first, second
        self._searchers = [None if player is None else Searcher(player, game) for player in self.players]

    def __setstate__(self, saved: dict[str, Any]) -> None:
        super().__setstate__(saved)
        self._searchers = list(map(copy.copy, self._searchers))  # so that `cancel` stops one duel alone

    def think(self) -> int:
        """Return the move of the player whose turn it is, without playing it."""
        if (searcher := self._searchers[self.seat]) is None:
            raise UserError("It is a person's turn, so give the move.")
        return searcher.choose(self)

    def cancel(self) -> None:
        """From another thread: make a `think` that is under way raise KeyboardInterrupt."""
        for searcher in filter(None, self._searchers):
            searcher.cancel()

    def step(self, move: int | str | None = None) -> int:
        """Play one move. One given here, as a number or by its name, takes the place of the player's."""
        number = self.think() if move is None else self.move_named(move) if isinstance(move, str) else move
        self.play(number)
        return number

    def trace(self) -> list[int]:
        """Play to the end, and return every move, the opening's too."""
        while self.outcome == PLAYING:
            self.step()
        return self.moves
