"""What `check` asks of a board game: random games in Python, and then the same in the arena."""

import numpy as np

from evo.authoring.findings import Broken, Referee, blamed, place_of, place_of_setting
from evo.authoring.turns import hidden_turn
from evo.engine.arena import Arena
from evo.players.bots import built_in_bots
from evo.rng import Rng
from sims.board import BoardGame
from sims.board_states import State, digest_of
from sims.board_symmetries import symmetry_fault
from sims.boardmatch import BoardMatch
from sims.game import PLAYING

MAX_CALLS = 60_000
_COMPARED_GAMES, _GAMES_FOR_TURNS = 8, 64


def play_in_python(game: BoardGame, seed: int) -> np.ndarray:
    """Raise at the first breach of the contract. Return what networks would see, (positions, features)."""
    referee, rng = Referee(game, game.rules), Rng(seed, "check")
    seen: list[list[float]] = []
    keys: dict[tuple[int, ...], State] = {}
    matches: list[BoardMatch] = []
    with blamed(game.start, "at the start"):
        start = game.initial_state
    while len(seen) * (game.moves + game.features) < MAX_CALLS:
        moves: list[int] = []
        state, referee.when = start, "at the start"
        if referee.ask("outcome", int, state) != PLAYING:
            raise Broken("contract", place_of(game.outcome), "The game is over before its first move.")
        while referee.ask("outcome", int, state) == PLAYING:
            legal = _legal_moves(referee, game, state, len(moves))
            seen.append([referee.ask("encode", float, state, feature) for feature in range(game.features)])
            moves.append(legal[rng.below(len(legal), 1)[0]])
            _ask_the_rest(referee, game, state, moves[-1], keys)
            referee.when = f"after the moves {game.spell(moves):.100}"
            with blamed(game.play, referee.when):
                state = game.after(state, moves[-1])
        if len(matches) < _GAMES_FOR_TURNS:
            matches.append(BoardMatch.after(game, moves))
    for seat in (0, 1) if game.view else ():
        matches[0].view(seat)
    if fault := symmetry_fault(game):
        raise Broken("symmetry", place_of_setting(game, "symmetries"), fault)
    if not game.to_move and (found := hidden_turn(game, matches)):
        message = (
            f"A player moves twice in a row: after the moves {game.spell(found[1]):.100}, the state's '{found[0]}' "
            "does not agree with taking turns. Searches and learners would give the move to the wrong player. Add "
            "`to_move`, a function of (rules, state) that returns the seat whose turn it is, 0 or 1."
        )
        raise Broken("turns", place_of(game.play), message)
    return np.array(seen, np.float64)


def _legal_moves(referee: Referee, game: BoardGame, state: State, ply: int) -> list[int]:
    if ply == game.longest:
        message = f"A game never ends, or outlasts its `longest` of {game.longest} moves. Have `outcome` call a draw."
        raise Broken("endless", place_of(game.outcome), message)
    with blamed(game.legal, referee.when):
        legal = game.legal_moves(state)
    if not legal:
        message = f"No move is legal {referee.when}, yet `outcome` is PLAYING. End the game, or add a pass."
        raise Broken("endless", place_of(game.outcome), message)
    return legal


def _ask_the_rest(
    referee: Referee, game: BoardGame, state: State, move: int, keys: dict[tuple[int, ...], State]
) -> None:
    if game.evaluate:
        referee.ask("evaluate", float, state)
    if game.order:
        referee.ask("order", float, state, move)
    if game.key:
        with blamed(game.key, referee.when):
            other = keys.setdefault(digest_of(game.key(game.rules, state)), state)
        if digest_of(other) != digest_of(state):
            message = f"Two positions have one `key`, so searches would confuse them: {state!r:.80} and {other!r:.80}."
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
                f"The game is not deterministic: in the arena, the moves {game.spell(match.moves):.100} end in another "
                "way than in Python. Look for a number that outgrows 64 bits on its way."
            )
            raise Broken("determinism", place_of(game.play), message)
