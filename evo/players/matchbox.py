"""The matchbox player (MENACE): a box of tokens for each position, and a token drawn for each move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sims.board import RESIGN, BoardGame
from sims.board_states import words_of
from sims.errors import UserError

Boxes = Mapping[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Matchbox:
    """The tokens of every move, by a state's words. A box that is not listed has one for each legal move."""

    boxes: Boxes = field(default_factory=dict)

    def tokens(self, words: tuple[int, ...], legal: Sequence[int]) -> list[int]:
        """Return how many tokens each of the legal moves has. A state that is tuples of ints stands for its words."""
        box = self.boxes.get(words_of(words))
        return [box[move] if box else 1 for move in legal]

    def draw(self, words: tuple[int, ...], legal: Sequence[int], noise: float) -> int:
        """Return the move of the token that `noise` points at, or RESIGN if the box is empty."""
        tokens = self.tokens(words, legal)
        drawn = int(noise * sum(tokens))
        for move, count in zip(legal, tokens, strict=True):
            if (drawn := drawn - count) < 0:
                return move
        return RESIGN

    def check(self, game: BoardGame) -> None:
        words, box = next(iter(self.boxes.items()), ((), ()))
        if box and (len(words), len(box)) != (game.state_size, game.moves):
            raise UserError(f"These matchboxes were not made for {game.name}.")
