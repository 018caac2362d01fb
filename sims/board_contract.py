"""A board game as the one contract: a step is a move, and the seat to move has one choice, with a mask.

A seat's observation is a flat list: what a network sees, a flag for each move that is legal, and the number of the ply.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sims.contract import FIRST_WINS, PLAYING, SECOND_WINS, Contract, Rules, State
from sims.openings import OPENING_OVER, Opener

RESIGN = -1  # a move that is always legal, and loses


class Position:
    """The contract's state: the game's own, and where in its match it stands."""

    def __init__(self, state: State, seat: int, outcome: int, ply: int = 0):
        self.state, self.seat, self.outcome, self.ply = state, seat, outcome, ply
        self.moves: list[int] = []  # that led here, the opening's too


class BoardFunctions(NamedTuple):
    """A board game's functions, with moves as numbers and every answer checked."""

    start: Callable[[], State]
    opening_move: Opener
    play: Callable[[State, int, int], State]  # with the move and the ply; it may change the state
    outcome: Callable[[State], int]
    seat: Callable[[State, int], int]  # with the ply
    flags: Callable[[State], list[float]]  # 1 for each move that is legal, and 0 for the others
    numbers: Callable[[State, int], Sequence[float]]  # what the seat to move sees
    margin: Callable[[Rules, State], float] | None
    reward: Callable[[Rules, State, int], float] | None


def waiting_view(seen: int, moves: int) -> list[float]:
    """Return the observation of a seat that waits. Its one legal move keeps a policy's probabilities defined."""
    return [0.0] * seen + [1.0] + [0.0] * moves


def board_contract(rules: Rules, functions: BoardFunctions, seen: int, moves: int) -> Contract:
    """`seen` counts the numbers that `functions.numbers` returns."""
    first_state, opening_move, play, outcome_of, seat_of, flags_of, numbers_of, margin_of, reward_of = functions
    waiting = waiting_view(seen, moves)

    def advance(position: Position, move: int) -> None:
        if move == RESIGN:
            position.outcome = FIRST_WINS if position.seat else SECOND_WINS
        else:
            position.state = play(position.state, move, position.ply)
            position.outcome = outcome_of(position.state)
        position.moves.append(move)
        position.ply += 1
        if position.outcome == PLAYING:
            position.seat = seat_of(position.state, position.ply)

    def start(rules: Rules, seed: int) -> Position:
        state = first_state()
        position = Position(state, seat_of(state, 0), PLAYING)
        while (move := opening_move(rules, position.state, seed, position.ply)) != OPENING_OVER:
            advance(position, move)
        return position

    def observe(rules: Rules, position: Position, seat: int) -> list[float]:
        if position.outcome != PLAYING or seat != position.seat:
            return waiting
        return [*numbers_of(position.state, seat), *flags_of(position.state), float(position.ply)]

    def step(rules: Rules, position: Position, first: int, second: int) -> Position:
        advance(position, second if position.seat else first)
        return position

    return Contract(
        rules=rules,
        start=start,
        observe=observe,
        step=step,
        outcome=_outcome,
        to_move=_to_move,
        builders=(_move, _move),
        flatteners=(_as_it_is, _as_it_is),
        margin=(lambda rules, position: margin_of(rules, position.state)) if margin_of else None,
        reward=(lambda rules, position, seat: reward_of(rules, position.state, seat)) if reward_of else None,
    )


def _outcome(rules: Rules, position: Position) -> int:
    return position.outcome


def _to_move(rules: Rules, position: Position) -> int:
    return position.seat


def _move(numbers: Sequence[float]) -> int:
    return int(numbers[0])


def _as_it_is(seen: list[float]) -> list[float]:
    return seen
