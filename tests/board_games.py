"""Board games in which a player may move twice in a row, and their answers by brute force."""

import copy
import functools
from pathlib import Path

from sims import DRAW, FIRST_WINS, PLAYING
from sims.boardmatch import BoardMatch
from sims.catalog import load_game

FOLDER = Path(__file__).parent / "data" / "boards"


@functools.cache
def board_game(name):
    return load_game(FOLDER / f"{name}.py")


def edited(name, *changes):
    """Write the game to mine.py in the working folder, with each old text replaced by the new one after it."""
    source = (FOLDER / f"{name}.py").read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    Path("mine.py").write_text(source)
    return "mine.py"


def moves_of(thing):
    """What a policy plays against itself, or how a match goes on."""
    if hasattr(thing, "trace"):
        return thing.trace()
    match = thing if isinstance(thing, BoardMatch) else BoardMatch(thing.game, 3)
    while match.outcome == PLAYING:
        match.play(match.legal_moves()[-1] if match is thing else thing(match))
    return match.moves


def solve(game, state, depth=None):
    """The first seat's worth of a position, by plain minimax: 1000 less the moves to a win, or the evaluation."""
    rules = game.rules
    if (outcome := game.outcome(rules, state)) != PLAYING:
        return 0 if outcome == DRAW else 1000 if outcome == FIRST_WINS else -1000
    seat = game.to_move(rules, state)
    if depth == 0:
        return game.evaluate(rules, state) * (1 - 2 * seat)
    return (max, min)[seat](worths(game, state, depth).values())


def worths(game, state, depth=None):
    """The first seat's worth of each legal move."""
    found = {}
    for move in range(game.moves):
        if game.legal(game.rules, state, move):
            worth = solve(game, game.play(game.rules, copy.deepcopy(state), move), depth and depth - 1)
            found[move] = worth - (worth > 500) + (worth < -500)
    return found
