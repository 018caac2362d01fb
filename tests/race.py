"""The source of a small game that a user might write, for tests that edit, move or rename its file."""

RACE = """
from typing import NamedTuple
from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame, uniform

class Rules(NamedTuple):
    stride: float = 0.05

class State(NamedTuple):
    a: float
    b: float
    t: int

class Observation(NamedTuple):
    me: float
    foe: float

class Buttons(NamedTuple):
    up: bool
    down: bool

def start(rules, seed): return State(uniform(seed, 0, -1, 1), uniform(seed, 1, -1, 1), 0)
def observe(rules, s, seat): return Observation(me=s.a, foe=s.b) if seat == 0 else Observation(me=s.b, foe=s.a)
def step(rules, s, p, q):
    return State(s.a + rules.stride * (p.up - p.down), s.b + rules.stride * (q.up - q.down), s.t + 1)
def outcome(rules, s):
    return PLAYING if s.t < 20 else FIRST_WINS if abs(s.a) < abs(s.b) else SECOND_WINS if abs(s.b) < abs(s.a) else DRAW

GAME = RealTimeGame(name="race", rules=Rules(), state=State, observation=Observation, buttons=Buttons, start=start,
                    float32=True,
                    observe=observe, step=step, outcome=outcome)
"""
