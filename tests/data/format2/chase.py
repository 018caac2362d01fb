"""Two boats steer for a buoy that they see only at the start. The files here hold this file's hash: never edit it."""

import random
from dataclasses import dataclass

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame


@dataclass
class Sight:
    buoy: float


@dataclass
class Helm:
    rudder: float
    sail: bool


def start(rules, seed):
    return {"buoy": random.uniform(-3, 3), "boats": [0.0, 0.0], "steps": 0}


def observe(rules, state, seat):
    return Sight(0.0 if state["steps"] else state["buoy"])


def step(rules, state, *helms):
    boats = [x + helm.rudder * (0.5 if helm.sail else 0.25) for x, helm in zip(state["boats"], helms, strict=True)]
    return state | {"boats": boats, "steps": state["steps"] + 1}


def outcome(rules, state):
    first, second = (abs(x - state["buoy"]) for x in state["boats"])
    return PLAYING if state["steps"] < 7 else FIRST_WINS if first < second else SECOND_WINS if second < first else DRAW


GAME = RealTimeGame(
    name="chase", state=dict, observation=Sight, buttons=Helm, start=start, observe=observe, step=step, outcome=outcome
)
