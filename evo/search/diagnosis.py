"""Asking a game's functions in plain Python, where a wrong answer can be named with its cause."""

from evo.rng import Rng
from sims.board import BoardGame, no_move
from sims.board_states import State, digest_of
from sims.boardmatch import BoardMatch, blamed
from sims.errors import UserError
from sims.game import PLAYING

_MATCHES, _MOST_CALLS, _POSITIONS_ENCODED = 4, 200_000, 8


class NotNative(UserError):
    """Machine code failed where Python does not, so the work must be done again with `engine="python"`."""


def not_native(game: BoardGame) -> NotNative:
    return NotNative(
        f"A number in {game.name} is not one of the 64-bit ints that machine code holds. "
        "Add --engine python, or make the state a dataclass."
    )


def smoke_test(game: BoardGame) -> None:
    """Play a few random matches, for what machine code cannot tell: True from 1, and chance from rules."""
    rng, calls = Rng(0, "smoke test"), 0
    for seed in range(_MATCHES):
        match = BoardMatch(game, seed)
        with blamed(game, seed):
            _refuse_chance(game, "start", game.start(game.rules), game.start(game.rules))
            while calls < _MOST_CALLS and match.ply < game.longest and (legal := match.legal_moves()):
                if seed == 0 and match.steps < _POSITIONS_ENCODED:
                    game.features_of(match.state)
                game.evaluation_of(match.state)
                move = legal[rng.below(len(legal), 1)[0]]
                _refuse_chance(game, "play", game.after(match.state, move), game.after(match.state, move))
                match.play(move)
                calls += game.moves + game.state_size


def raise_cause(game: BoardGame, state: State, seed: int) -> None:
    """Ask all that a search asks about a position, and raise the first thing that is wrong."""
    with blamed(game, seed):
        if game.outcome_of(state) != PLAYING:
            return
        game.numbers_of(state, game.seat_of(state, 0))
        game.evaluation_of(state)
        if not (legal := game.legal_moves(state)):
            raise no_move(game, state)
        for move in legal:
            after = game.after(state, move)
            game.order_of(state, move)
            if game.outcome_of(after) == PLAYING:
                game.seat_of(after, 0)
                if game.key:
                    game.key(game.rules, after)


def _refuse_chance(game: BoardGame, role: str, state: State, again: State) -> None:
    if digest_of(state) != digest_of(again):
        raise UserError(
            f"The game {game.name} is not deterministic: asked twice, `{role}` returned {state!r:.100} and then "
            f"{again!r:.100}. A game that has `encode` must leave nothing to chance. For dice or cards, give "
            "`observation` and `observe` in its place."
        )
