"""Two skaters race for coins on a square rink. Change it, step by step, into your own game.

    evoduel check mygame.py
    evoduel train --game mygame.py --minutes 0.5 --out runs/mine
    evoduel watch runs/mine greedy --game mygame.py

The rules are plain functions of numbers. They never change their arguments: each returns a new record.
evoduel compiles them, and plays many matches side by side. docs/fast-python.md lists what you may use in them.
"""

import math
from typing import NamedTuple

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, Mirror, RealTimeGame, uniform
from sims.shapes import FIRST, SECOND, Box, Circle, Picture, Text

RINK = 5.0  # from the centre to each wall
REACH = 0.8  # a skater this near to the coin takes it
COIN_MOVES = 60  # every so many steps, or a skater that waits for the next coin could wait for ever


class Rules(NamedTuple):
    """Constants that a run may change, as in --set rules.push=0.05."""

    push: float = 0.03
    glide: float = 0.9  # the share of its speed that a skater keeps in a step
    coins_to_win: int = 3
    max_steps: int = 300


class Skater(NamedTuple):
    x: float
    y: float
    vx: float = 0
    vy: float = 0
    coins: int = 0


class State(NamedTuple):
    """All that changes during a match: floats, ints, bools, and records of these."""

    first: Skater
    second: Skater
    coin_x: float
    coin_y: float
    t: int
    seed: int  # kept for the coins to come


class Observation(NamedTuple):
    """What a player sees. Differences are easier to learn from than positions."""

    x: float
    y: float
    vx: float
    vy: float
    coin_dx: float
    coin_dy: float
    foe_dx: float
    foe_dy: float


class Buttons(NamedTuple):
    left: bool
    right: bool
    up: bool
    down: bool


def new_coin(seed: int, number: int) -> tuple[float, float]:
    """All chance comes from the match's seed. Each random number has a draw number of its own."""
    return uniform(seed, 2 * number, -4, 4), uniform(seed, 2 * number + 1, -4, 4)


def start(rules: Rules, seed: int) -> State:
    coin_x, coin_y = new_coin(seed, 0)
    return State(Skater(-3, 0), Skater(3, 0), coin_x, coin_y, t=0, seed=seed)


def observe(rules: Rules, state: State, seat: int) -> Observation:
    """Seat 0 is the first player, and seat 1 the second."""
    me, foe = (state.first, state.second) if seat == 0 else (state.second, state.first)
    return Observation(me.x, me.y, me.vx, me.vy, state.coin_x - me.x, state.coin_y - me.y, foe.x - me.x, foe.y - me.y)


def skate(rules: Rules, state: State, skater: Skater, buttons: Buttons) -> Skater:
    vx = (skater.vx + rules.push * (buttons.right - buttons.left)) * rules.glide
    vy = (skater.vy + rules.push * (buttons.up - buttons.down)) * rules.glide
    x = min(max(skater.x + vx, -RINK), RINK)
    y = min(max(skater.y + vy, -RINK), RINK)
    coins = skater.coins
    if math.hypot(state.coin_x - x, state.coin_y - y) < REACH:
        coins += 1
    return Skater(x, y, vx, vy, coins)


def step(rules: Rules, state: State, first_buttons: Buttons, second_buttons: Buttons) -> State:
    first = skate(rules, state, state.first, first_buttons)
    second = skate(rules, state, state.second, second_buttons)
    coin_x, coin_y = state.coin_x, state.coin_y
    taken = first.coins > state.first.coins or second.coins > state.second.coins
    if taken or state.t % COIN_MOVES == COIN_MOVES - 1:
        coin_x, coin_y = new_coin(state.seed, state.t + 1)
    return state._replace(first=first, second=second, coin_x=coin_x, coin_y=coin_y, t=state.t + 1)


def outcome(rules: Rules, state: State) -> int:
    """Every match must end, so there is a time limit."""
    if max(state.first.coins, state.second.coins) < rules.coins_to_win and state.t < rules.max_steps:
        return PLAYING
    if state.first.coins == state.second.coins:
        return DRAW
    return FIRST_WINS if state.first.coins > state.second.coins else SECOND_WINS


def reward(rules: Rules, state: State, seat: int) -> float:
    """What training climbs, at the end of a match. Beginners seldom reach a coin, so getting near one counts too."""
    me, foe = (state.first, state.second) if seat == 0 else (state.second, state.first)
    return me.coins - foe.coins - 0.05 * math.hypot(state.coin_x - me.x, state.coin_y - me.y)


def greedy(obs: Observation) -> tuple[bool, bool, bool, bool]:
    """A hand-written opponent, to measure champions by. It takes no part in training."""
    return obs.coin_dx < 0, obs.coin_dx > 0, obs.coin_dy > 0, obs.coin_dy < 0


def picture(rules: Rules, state: State) -> Picture:
    """For the viewer. It is never compiled, so any Python will do."""
    shapes = (
        Box(0, 0, 2 * RINK + 1, 2 * RINK + 1, "#1e293b", rounding=0.5),
        Text(0, RINK + 1, f"{state.first.coins} : {state.second.coins}", height=0.7),
        Circle(state.coin_x, state.coin_y, 0.3, "#fde047"),
        Circle(state.first.x, state.first.y, 0.5, FIRST),
        Circle(state.second.x, state.second.y, 0.5, SECOND),
    )
    return Picture(left=-RINK - 1, bottom=-RINK - 1, right=RINK + 1, top=RINK + 1.5, shapes=shapes)


GAME = RealTimeGame(
    name="mygame",
    rules=Rules(),
    state=State,
    observation=Observation,
    buttons=Buttons,
    start=start,
    observe=observe,
    step=step,
    outcome=outcome,
    # The rest is optional.
    reward=reward,
    # Networks learn best from numbers of about 1, so each observation has a factor.
    scale={"x": 0.2, "y": 0.2, "vx": 4, "vy": 4, "coin_dx": 0.5, "coin_dy": 0.5, "foe_dx": 0.2, "foe_dy": 0.2},
    # Left and right are alike, so a network need only learn what to do when the coin is to its right.
    mirror=Mirror("coin_dx", negate=("x", "vx", "coin_dx", "foe_dx"), swap=(("left", "right"),)),
    keys=(("left", "right", "up", "down"), ("a", "d", "w", "s")),
    position=("x", "y"),
    bots={"greedy": greedy},
    picture=picture,
)
