"""Dots and Boxes on two boxes, in ordinary Python. Closing a box earns another turn."""

import enum
from dataclasses import dataclass

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, BoardGame

SIDES = {"left": {"a", "b", "c", "d"}, "right": {"d", "e", "f", "g"}}
LINES = "abcdefg"


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Rules:
    opening: int = 4
    lookahead: int = 0


class Board:
    def __init__(self):
        self.drawn = set()
        self.owners = dict.fromkeys(SIDES)
        self.turn = Colour.RED

    def lead(self, colour):
        return sum(1 if owner is colour else -1 for owner in self.owners.values() if owner)


def play(rules, board, move):
    board.drawn.add(LINES[move])
    closed = [box for box, sides in SIDES.items() if sides <= board.drawn and not board.owners[box]]
    board.owners.update(dict.fromkeys(closed, board.turn))
    if not closed:
        board.turn = Colour.BLUE if board.turn is Colour.RED else Colour.RED
    return board


def outcome(rules, board):
    if None in board.owners.values():
        return PLAYING
    return {2: FIRST_WINS, 0: DRAW, -2: SECOND_WINS}[board.lead(Colour.RED)]


def evaluate(rules, board):
    return 10 * board.lead(board.turn) + len(board.drawn & SIDES["left"])


def to_move(rules, board):
    return list(Colour).index(board.turn)


GAME = BoardGame(
    name="boxes", rules=Rules(), state=Board, moves=7, features=7, longest=7, start=lambda rules: Board(), play=play,
    legal=lambda rules, board, move: LINES[move] not in board.drawn, outcome=outcome, notation=LINES,
    encode=lambda rules, board, line: LINES[line] in board.drawn, evaluate=evaluate, to_move=to_move,
)  # fmt: skip
