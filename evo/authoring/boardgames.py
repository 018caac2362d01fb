"""Random games on a board, in Python and then in the arena."""

from typing import Any

import numpy as np

from evo.authoring.findings import Broken, Referee, place_of, place_of_setting
from evo.engine.arena import Arena
from evo.players.bots import built_in_bots
from evo.rng import Rng
from sims.board import BoardGame, words_of
from sims.boardmatch import BoardMatch
from sims.game import PLAYING

MAX_CALLS = 60_000
_COMPARED_GAMES = 8


def play_in_python(game: BoardGame, seed: int) -> np.ndarray:
    """Raises at the first breach of the contract. Returns what networks would see, (positions, features)."""
    referee, rng = Referee(game, game.rules), Rng(seed, "check")
    seen: list[list[float]] = []
    keys: dict[int, Any] = {}
    while len(seen) * (game.moves + game.features) < MAX_CALLS:
        moves: list[int] = []
        referee.when = "at the start"
        state = _fitted(referee, "start")
        if referee.ask("outcome", int, state) != PLAYING:
            raise Broken("contract", place_of(game.outcome), "The game is over before its first move.")
        while referee.ask("outcome", int, state) == PLAYING:
            if len(moves) == game.longest:
                message = (
                    f"A game never ends, or outlasts its `longest` of {game.longest} moves. Have `outcome` call a draw."
                )
                raise Broken("endless", place_of(game.outcome), message)
            legal = [move for move in range(game.moves) if referee.ask("legal", float, state, move)]
            if not legal:
                message = f"No move is legal {referee.when}, yet `outcome` is PLAYING. End the game, or add a pass."
                raise Broken("endless", place_of(game.outcome), message)
            seen.append([referee.ask("encode", float, state, feature) for feature in range(game.features)])
            moves.append(legal[rng.below(len(legal), 1)[0]])
            _ask_the_rest(referee, game, state, moves[-1], keys)
            referee.when = f"after the moves {game.spell(moves):.100}"
            state = _fitted(referee, "play", state, moves[-1])
    return np.array(seen, np.float64)


def _fitted(referee: Referee, role: str, *arguments: Any) -> Any:
    game: Any = referee.game
    state = referee.ask(role, game.state, *arguments)
    if not all(isinstance(word, int | np.integer) and -(2**63) <= word < 2**63 for word in words_of(state)):
        message = f"`{role}` returned {state!r:.100}, but a state holds ints of 64 bits with the sign ({referee.when})."
        raise Broken("contract", place_of(getattr(game, role)), message)
    return state


def _ask_the_rest(referee: Referee, game: BoardGame, state: Any, move: int, keys: dict[int, Any]) -> None:
    if game.evaluate:
        referee.ask("evaluate", float, state)
    if game.order:
        referee.ask("order", float, state, move)
    if game.key and keys.setdefault(referee.ask("key", float, state), state) != state:
        other = keys[referee.ask("key", float, state)]
        message = f"Two positions have the same `key`, so searches would confuse them: {state!r:.80} and {other!r:.80}."
        raise Broken("contract", place_of_setting(game, "key"), message)


def compare_with_arena(game: BoardGame, arena: Arena, seed: int) -> None:
    """Seeded openings, and then the lowest legal move, must end alike in both."""
    idle, seeds = built_in_bots(game)["idle"], Rng(seed, "comparison").seeds(_COMPARED_GAMES)
    results = arena.play([idle], [idle], seeds)
    for start, score, steps in zip(seeds, results.scores[0, 0, :, 0], results.steps[0, 0, :, 0], strict=True):
        match = BoardMatch(game, int(start))
        while match.outcome == PLAYING:
            match.play(match.legal_moves()[0])
        if (match.steps, match.score(0)) != (steps, score):
            message = (
                f"The game is not deterministic: compiled, the moves {game.spell(match.moves):.100} end in another way "
                "than in Python. Look for a number that outgrows 64 bits on its way."
            )
            raise Broken("determinism", place_of(game.play), message)
