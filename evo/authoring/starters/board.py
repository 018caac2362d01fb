"""Three in a row, on a board of 5 columns and 4 rows where pieces drop. Change it into your own game.

    evoduel check mygame.py
    evoduel train --game mygame.py --minutes 0.5 --out runs/mine
    evoduel eval runs/mine --game mygame.py --against random alphabeta:depth=2

The rules may be any Python. These keep to whole numbers in a NamedTuple, so evoduel compiles them, which makes training
and search far quicker. If a player can move twice in a row, add `to_move`. docs/boards.md has the whole contract.
"""

from typing import NamedTuple

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, BoardGame, BoardRules
from sims.shapes import SEAT, SHADE, Box, Circle, Picture, Shape, Spot

COLUMNS, ROWS = 5, 4
STRIDE = ROWS + 1  # each column has a spare bit on top, so that no line runs on into the next column


class State(NamedTuple):
    """A set of cells is an int with a bit for each. The players move in turn."""

    mine: int  # the pieces of the side to move
    theirs: int
    ply: int  # how many moves have been made


def cell(column: int, row: int) -> int:
    return 1 << (column * STRIDE + row)


def start(rules: BoardRules) -> State:
    return State(0, 0, 0)


def legal(rules: BoardRules, state: State, move: int) -> bool:
    """A move is a number below `moves`: here, a column."""
    return (state.mine | state.theirs) & cell(move, ROWS - 1) == 0


def play(rules: BoardRules, state: State, move: int) -> State:
    taken = state.mine | state.theirs
    piece = (taken + cell(move, 0)) & ~taken  # the carry stops at the column's lowest free cell
    return State(mine=state.theirs, theirs=state.mine | piece, ply=state.ply + 1)


def has_line(pieces: int) -> bool:
    return any(pieces & (pieces >> gap) & (pieces >> 2 * gap) for gap in (1, STRIDE - 1, STRIDE, STRIDE + 1))


def outcome(rules: BoardRules, state: State) -> int:
    if has_line(state.theirs):
        return FIRST_WINS if state.ply % 2 == 1 else SECOND_WINS
    return DRAW if state.ply == COLUMNS * ROWS else PLAYING


def encode(rules: BoardRules, state: State, feature: int) -> float:
    """One input of a network, as the side to move sees it: its own cells, then the other's."""
    pieces = state.mine if feature < COLUMNS * ROWS else state.theirs
    return 1.0 if pieces & cell(feature // ROWS % COLUMNS, feature % ROWS) else 0.0


def owner(state: State, column: int, row: int) -> int:
    """The seat that has this cell, or 2 if it is free."""
    if state.mine & cell(column, row):
        return state.ply % 2
    return 1 - state.ply % 2 if state.theirs & cell(column, row) else 2


def view(rules: BoardRules, state: State, seat: int) -> list[float]:
    """For PettingZoo and Gymnasium: all the inputs as one seat sees them, also while it waits or after the end."""
    turned = state if seat == state.ply % 2 else State(state.theirs, state.mine, state.ply)
    return [encode(rules, turned, feature) for feature in range(2 * COLUMNS * ROWS)]


def text(rules: BoardRules, state: State) -> str:
    """For the terminal. This, `view` and `picture` are never compiled, so any Python will do."""
    rows = (" ".join("XO."[owner(state, column, row)] for column in range(COLUMNS)) for row in reversed(range(ROWS)))
    return "\n".join([*rows, " ".join(str(column + 1) for column in range(COLUMNS))])


def picture(rules: BoardRules, state: State) -> Picture:
    """For the viewer. A click on a Spot plays the move of that name."""
    shapes: list[Shape] = [Box(COLUMNS / 2, ROWS / 2, COLUMNS, ROWS, rounding=0.2)]
    for column in range(COLUMNS):
        shapes.append(Spot(column + 0.5, ROWS / 2, 1, ROWS, str(column + 1)))
        for row in range(ROWS):
            shapes.append(Box(column + 0.5, row + 0.5, 0.8, 0.8, SHADE, rounding=0.4))
            if (seat := owner(state, column, row)) < 2:
                shapes.append(Circle(column + 0.5, row + 0.5, 0.4, SEAT[seat]))
    return Picture(left=-0.3, bottom=-0.3, right=COLUMNS + 0.3, top=ROWS + 0.3, shapes=shapes)


GAME = BoardGame(
    name="mygame",
    rules=BoardRules(opening=2),  # matches start with up to two random moves, so that they differ
    state=State,
    moves=COLUMNS,
    features=2 * COLUMNS * ROWS,
    longest=COLUMNS * ROWS,
    start=start,
    legal=legal,
    play=play,
    outcome=outcome,
    encode=encode,
    # The rest is optional, as are `evaluate`, `order` and `key`, which make searches stronger and quicker.
    view=view,
    text=text,
    picture=picture,
)
