"""`tanks.py`, rewritten in the subset that compiles: a tile map, a bullet pool and ray sensors, in SIMD lanes."""

import math
from typing import NamedTuple

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame, chance, uniform
from sims.shapes import SEAT, Box, Circle, Line, Picture

MAP = [
    "################",
    "#..............#",
    "#..##......##..#",
    "#..#........#..#",
    "#......##......#",
    "#......##......#",
    "#..#........#..#",
    "#..##......##..#",
    "#..............#",
    "################",
]
TILES = tuple(int(c == "#") for row in MAP for c in row)
FLOOR = tuple((x + 0.5, y + 0.5) for y, row in enumerate(MAP) for x, c in enumerate(row) if c == ".")
SLOTS = 6


class Rules(NamedTuple):
    speed: float = 0.08
    turn: float = 0.1
    bullet_speed: float = 0.25
    reload: int = 12
    radius: float = 0.4


class Bullet(NamedTuple):
    x: float = 0
    y: float = 0
    vx: float = 0
    vy: float = 0
    bounces: int = -1  # below 0: the slot is free


class Tank(NamedTuple):
    x: float
    y: float
    angle: float
    cooldown: int
    alive: bool
    bullets: tuple[Bullet, Bullet, Bullet, Bullet, Bullet, Bullet]


class World(NamedTuple):
    a: Tank
    b: Tank
    t: int


class Sensors(NamedTuple):
    r0: float
    r1: float
    r2: float
    r3: float
    r4: float
    r5: float
    r6: float
    r7: float
    foe_ahead: float
    foe_left: float
    bullet_ahead: float
    bullet_left: float
    cooldown: float


class Input(NamedTuple):
    left: bool
    right: bool
    forward: bool
    back: bool
    fire: bool


def wall(x, y):
    return TILES[int(y) * 16 + int(x)] == 1


def spawn(seed, n, tile):
    x, y = FLOOR[tile]
    return Tank(x, y, uniform(seed, n, 0, math.tau), 0, True, tuple(Bullet() for _ in range(SLOTS)))


def start(rules, seed):
    i = int(chance(seed, 0) * len(FLOOR))
    j = (i + 1 + int(chance(seed, 1) * (len(FLOOR) - 1))) % len(FLOOR)
    return World(spawn(seed, 2, i), spawn(seed, 3, j), 0)


def ray(me, offset):
    c, s = math.cos(me.angle + offset), math.sin(me.angle + offset)
    for i in range(1, 12):
        if wall(me.x + 0.5 * i * c, me.y + 0.5 * i * s):
            return 0.5 * i
    return 6.0


def local(me, x, y):
    dx, dy, c, s = x - me.x, y - me.y, math.cos(me.angle), math.sin(me.angle)
    return dx * c + dy * s, dy * c - dx * s


def observe(rules, world, seat):
    me, foe = (world.a, world.b) if seat == 0 else (world.b, world.a)
    best, x, y = 1e9, me.x, me.y
    for b in foe.bullets:
        d = math.hypot(b.x - me.x, b.y - me.y)
        if b.bounces >= 0 and d < best:
            best, x, y = d, b.x, b.y
    rays = tuple(ray(me, i * math.tau / 8) for i in range(8))
    return Sensors(*rays, *local(me, foe.x, foe.y), *local(me, x, y), me.cooldown)


def fly(b):
    if b.bounces < 0:
        return b
    if wall(b.x + b.vx, b.y):
        return b._replace(vx=-b.vx, bounces=b.bounces - 1)
    if wall(b.x + b.vx, b.y + b.vy):
        return b._replace(vy=-b.vy, bounces=b.bounces - 1)
    return b._replace(x=b.x + b.vx, y=b.y + b.vy)


def drive(rules, tank, pad):
    angle = tank.angle + rules.turn * (pad.left - pad.right)
    c, s, v = math.cos(angle), math.sin(angle), rules.speed * (pad.forward - pad.back)
    x = tank.x if wall(tank.x + v * c, tank.y) else tank.x + v * c
    y = tank.y if wall(x, tank.y + v * s) else tank.y + v * s
    cooldown, slot = max(0, tank.cooldown - 1), -1
    if pad.fire and cooldown == 0:
        for i, b in enumerate(tank.bullets):
            if b.bounces < 0:
                slot, cooldown = i, rules.reload
    new = Bullet(x, y, rules.bullet_speed * c, rules.bullet_speed * s, 1)
    bullets = tuple(fly(new if i == slot else tank.bullets[i]) for i in range(SLOTS))
    return Tank(x, y, angle, cooldown, True, bullets)


def touches(rules, b, tank):
    return math.hypot(b.x - tank.x, b.y - tank.y) < rules.radius


def survives(rules, me, foe):
    shot = any(foe.bullets[i].bounces >= 0 and touches(rules, foe.bullets[i], me) for i in range(SLOTS))
    own = any(me.bullets[i].bounces == 0 and touches(rules, me.bullets[i], me) for i in range(SLOTS))
    return me._replace(alive=not (shot or own))


def step(rules, world, first, second):
    a, b = drive(rules, world.a, first), drive(rules, world.b, second)
    return World(survives(rules, a, b), survives(rules, b, a), world.t + 1)


def outcome(rules, world):
    if world.a.alive and world.b.alive:
        return PLAYING if world.t < 600 else DRAW
    return FIRST_WINS if world.a.alive else SECOND_WINS if world.b.alive else DRAW


def hunter(obs):
    """Turn to the foe, close in, and fire when no wall is in between."""
    bearing, far = math.atan2(obs.foe_left, obs.foe_ahead), math.hypot(obs.foe_left, obs.foe_ahead)
    clear = obs.r0 >= min(far, 6.0)
    return (
        bearing > 0.05,
        bearing < -0.05,
        abs(bearing) < 0.6 and (far > 2 or not clear),
        False,
        clear and abs(bearing) < 0.15,
    )


def picture(rules, world):
    shapes = [
        Box(x + 0.5, y + 0.5, 1, 1, "#475569") for y, row in enumerate(MAP) for x, c in enumerate(row) if c == "#"
    ]
    for seat, t in enumerate((world.a, world.b)):
        shapes += [
            Circle(t.x, t.y, 0.4, SEAT[seat]),
            Line(t.x, t.y, t.x + 0.7 * math.cos(t.angle), t.y + 0.7 * math.sin(t.angle)),
        ]
        shapes += [Circle(b.x, b.y, 0.1, "#fde047") for b in t.bullets if b.bounces >= 0]
    return Picture(left=0, bottom=0, right=16, top=10, shapes=shapes)


GAME = RealTimeGame(
    float32=True,
    name="tanks",
    rules=Rules(),
    state=World,
    observation=Sensors,
    buttons=Input,
    start=start,
    observe=observe,
    step=step,
    outcome=outcome,
    picture=picture,
    bots={"hunter": hunter},
    scale={
        **{f"r{i}": 0.25 for i in range(8)},
        "foe_ahead": 0.25,
        "foe_left": 0.5,
        "bullet_ahead": 0.3,
        "bullet_left": 0.5,
        "cooldown": 0.1,
    },
)
