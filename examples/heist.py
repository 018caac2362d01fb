"""A thief and a guard in a dark museum. The thief wins with four of the six gems, and the guard with a catch.

The guard sees only what is in the torch's beam, and an alarm says where a gem went for just a moment. It pays to
remember.
"""

import math
import random
from dataclasses import dataclass, field

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.shapes import FIRST, SECOND, Box, Circle, Line, Picture

HALF_WIDTH, HALF_HEIGHT, CLOSING_TIME = 10, 7, 1200
PILLARS = [(-4.5, 2.5, 1.2), (4.5, 2.5, 1.2), (-4.5, -2.5, 1.2), (4.5, -2.5, 1.2), (0, 3.5, 0.9), (0, -3.5, 0.9)]
CASES = ((-8, 5), (0, 6), (8, 5), (8, -5), (0, -6), (-8, -5))
BEAM, TORCH, EARSHOT, PICKING = math.radians(45), 9, 5, 40


@dataclass
class ThiefSees:
    pos: tuple[float, float]
    guard: tuple[float, float]  # relative, or (0, 0) while out of sight
    gem: tuple[float, float]  # the nearest one
    gems: list[bool]
    picking: int
    stamina: float


@dataclass
class GuardSees:
    pos: tuple[float, float]
    heading: tuple[float, float]
    thief: tuple[float, float]  # relative, or (0, 0) while neither seen nor heard
    alarm: tuple[float, float]  # likewise
    clock: int


@dataclass
class ThiefDoes:
    x: float
    y: float
    sprint: bool


@dataclass
class GuardDoes:
    turn: float
    walk: float


@dataclass(slots=True)
class Person:
    x: float
    y: float
    angle: float = 0

    def walk(self, dx, dy):
        self.x = max(-HALF_WIDTH, min(HALF_WIDTH, self.x + dx))
        self.y = max(-HALF_HEIGHT, min(HALF_HEIGHT, self.y + dy))
        for px, py, radius in PILLARS:
            if math.dist((px, py), (self.x, self.y)) < radius + 0.3:  # slide round it
                around = math.atan2(self.y - py, self.x - px) + 0.02
                self.x, self.y = px + (radius + 0.3) * math.cos(around), py + (radius + 0.3) * math.sin(around)

    def to(self, x, y):
        return x - self.x, y - self.y

    def has_line_to(self, other):
        dx, dy = self.to(other.x, other.y)
        for px, py, radius in PILLARS:
            along = min(1, max(0, ((px - self.x) * dx + (py - self.y) * dy) / (dx**2 + dy**2 or 1)))
            if math.hypot(self.x + along * dx - px, self.y + along * dy - py) < radius:
                return False
        return True


@dataclass
class Museum:
    thief: Person
    guard: Person
    gems: list = field(default_factory=lambda: list(CASES))
    alarm: tuple | None = None  # where, and until when
    picking: int = 0
    stamina: float = 1
    noisy: bool = False
    clock: int = 0


def bearing(offset, angle):
    return (math.atan2(offset[1], offset[0]) - angle + math.pi) % math.tau - math.pi


def start(rules, seed):
    thief = Person(random.choice([-1, 1]) * HALF_WIDTH, random.uniform(-3, 3))
    return Museum(thief, Person(0, random.uniform(-1, 1), random.uniform(-math.pi, math.pi)))


def step(rules, museum, thief, guard):
    museum.clock += 1
    museum.noisy = thief.sprint and museum.stamina > 0.02
    museum.stamina = min(1, museum.stamina + (-0.02 if museum.noisy else 0.003))
    speed = (0.22 if museum.noisy else 0.12) / max(1, math.hypot(thief.x, thief.y))
    museum.thief.walk(thief.x * speed, thief.y * speed)
    museum.guard.angle += 0.14 * guard.turn
    pace = 0.14 * max(guard.walk, -0.4)
    museum.guard.walk(pace * math.cos(museum.guard.angle), pace * math.sin(museum.guard.angle))
    gem = next((gem for gem in museum.gems if math.hypot(*museum.thief.to(*gem)) < 1), None)
    museum.picking = 0 if gem is None else museum.picking + 1
    if museum.picking >= PICKING:
        museum.gems.remove(gem)
        museum.alarm = gem, museum.clock + 10
    elif museum.alarm and museum.clock > museum.alarm[1]:
        museum.alarm = None
    return museum


def outcome(rules, museum):
    if len(CASES) - len(museum.gems) >= 4:
        return FIRST_WINS
    if math.hypot(*museum.guard.to(museum.thief.x, museum.thief.y)) < 0.7:
        return SECOND_WINS
    return PLAYING if museum.clock < CLOSING_TIME else DRAW


def observe(rules, museum, seat):
    thief, guard = museum.thief, museum.guard
    in_line = thief.has_line_to(guard)
    if seat == 0:
        gem = min((thief.to(*gem) for gem in museum.gems), key=lambda offset: math.hypot(*offset))
        seen, gems = thief.to(guard.x, guard.y) if in_line else (0, 0), [case in museum.gems for case in CASES]
        return ThiefSees((thief.x, thief.y), seen, gem, gems, museum.picking, museum.stamina)
    offset = guard.to(thief.x, thief.y)
    lit = in_line and math.hypot(*offset) < TORCH and abs(bearing(offset, guard.angle)) < BEAM
    heard = math.hypot(*offset) < (EARSHOT if museum.noisy else 1.5)
    alarm, heading = (
        guard.to(*museum.alarm[0]) if museum.alarm else (0, 0),
        (math.cos(guard.angle), math.sin(guard.angle)),
    )
    return GuardSees((guard.x, guard.y), heading, offset if lit or heard else (0, 0), alarm, museum.clock)


def pursue(obs, post):
    target = obs.thief if any(obs.thief) else obs.alarm if any(obs.alarm) else Person(*obs.pos).to(*post)
    off = bearing(target, math.atan2(obs.heading[1], obs.heading[0]))
    return GuardDoes(max(-1, min(1, off * 5)), 1 if abs(off) < 1 else 0.2)


def rusher(obs):
    """As the thief, runs from gem to gem. As the guard, runs from case to case, and at whatever it sees."""
    if isinstance(obs, ThiefSees):
        return ThiefDoes(*(max(-1, min(1, part)) for part in obs.gem), sprint=not obs.picking)
    return pursue(obs, CASES[obs.clock // 70 % 6])


def lurker(obs):
    """As the thief, backs off from the guard. As the guard, sweeps the room from the middle."""
    if isinstance(obs, GuardSees):
        return pursue(obs, (0, 0)) if any(obs.thief) or math.hypot(*obs.pos) > 2 else GuardDoes(0.5, 0)
    near = math.hypot(*obs.guard)
    if not 0 < near < 3.5:
        return ThiefDoes(*(max(-1, min(1, part)) for part in obs.gem), sprint=False)
    away = math.atan2(-obs.guard[1] / near - obs.pos[1] / 12, -obs.guard[0] / near - obs.pos[0] / 16) + 0.4
    return ThiefDoes(math.cos(away), math.sin(away), sprint=near < 2.5)


def picture(rules, museum):
    guard = museum.guard
    shapes = [Box(0, 0, 2 * HALF_WIDTH + 0.6, 2 * HALF_HEIGHT + 0.6, "#171a2b")]
    for edge in (guard.angle - BEAM, guard.angle + BEAM):
        shapes.append(
            Line(guard.x, guard.y, guard.x + 3 * math.cos(edge), guard.y + 3 * math.sin(edge), 0.06, "#fde047")
        )
    shapes += [Circle(*pillar, "#475569") for pillar in PILLARS] + [
        Circle(*gem, 0.25, "#34d399") for gem in museum.gems
    ]
    shapes += [Circle(museum.thief.x, museum.thief.y, 0.35, FIRST), Circle(guard.x, guard.y, 0.35, SECOND)]
    return Picture(-HALF_WIDTH - 1, -HALF_HEIGHT - 1, HALF_WIDTH + 1, HALF_HEIGHT + 1, shapes)


GAME = RealTimeGame(
    name="heist", state=Museum, observation=(ThiefSees, GuardSees), buttons=(ThiefDoes, GuardDoes), start=start,
    observe=observe, step=step, outcome=outcome, bots={"rusher": rusher, "lurker": lurker}, picture=picture,
)  # fmt: skip
