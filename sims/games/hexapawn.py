"""Hexapawn: three pawns a side on 3 by 3 cells. The first player starts on the bottom row.

Win by reaching the far row, or by leaving the other side no move, as taking every pawn does.
"""

from typing import NamedTuple

from sims.board import BoardGame, BoardRules
from sims.game import FIRST_WINS, PLAYING, SECOND_WINS
from sims.games import _cells
from sims.shapes import GROUND, SEAT, Box, Circle, Picture, Shape

TOP, BOTTOM, LEFT, RIGHT = 0o007, 0o700, 0o111, 0o444
# Every step to a neighbouring row, with cells counted from 0 at the top left.
STEPS = [(a, b) for a in range(9) for b in range(9) if abs(a // 3 - b // 3) == 1 and abs(a % 3 - b % 3) <= 1]
SOURCES, TARGETS = (tuple(cells) for cells in zip(*STEPS, strict=True))


class State(NamedTuple):
    """A bit for each cell."""

    first: int
    second: int
    seat: int  # whose turn it is


def start(rules: BoardRules) -> State:
    return State(BOTTOM, TOP, 0)


def _reach(state: State, pawns: int) -> int:
    """The cells that these pawns of the side to move can go to."""
    ahead, foes = (pawns << 3, state.first) if state.seat else (pawns >> 3, state.second)
    return ahead & ~(state.first | state.second) | ((ahead & ~LEFT) >> 1 | (ahead & ~RIGHT) << 1) & foes


def _mine(state: State) -> int:
    return state.second if state.seat else state.first


def legal(rules: BoardRules, state: State, move: int) -> bool:
    return _reach(state, _mine(state) & 1 << SOURCES[move]) >> TARGETS[move] & 1 == 1


def play(rules: BoardRules, state: State, move: int) -> State:
    target = 1 << TARGETS[move]
    moved = _mine(state) ^ 1 << SOURCES[move] | target
    if state.seat:
        return State(state.first & ~target, moved, 0)
    return State(moved, state.second & ~target, 1)


def outcome(rules: BoardRules, state: State) -> int:
    if state.first & TOP or state.second & BOTTOM or not _reach(state, _mine(state)):
        return FIRST_WINS if state.seat else SECOND_WINS
    return PLAYING


def encode(rules: BoardRules, state: State, feature: int) -> float:
    """My pawns, theirs, and whether I am the second player."""
    theirs = (state.first | state.second) ^ _mine(state)
    return (_mine(state) | theirs << 9 | state.seat << 18) >> feature & 1


def view(rules: BoardRules, state: State, seat: int) -> list[float]:
    return [encode(rules, state._replace(seat=seat), feature) for feature in range(19)]


def evaluate(rules: BoardRules, state: State) -> float:
    """My pawns minus theirs."""
    return 2 * _mine(state).bit_count() - (state.first | state.second).bit_count()


def text(rules: BoardRules, state: State) -> str:
    return _cells.text_beside_numbers(state.first, state.second)


def picture(rules: BoardRules, state: State) -> Picture:
    shapes: list[Shape] = [
        Box(*_cells.centre(cell), 0.96, 0.96, GROUND + ("50", "28")[cell % 2], 0.08) for cell in range(9)
    ]
    for cell, owner in enumerate(_cells.owners(state.first, state.second, range(9))):
        if owner != _cells.EMPTY:
            shapes.append(Circle(*_cells.centre(cell), 0.3, SEAT[owner]))
    return Picture(-0.2, -0.2, 3.2, 3.2, [*shapes, *_cells.labelled_spots()])


GAME = BoardGame(
    name="hexapawn",
    rules=BoardRules(opening=2),
    state=State,
    moves=len(STEPS),
    features=19,
    longest=7,
    start=start,
    legal=legal,
    play=play,
    outcome=outcome,
    encode=encode,
    evaluate=evaluate,
    notation=[f"{source + 1}{target + 1}" for source, target in STEPS],
    feature_names=[*_cells.FEATURE_NAMES, "second"],
    view=view,
    text=text,
    picture=picture,
)
