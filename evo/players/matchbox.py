"""The matchbox player: a box of tokens for each position, and a token drawn for each move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sims.board import RESIGN, BoardGame, words_of
from sims.compiler import records
from sims.errors import UserError

Boxes = Mapping[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Matchbox:
    """`boxes` maps a state's words to the tokens of every move. Any other box has one token for each legal move."""

    boxes: Boxes = field(default_factory=dict)

    def tokens(self, state: Any, legal: Sequence[int]) -> list[int]:
        """For each of the legal moves."""
        box = self.boxes.get(words_of(state))
        return [box[move] if box else 1 for move in legal]

    def draw(self, state: Any, legal: Sequence[int], noise: float) -> int:
        tokens = self.tokens(state, legal)
        drawn = int(noise * sum(tokens))
        for move, count in zip(legal, tokens, strict=True):
            if (drawn := drawn - count) < 0:
                return move
        return RESIGN

    def check(self, game: BoardGame) -> None:
        words, box = next(iter(self.boxes.items()), ((), ()))
        if box and (len(words), len(box)) != (records.size(game.state), game.moves):
            raise UserError(f"These matchboxes were not made for {game.name}.")
