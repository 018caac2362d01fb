"""Whether the symmetries that a board game declares are true."""

import random

import numpy as np

from sims.board import BoardGame
from sims.boardmatch import BoardMatch
from sims.game import PLAYING

_GAMES = 8


def symmetry_fault(game: BoardGame) -> str | None:
    """Return how a symmetry fails in a few random games, if one does.

    A match with its moves renamed must look like the view of the match. That needs a start which the view keeps.
    """
    rng = random.Random(0)
    for number, (features, moves) in [*enumerate(game.symmetries, 1)] * _GAMES:
        match, twin = BoardMatch(game), BoardMatch(game)
        while match.outcome == PLAYING:
            seen, legal = match.observe(), sorted(moves[each] for each in twin.legal_moves())
            if legal != match.legal_moves() or not np.allclose(twin.observe(), [seen[at] for at in features]):
                if not match.moves:
                    break
                return (
                    f"Symmetry {number} does not hold: the moves {game.spell(twin.moves):.100} should lead to its "
                    f"view of the position after {game.spell(match.moves):.100}, but the features or the legal moves "
                    "differ."
                )
            match.play(move := rng.choice(legal))
            twin.play(moves.index(move))
    return None
