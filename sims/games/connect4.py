"""Connect Four. A move is a column, from the left.

A set of cells is one integer: seven bits for each column, from the bottom. The seventh is always clear, so a shift
never carries a line from one column's top into the next.
"""

from typing import NamedTuple

from sims.board import BoardGame, BoardRules, Symmetry
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.games._cells import EMPTY, owners
from sims.shapes import GROUND, INK, SEAT, SHADE, Box, Circle, Picture, Shape, Spot, Text

COLUMNS, ROWS, STRIDE = 7, 6, 7
CELLS = COLUMNS * ROWS
FLOOR = sum(1 << column * STRIDE for column in range(COLUMNS))
COLUMN = (1 << ROWS) - 1
BOARD = FLOOR * COLUMN
DIRECTIONS = (1, STRIDE, STRIDE - 1, STRIDE + 1)  # up, across and the two diagonals
ODD_ROWS = FLOOR * 0b010101  # late in a game, the first player gets these cells and the second the others
PATTERNS = ("ones", "twos", "threes", "good threats", "other threats", "ripe threats", "stacked threats")


class State(NamedTuple):
    mine: int  # the stones of the side to move
    theirs: int


def start(rules: BoardRules) -> State:
    return State(0, 0)


def legal(rules: BoardRules, state: State, move: int) -> bool:
    return (state.mine | state.theirs) >> move * STRIDE + ROWS - 1 & 1 == 0


def play(rules: BoardRules, state: State, move: int) -> State:
    return State(state.theirs, state.mine | _landing(state, move))


def outcome(rules: BoardRules, state: State) -> int:
    fours = 0
    for step in DIRECTIONS:
        fours |= _fours(state.theirs, step)
    if fours:
        return FIRST_WINS if _seat(state) else SECOND_WINS
    return DRAW if state.mine | state.theirs == BOARD else PLAYING


def encode(rules: BoardRules, state: State, feature: int) -> float:
    """My stones and theirs, column by column from the bottom left. Then a count of each of PATTERNS, mine and theirs.

    The first three are open lines with at least so many stones. A threat is a free cell that would make four, and it
    is good in a row that falls to its owner, ripe if a stone can land there now, and stacked if another is on top.
    The rarer a pattern, the more its count is scaled up, so that it stands out from the noise of 84 single cells.
    """
    if feature < 2 * CELLS:
        cell = feature % CELLS
        return (state.mine if feature < CELLS else state.theirs) >> cell + cell // ROWS & 1
    pattern, theirs = (feature - 2 * CELLS) // 2, feature & 1
    stones, blockers = (state.theirs, state.mine) if theirs else (state.mine, state.theirs)
    if pattern < 3:
        return _open_lines(stones, blockers)[pattern] * (0.25, 1.0, 2.0)[pattern]
    threats = _completions(stones) & BOARD & ~(stones | blockers)
    own_rows = ODD_ROWS << (_seat(state) ^ theirs)
    return 4 * (threats & (own_rows, ~own_rows, _taken(state) + FLOOR, threats >> 1)[pattern - 3]).bit_count()


def view(rules: BoardRules, state: State, seat: int) -> list[float]:
    """For the seat that waits, each feature of mine trades places with theirs."""
    own = range(len(_FEATURE_NAMES))
    swapped = [*own[CELLS : 2 * CELLS], *own[:CELLS], *(feature ^ 1 for feature in own[2 * CELLS :])]
    return [encode(rules, state, feature) for feature in (own if seat == _seat(state) else swapped)]


def key(rules: BoardRules, state: State) -> int:
    """The sum has my stones, under one bit that marks each column's height."""
    return (state.mine & BOARD) + (_taken(state) + FLOOR)


def order(rules: BoardRules, state: State, move: int) -> int:
    """Blocks first, and last a move that lets the other side win on top of it. Between them, new threats."""
    cell, empty = _landing(state, move), BOARD & ~(state.mine | state.theirs)
    danger = _completions(state.theirs)
    urgency = 1000 if cell & danger else -1000 if cell << 1 & danger & BOARD else 0
    return urgency + 4 * (_completions(state.mine | cell) & empty).bit_count() - abs(move - 3)


def evaluate(rules: BoardRules, state: State) -> float:
    """Lines still open to me, at 1, 3 and 9 for one, two and three stones in them, minus the same for the other."""
    mine, theirs = _open_lines(state.mine, state.theirs), _open_lines(state.theirs, state.mine)
    return mine[0] - theirs[0] + 2 * (mine[1] - theirs[1]) + 6 * (mine[2] - theirs[2])


def _taken(state: State) -> int:
    """The mask changes nothing. It shows the compiler that sums cannot overflow, so it leaves out its checks."""
    return (state.mine | state.theirs) & BOARD


def _seat(state: State) -> int:
    return (state.mine | state.theirs).bit_count() & 1


def _landing(state: State, move: int) -> int:
    return _taken(state) + FLOOR & COLUMN << move * STRIDE


def _fours(cells: int, step: int) -> int:
    """The first cell of every four in a row."""
    pairs = cells & cells >> step
    return pairs & pairs >> 2 * step


def _completions(stones: int) -> int:
    """The cells that would make four in a row, whether or not they are free."""
    cells, stones = 0, stones & BOARD
    for step in DIRECTIONS:
        before, after = stones << step, stones >> step
        two_before = (stones & before) << step  # Shifting the stones three steps at once would need over 64 bits.
        cells |= ((stones & two_before) << step | two_before & after) & BOARD
        cells |= after & after >> step & (after >> 2 * step | before) & BOARD
    return cells


def _open_lines(stones: int, blockers: int) -> tuple[int, int, int]:
    """How many lines with no blocker hold at least one, two and three stones."""
    ones = twos = threes = 0
    for step in DIRECTIONS:
        lines = _fours(BOARD & ~blockers, step)
        a, b, c, d = stones, stones >> step, stones >> 2 * step, stones >> 3 * step
        ones += (lines & (a | b | c | d)).bit_count()
        twos += (lines & (a & b | c & d | (a | b) & (c | d))).bit_count()
        threes += (lines & (a & b & (c | d) | (a | b) & c & d)).bit_count()
    return ones, twos, threes


def _column_owners(state: State, column: int) -> list[int]:
    first, second = (state.theirs, state.mine) if _seat(state) else state
    return owners(first, second, range(column * STRIDE, column * STRIDE + ROWS))


def text(rules: BoardRules, state: State) -> str:
    columns = [["XO."[owner] for owner in reversed(_column_owners(state, c))] + [str(c + 1)] for c in range(COLUMNS)]
    return "\n".join(" ".join(row) for row in zip(*columns, strict=True))


def picture(rules: BoardRules, state: State) -> Picture:
    shapes: list[Shape] = [Box(3.5, 3, 7.2, 6.2, GROUND + "60", 0.3)]
    for column in range(COLUMNS):
        x, name = column + 0.5, str(column + 1)
        shapes += [Spot(x, 3, 1, 7, name), Text(x, -0.4, name, 0.3, GROUND)]
        for row, owner in enumerate(_column_owners(state, column)):
            hole = Box(x, row + 0.5, 0.84, 0.84, SHADE, 0.42)
            shapes.append(hole if owner == EMPTY else Circle(x, row + 0.5, 0.42, SEAT[owner]))
    for step in DIRECTIONS:
        firsts = _fours(state.theirs, step)
        for bit in {first + n * step for first in range(firsts.bit_length()) if firsts >> first & 1 for n in range(4)}:
            shapes.append(Circle(bit // STRIDE + 0.5, bit % STRIDE + 0.5, 0.44, INK, thickness=0.07))
    return Picture(-0.3, -0.8, 7.3, 6.3, shapes)


_FEATURE_NAMES = [
    *(f"{side} {cell // ROWS + 1}.{cell % ROWS + 1}" for side in ("mine", "theirs") for cell in range(CELLS)),
    *(f"{side} {pattern}" for pattern in PATTERNS for side in ("my", "their")),
]
_FROM_THE_RIGHT = range(COLUMNS - 1, -1, -1)
_MIRRORED = [side + column * ROWS + row for side in (0, CELLS) for column in _FROM_THE_RIGHT for row in range(ROWS)]

GAME = BoardGame(
    name="connect4",
    rules=BoardRules(opening=6),
    state=State,
    moves=COLUMNS,
    features=len(_FEATURE_NAMES),
    longest=CELLS,
    start=start,
    legal=legal,
    play=play,
    outcome=outcome,
    encode=encode,
    key=key,
    order=order,
    evaluate=evaluate,
    symmetries=[Symmetry([*_MIRRORED, *range(2 * CELLS, len(_FEATURE_NAMES))], _FROM_THE_RIGHT)],
    feature_names=_FEATURE_NAMES,
    view=view,
    text=text,
    picture=picture,
)
