"""Liar's dice, with one four-sided die each. Fours are wild.

The players take turns to bid higher, or to call the last bid a lie. The one who waits may only say LIAR, which does
nothing.
"""

from enum import IntEnum
from typing import NamedTuple

from sims import FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame, chance

Call = IntEnum("Call", "ONE_1 ONE_2 ONE_3 ONE_4 TWO_1 TWO_2 TWO_3 TWO_4 LIAR", start=0)


class State(NamedTuple):
    dice: tuple[int, int]  # from 0 to 3
    bids: int  # a bit for each that was made
    last: int  # the highest bid, or -1
    turn: int
    called: bool


class View(NamedTuple):
    seat: int
    die: tuple[bool, ...]
    bids: tuple[bool, ...]
    legal: tuple[bool, ...]


def start(rules, seed):
    return State((int(4 * chance(seed, 0)), int(4 * chance(seed, 1))), 0, -1, 0, False)


def allowed(state, seat, call):
    if state.turn % 2 != seat:
        return call == 8
    return state.last >= 0 if call == 8 else call > state.last


def observe(rules, state, seat):
    return View(
        seat,
        tuple(state.dice[seat] == face for face in range(4)),
        tuple(state.bids >> bid & 1 == 1 for bid in range(8)),
        tuple(allowed(state, seat, call) for call in range(9)),
    )


def step(rules, state, first, second):
    call = int(second if state.turn % 2 else first)
    if call == 8:
        return state._replace(called=True)
    return State(state.dice, state.bids | 1 << call, call, state.turn + 1, False)


def outcome(rules, state):
    if not state.called:
        return PLAYING
    count = sum(int(state.dice[seat] == state.last % 4 or state.dice[seat] == 3) for seat in range(2))
    return FIRST_WINS if (count > state.last // 4) == (state.turn % 2 == 1) else SECOND_WINS


GAME = RealTimeGame(
    name="liars_dice", state=State, observation=View, buttons=Call, legal="legal", symmetric=False,
    start=start, observe=observe, step=step, outcome=outcome,
)  # fmt: skip
