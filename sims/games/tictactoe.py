"""Tic-tac-toe. A move is a cell, row by row from the top left."""

from typing import NamedTuple

from sims.board import BoardGame, BoardRules, Symmetry
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.games import _cells
from sims.shapes import FIRST, GROUND, INK, SECOND, Circle, Line, Picture, Shape

LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
# The cells after each turn and each reflection of the board.
VIEWS = ("630741852", "876543210", "258147036", "210543876", "678345012", "036147258", "852741630")


class State(NamedTuple):
    """A bit for each cell."""

    mine: int  # of the side to move
    theirs: int
    ply: int


def start(rules: BoardRules) -> State:
    return State(0, 0, 0)


def legal(rules: BoardRules, state: State, move: int) -> bool:
    return (state.mine | state.theirs) >> move & 1 == 0


def play(rules: BoardRules, state: State, move: int) -> State:
    return State(state.theirs, state.mine | 1 << move, state.ply + 1)


def outcome(rules: BoardRules, state: State) -> int:
    if _lines_clear_of(~state.theirs):
        return FIRST_WINS if state.ply & 1 else SECOND_WINS
    return DRAW if state.ply == 9 else PLAYING


def encode(rules: BoardRules, state: State, feature: int) -> float:
    """My cells, then theirs."""
    return (state.mine | state.theirs << 9) >> feature & 1


def view(rules: BoardRules, state: State, seat: int) -> list[float]:
    turned = state if seat == state.ply & 1 else State(state.theirs, state.mine, state.ply)
    return [encode(rules, turned, feature) for feature in range(18)]


def evaluate(rules: BoardRules, state: State) -> float:
    """Lines still open to me, minus lines still open to the other."""
    return _lines_clear_of(state.theirs) - _lines_clear_of(state.mine)


def order(rules: BoardRules, state: State, move: int) -> int:
    """The centre, the corners, the sides."""
    return 2 if move == 4 else 1 - move % 2


def _lines_clear_of(cells: int) -> int:
    count = 0
    for line in LINES:
        count += 0 if cells & line else 1
    return count


def _by_seat(state: State) -> tuple[int, int]:
    return (state.theirs, state.mine) if state.ply & 1 else (state.mine, state.theirs)


def text(rules: BoardRules, state: State) -> str:
    return _cells.text_beside_numbers(*_by_seat(state))


def picture(rules: BoardRules, state: State) -> Picture:
    shapes: list[Shape] = [*_cells.labelled_spots()]
    for at in (1, 2):
        shapes += [Line(at, 0.05, at, 2.95, 0.04, GROUND), Line(0.05, at, 2.95, at, 0.04, GROUND)]
    for cell, owner in enumerate(_cells.owners(*_by_seat(state), range(9))):
        x, y = _cells.centre(cell)
        if owner == 0:
            shapes += [Line(x - 0.24, y - rise, x + 0.24, y + rise, 0.1, FIRST) for rise in (-0.24, 0.24)]
        elif owner == 1:
            shapes.append(Circle(x, y, 0.31, SECOND, thickness=0.1))
    for line in LINES:
        if state.theirs & line == line:
            cells = [cell for cell in range(9) if line >> cell & 1]
            shapes.append(Line(*_cells.centre(cells[0]), *_cells.centre(cells[2]), 0.05, INK))
    return Picture(-0.2, -0.2, 3.2, 3.2, shapes)


GAME = BoardGame(
    name="tictactoe",
    rules=BoardRules(opening=4),
    state=State,
    moves=9,
    features=18,
    longest=9,
    start=start,
    legal=legal,
    play=play,
    outcome=outcome,
    encode=encode,
    evaluate=evaluate,
    order=order,
    symmetries=[Symmetry([side + int(c) for side in (0, 9) for c in view], [*map(int, view)]) for view in VIEWS],
    feature_names=_cells.FEATURE_NAMES,
    view=view,
    text=text,
    picture=picture,
)
