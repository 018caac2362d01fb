"""Two skaters race for coins on a square rink. Change it, step by step, into your own game.

    evoduel check mygame.py
    evoduel train --game mygame.py --minutes 2 --out runs/mine
    evoduel watch runs/mine greedy --game mygame.py

The rules are ordinary Python. Keep all that changes during a match in its state, and draw chance from `random`, which
is seeded for each match. docs/own-game.md is the tutorial.
"""

import math
import random
from dataclasses import dataclass

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, Mirror, RealTimeGame
from sims.shapes import SEAT, Box, Circle, Picture, Shape, Text

RINK = 5.0  # from the centre to each wall
REACH = 1.0  # a skater this near to the coin takes it


@dataclass
class Rules:
    """Constants that a run may change, as in --set rules.push=0.05."""

    push: float = 0.08
    glide: float = 0.8  # the share of its speed that a skater keeps in a step
    coins_to_win: int = 2
    max_steps: int = 90


@dataclass
class Observation:
    """What a player sees. Differences are easier to learn from than positions."""

    x: float
    y: float
    vx: float
    vy: float
    coin_dx: float
    coin_dy: float
    foe_dx: float
    foe_dy: float


@dataclass
class Buttons:
    """What a player does. A bool is a button, a float is an axis from -1 to 1, and an Enum is a choice."""

    left: bool
    right: bool
    up: bool
    down: bool


class Skater:
    def __init__(self, x: float):
        self.x, self.y, self.vx, self.vy = x, 0.0, 0.0, 0.0
        self.coins = 0

    def skate(self, rules: Rules, buttons: Buttons) -> None:
        self.vx = (self.vx + rules.push * (buttons.right - buttons.left)) * rules.glide
        self.vy = (self.vy + rules.push * (buttons.up - buttons.down)) * rules.glide
        self.x = min(max(self.x + self.vx, -RINK), RINK)
        self.y = min(max(self.y + self.vy, -RINK), RINK)


class Rink:
    """The state of a match."""

    def __init__(self) -> None:
        self.skaters = [Skater(-3.0), Skater(3.0)]
        self.steps = 0
        self.move_coin()

    def move_coin(self) -> None:
        self.coin = random.uniform(-4, 4), random.uniform(-4, 4)

    def distance(self, skater: Skater) -> float:
        return math.dist((skater.x, skater.y), self.coin)


def start(rules: Rules, seed: int) -> Rink:
    return Rink()


def observe(rules: Rules, rink: Rink, seat: int) -> Observation:
    """Seat 0 is the first player, and seat 1 the second."""
    me, foe = rink.skaters[seat], rink.skaters[1 - seat]
    return Observation(me.x, me.y, me.vx, me.vy, rink.coin[0] - me.x, rink.coin[1] - me.y, foe.x - me.x, foe.y - me.y)


def step(rules: Rules, rink: Rink, first: Buttons, second: Buttons) -> Rink:
    taken = False
    for skater, buttons in zip(rink.skaters, (first, second), strict=True):
        skater.skate(rules, buttons)
        if rink.distance(skater) < REACH:
            skater.coins += 1
            taken = True
    rink.steps += 1
    if taken:
        rink.move_coin()
    return rink


def outcome(rules: Rules, rink: Rink) -> int:
    """Every match must end, so there is a time limit. Draws teach little, so nearness to the coin breaks a tie."""
    if max(skater.coins for skater in rink.skaters) < rules.coins_to_win and rink.steps < rules.max_steps:
        return PLAYING
    first, second = ((skater.coins, -rink.distance(skater)) for skater in rink.skaters)
    return FIRST_WINS if first > second else SECOND_WINS if second > first else DRAW


def greedy(obs: Observation) -> Buttons:
    """A hand-written opponent, to measure champions by. It takes no part in training."""
    return Buttons(left=obs.coin_dx < 0, right=obs.coin_dx > 0, up=obs.coin_dy > 0, down=obs.coin_dy < 0)


def picture(rules: Rules, rink: Rink) -> Picture:
    """What the viewer shows."""
    shapes: list[Shape] = [
        Box(0, 0, 2 * RINK + 1, 2 * RINK + 1, "#1e293b", rounding=0.5),
        Text(0, RINK + 1, f"{rink.skaters[0].coins} : {rink.skaters[1].coins}", height=0.7),
        Circle(*rink.coin, 0.3, "#fde047"),
        *(Circle(skater.x, skater.y, 0.5, SEAT[seat]) for seat, skater in enumerate(rink.skaters)),
    ]
    return Picture(left=-RINK - 1, bottom=-RINK - 1, right=RINK + 1, top=RINK + 1.5, shapes=shapes)


GAME = RealTimeGame(
    name="mygame",
    rules=Rules(),
    state=Rink,
    observation=Observation,
    buttons=Buttons,
    start=start,
    observe=observe,
    step=step,
    outcome=outcome,
    # The rest is optional.
    # Left and right are alike, so a network need only learn what to do with the coin to its right.
    mirror=Mirror("coin_dx", negate=("x", "vx", "coin_dx", "foe_dx"), swap=(("left", "right"),)),
    keys=(("left", "right", "up", "down"), ("a", "d", "w", "s")),
    position=("x", "y"),
    bots={"greedy": greedy},
    picture=picture,
)
