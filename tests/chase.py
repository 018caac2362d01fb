"""A small game on a plane, with the kinds of field that features are made from."""

import math
import random
from dataclasses import dataclass

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame


@dataclass
class Body:
    x: float
    y: float
    angle: float


@dataclass
class View:
    me: Body
    foe: Body
    coin: tuple[float, float]  # from the player
    lives: int


@dataclass
class Stick:
    x: float
    y: float


def start(rules, seed):
    bodies = [Body(random.uniform(0, 600), random.uniform(0, 400), random.uniform(0, 360)) for _ in range(2)]
    return {"bodies": bodies, "coin": (random.uniform(0, 600), random.uniform(0, 400)), "steps": 0}


def step(rules, state, first, second):
    for body, stick in zip(state["bodies"], (first, second), strict=True):
        body.x, body.y = min(600, max(0, body.x + 6 * stick.x)), min(400, max(0, body.y + 6 * stick.y))
    return state | {"steps": state["steps"] + 1}


def observe(rules, state, seat):
    me, foe = state["bodies"][seat], state["bodies"][1 - seat]
    return View(me, foe, (state["coin"][0] - me.x, state["coin"][1] - me.y), 3)


def outcome(rules, state):
    """Whoever is nearer to the coin at the end wins."""
    first, second = (math.dist((body.x, body.y), state["coin"]) for body in state["bodies"])
    return PLAYING if state["steps"] < 60 else DRAW if first == second else (SECOND_WINS, FIRST_WINS)[first < second]


GAME = RealTimeGame(
    name="chase", state=dict, observation=View, buttons=Stick, start=start, observe=observe, step=step, outcome=outcome
)
