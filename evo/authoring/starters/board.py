"""Three in a row, on a board of 5 columns and 4 rows where pieces drop. Change it into your own game.

    evoduel check mygame.py
    evoduel train --game mygame.py --minutes 0.5 --out runs/mine
    evoduel eval runs/mine --game mygame.py --against random alphabeta:depth=2

The rules are ordinary Python. If a player can move twice in a row, add `to_move`. For dice or cards, start from
`evoduel new --cards`. docs/boards.md has the whole contract.
"""

from dataclasses import dataclass

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, BoardGame, BoardRules
from sims.shapes import SEAT, SHADE, Box, Circle, Picture, Shape, Spot

COLUMNS, ROWS, IN_A_ROW = 5, 4, 3
FREE = 2  # in place of a seat, 0 or 1


@dataclass
class Board:
    columns: list[list[int]]  # the seat of each piece, from the bottom
    ply: int = 0  # how many moves have been made
    won: bool = False  # whether the last move made a line

    def owner(self, column: int, row: int) -> int:
        is_taken = 0 <= column < COLUMNS and 0 <= row < len(self.columns[column])
        return self.columns[column][row] if is_taken else FREE

    def run(self, column: int, row: int, dx: int, dy: int) -> int:
        """Count the pieces like this one that follow it in one direction."""
        count = 0
        while self.owner(column + (count + 1) * dx, row + (count + 1) * dy) == self.owner(column, row):
            count += 1
        return count


def start(rules: BoardRules) -> Board:
    return Board([[] for _ in range(COLUMNS)])


def legal(rules: BoardRules, board: Board, move: int) -> bool:
    """A move is a number below `moves`: here, a column."""
    return len(board.columns[move]) < ROWS


def play(rules: BoardRules, board: Board, move: int) -> Board:
    """The players move in turn. The board may be changed in place."""
    row = len(board.columns[move])
    board.columns[move].append(board.ply % 2)
    board.ply += 1
    for dx, dy in ((0, 1), (1, 0), (1, 1), (1, -1)):
        if 1 + board.run(move, row, dx, dy) + board.run(move, row, -dx, -dy) >= IN_A_ROW:
            board.won = True
    return board


def outcome(rules: BoardRules, board: Board) -> int:
    if board.won:
        return FIRST_WINS if board.ply % 2 == 1 else SECOND_WINS
    return DRAW if board.ply == COLUMNS * ROWS else PLAYING


def feature_for(seat: int, board: Board, feature: int) -> float:
    """A network's inputs are a seat's own cells, and then the other's."""
    whose = seat if feature < COLUMNS * ROWS else 1 - seat
    return 1.0 if board.owner(feature // ROWS % COLUMNS, feature % ROWS) == whose else 0.0


def encode(rules: BoardRules, board: Board, feature: int) -> float:
    """One input of a network, as the side to move sees it."""
    return feature_for(board.ply % 2, board, feature)


def view(rules: BoardRules, board: Board, seat: int) -> list[float]:
    """For PettingZoo and Gymnasium: all the inputs as one seat sees them, also while it waits or after the end."""
    return [feature_for(seat, board, feature) for feature in range(2 * COLUMNS * ROWS)]


def text(rules: BoardRules, board: Board) -> str:
    """For the terminal."""
    rows = (" ".join("XO."[board.owner(column, row)] for column in range(COLUMNS)) for row in reversed(range(ROWS)))
    return "\n".join([*rows, " ".join(str(column + 1) for column in range(COLUMNS))])


def picture(rules: BoardRules, board: Board) -> Picture:
    """For the viewer. A click on a Spot plays the move of that name."""
    shapes: list[Shape] = [Box(COLUMNS / 2, ROWS / 2, COLUMNS, ROWS, rounding=0.2)]
    for column in range(COLUMNS):
        shapes.append(Spot(column + 0.5, ROWS / 2, 1, ROWS, str(column + 1)))
        for row in range(ROWS):
            shapes.append(Box(column + 0.5, row + 0.5, 0.8, 0.8, SHADE, rounding=0.4))
            if (seat := board.owner(column, row)) != FREE:
                shapes.append(Circle(column + 0.5, row + 0.5, 0.4, SEAT[seat]))
    return Picture(left=-0.3, bottom=-0.3, right=COLUMNS + 0.3, top=ROWS + 0.3, shapes=shapes)


GAME = BoardGame(
    name="mygame",
    rules=BoardRules(opening=2),  # matches start with up to two random moves, so that they differ
    state=Board,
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
