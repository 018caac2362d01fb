from typing import NamedTuple

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame


class State(NamedTuple):
    clock: float
    lead: int
    mixed: int


class Sight(NamedTuple):
    clock: float


class Keys(NamedTuple):
    push: bool


def start(rules, seed):
    return State(0.0, 0, seed)


def observe(rules, state, seat):
    return Sight(state.clock)


def step(rules, state, first, second):
    return State(state.clock + 0.1, state.lead + first.push - second.push, state.mixed * 1103515245 + 12345)


def outcome(rules, state):
    return PLAYING if state.clock < 1 else FIRST_WINS if state.lead > 0 else SECOND_WINS if state.lead < 0 else DRAW


GAME = RealTimeGame(
    name="tenths",
    state=State,
    observation=Sight,
    buttons=Keys,
    start=start,
    observe=observe,
    step=step,
    outcome=outcome,
)
