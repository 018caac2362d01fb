"""Take 1, 2 or 3 from a pile. Whoever takes the last wins, and taking 2 earns another turn. It compiles."""

from typing import NamedTuple

from sims import FIRST_WINS, PLAYING, SECOND_WINS, BoardGame, BoardRules


class State(NamedTuple):
    pile: int
    mover: int
    last: int


def start(rules):
    return State(10, 0, 0)


def legal(rules, state, move):
    return move < state.pile


def play(rules, state, move):
    return State(state.pile - move - 1, state.mover if move == 1 else 1 - state.mover, state.mover)


def outcome(rules, state):
    return PLAYING if state.pile > 0 else FIRST_WINS if state.last == 0 else SECOND_WINS


def encode(rules, state, feature):
    return 1.0 if state.pile == feature + 1 else 0.0


def evaluate(rules, state):
    return state.pile * 7 % 5 - 2


def to_move(rules, state):
    return state.mover


GAME = BoardGame(
    name="again", rules=BoardRules(opening=3), state=State, moves=3, features=10, longest=10, start=start, legal=legal,
    play=play, outcome=outcome, encode=encode, evaluate=evaluate, to_move=to_move,
)  # fmt: skip
