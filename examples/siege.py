"""A lane battler. Spend gold on mines, or on troops who march and fight by themselves. The stronger castle wins."""

import random
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from operator import attrgetter

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.shapes import SEAT, Bar, Box, Picture, Text

LENGTH, TICKS, MINE_COST, MOST_TROOPS = 60, 1500, 60, 10


class Order(Enum):
    SAVE = "save"
    KNIGHT = "knight"
    ARCHER = "archer"
    RIDER = "rider"
    MINE = "mine"


class Unit(ABC):
    cost, max_hp, speed, reach, rest = 0, 1, 0, 2, 6

    def __init__(self, side):
        self.side, self.x, self.hp = side, 0, self.max_hp  # x counts from its own castle
        self.wait, self.target = 0, None

    @abstractmethod
    def damage(self, target): ...

    def gap(self, other):
        return LENGTH - self.x - other.x

    def update(self, blows):
        self.wait = max(0, self.wait - 1)
        if self.target is None or self.target.hp <= 0 or isinstance(self.target, Castle):
            self.target = min(
                (u for u in self.side.enemy.units if self.gap(u) <= self.reach), key=self.gap, default=None
            )
        if self.target and not self.wait:
            blows.append((self.target, self.damage(self.target) * random.uniform(0.8, 1.2)))
            self.wait = self.rest


class Castle(Unit):
    max_hp, reach = 300, 12

    def damage(self, target):
        return 5


class Knight(Unit):
    cost, max_hp, speed = 30, 70, 0.35

    def damage(self, target):
        return 18 if isinstance(target, Rider) else 8


class Archer(Unit):
    cost, max_hp, speed, reach = 30, 28, 0.4, 11

    def damage(self, target):
        return {Knight: 13, Rider: 4}.get(type(target), 7)


class Rider(Unit):
    cost, max_hp, speed = 35, 55, 0.9

    def __init__(self, side):
        super().__init__(side)
        self.charging = True

    def damage(self, target):
        bonus, self.charging = 2 if self.charging else 1, False
        return bonus * (16 if isinstance(target, Archer) else 8)


TROOPS = {Order.KNIGHT: Knight, Order.ARCHER: Archer, Order.RIDER: Rider}


class Side:
    def __init__(self):
        self.gold, self.mines, self.enemy = 50, 0, None
        self.castle = Castle(self)
        self.units = [self.castle]

    def obey(self, order):
        self.gold += 0.5 + 0.2 * self.mines
        if order is Order.MINE and self.gold >= MINE_COST and self.mines < 5:
            self.gold -= MINE_COST
            self.mines += 1
        elif (troop := TROOPS.get(order)) and self.gold >= troop.cost and len(self.units) <= MOST_TROOPS:
            self.gold -= troop.cost
            self.units.append(troop(self))


class War:
    def __init__(self, rules, seed):
        self.sides, self.tick = (Side(), Side()), 0
        self.sides[0].enemy, self.sides[1].enemy = reversed(self.sides)


@dataclass
class Report:
    gold: float
    mines: int
    castle: float
    troops: list[int]  # knights, archers, riders
    troop_hp: float
    front: float

    @classmethod
    def of(cls, side):
        counts = Counter(type(unit).__name__ for unit in side.units)
        troops = [counts[name] for name in ("Knight", "Archer", "Rider")]
        front = max(side.units, key=attrgetter("x")).x
        return cls(side.gold, side.mines, side.castle.hp, troops, sum(unit.hp for unit in side.units[1:]), front)


@dataclass
class Briefing:
    mine: Report
    theirs: Report
    time_left: float


def step(rules, war, first, second):
    war.tick += 1
    blows = []
    for side, order in zip(war.sides, (first, second), strict=True):
        side.obey(order)
    everyone = war.sides[0].units + war.sides[1].units
    for unit in everyone:
        unit.update(blows)
    for unit in filter(lambda unit: unit.target is None, everyone):
        unit.x += unit.speed
    for target, damage in blows:
        target.hp -= damage
    for side in war.sides:
        side.units[1:] = [unit for unit in side.units[1:] if unit.hp > 0]
    return war


def outcome(rules, war):
    first, second = (max(0, side.castle.hp) for side in war.sides)
    if first and second and war.tick < TICKS:
        return PLAYING
    return DRAW if first == second else FIRST_WINS if first > second else SECOND_WINS


def observe(rules, war, seat):
    return Briefing(Report.of(war.sides[seat]), Report.of(war.sides[seat].enemy), 1 - war.tick / TICKS)


def rusher(obs):
    """Never digs, and sends all that it can pay for in waves: a knight with archers behind."""
    if obs.mine.troop_hp == 0 and obs.mine.gold < 120:
        return Order.SAVE
    knights, archers, _ = obs.mine.troops
    return Order.ARCHER if archers < 2 * knights else Order.KNIGHT


def general(obs):
    """Answers your commonest troop with the one that beats it, and digs a mine or two while it is ahead."""
    if obs.mine.troop_hp >= obs.theirs.troop_hp and obs.mine.mines < 2:
        return Order.MINE
    return (Order.ARCHER, Order.RIDER, Order.KNIGHT)[obs.theirs.troops.index(max(obs.theirs.troops))]


def miser(obs):
    """Digs every mine unless you are at the gate, and then sends knights with archers behind them."""
    if obs.mine.mines < 5 and obs.theirs.front < 0.6 * LENGTH:
        return Order.MINE
    knights, archers, _ = obs.mine.troops
    return Order.KNIGHT if knights <= archers else Order.ARCHER


def picture(rules, war):
    shapes = [Box(LENGTH / 2, -0.5, LENGTH + 8, 1)]
    for side, color, home, way in zip(war.sides, SEAT, (0, LENGTH), (1, -1), strict=True):
        shapes.append(Text(home + 8 * way, 14, f"{side.gold:.0f} gold, {side.mines} mines", 1.6, color))
        for unit in side.units:
            x, size = home + way * unit.x, 6 if unit is side.castle else 2
            shapes += [
                Box(x, size / 2, size, size, color, 0.3),
                Text(x, size / 2, type(unit).__name__[0], 1.5, "#0b1020"),
            ]
            shapes.append(Bar(x, size + 0.8, size, max(0, unit.hp / unit.max_hp), color))
    return Picture(-5, -6, LENGTH + 5, 20, shapes)


GAME = RealTimeGame(
    name="siege", state=War, observation=Briefing, buttons=Order, start=War, observe=observe, step=step,
    outcome=outcome, bots={"rusher": rusher, "general": general, "miser": miser}, picture=picture, steps_per_second=15,
)  # fmt: skip
