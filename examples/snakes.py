"""Two snakes on a grid. Eat to grow: the longer snake wins a head-on crash, and wins when time is up."""

import random
from collections import deque
from enum import Enum
from typing import NamedTuple

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.shapes import SEAT, Box, Circle, Picture

SIZE, APPLES, GROWTH, TURNS, ROOM = 14, 2, 3, 250, 12


class Cell(NamedTuple):
    x: int
    y: int

    def __add__(self, other):
        return Cell(self.x + other.x, self.y + other.y)

    def distance(self, other):
        return abs(self.x - other.x) + abs(self.y - other.y)


class Turn(Enum):
    STRAIGHT = (1, 0)
    LEFT = (0, 1)
    RIGHT = (0, -1)

    def apply(self, heading):
        cos, sin = self.value
        return Cell(heading.x * cos - heading.y * sin, heading.x * sin + heading.y * cos)


BOARD = {Cell(x, y) for x in range(SIZE) for y in range(SIZE)}
DIRECTIONS = [Cell(1, 0), Cell(0, 1), Cell(-1, 0), Cell(0, -1)]


class Senses(NamedTuple):
    clear: list[int]  # free cells in a line, for each turn
    room: list[int]  # cells that can be reached after each turn, up to ROOM
    apple: tuple[int, int]  # the nearest one: how far ahead, and how far to the left
    foe: tuple[int, int]
    foe_heading: tuple[int, int]
    lead: int
    turns_left: int


class Snake:
    def __init__(self, head, heading):
        self.body = deque([head])
        self.heading = heading
        self.length = 3
        self.dead = False

    @property
    def head(self):
        return self.body[0]

    def slither(self, turn):
        self.heading = turn.apply(self.heading)
        self.body.appendleft(self.head + self.heading)
        while len(self.body) > self.length:
            self.body.pop()

    def relative(self, dx, dy):
        hx, hy = self.heading
        return dx * hx + dy * hy, dy * hx - dx * hy


class Garden:
    def __init__(self, rules, seed):
        self.rng = random.Random(seed)
        row = self.rng.randrange(2, SIZE - 2)
        self.snakes = (Snake(Cell(1, row), Cell(1, 0)), Snake(Cell(SIZE - 2, SIZE - 1 - row), Cell(-1, 0)))
        self.apples = set()
        self.turn = 0
        self.restock()

    def taken(self):
        return {cell for snake in self.snakes for cell in snake.body}

    def restock(self):
        while len(self.apples) < APPLES and (free := BOARD - self.taken() - self.apples):
            self.apples.add(self.rng.choice(sorted(free)))


def step(rules, garden, first, second):
    a, b = garden.snakes
    a.slither(first)
    b.slither(second)
    for me, foe in ((a, b), (b, a)):
        bitten = me.head in list(me.body)[1:] or me.head in list(foe.body)[1:]
        me.dead = bitten or me.head not in BOARD or (me.head == foe.head and me.length <= foe.length)
    for snake in garden.snakes:
        if snake.head in garden.apples and not snake.dead:
            garden.apples.remove(snake.head)
            snake.length += GROWTH
    garden.restock()
    garden.turn += 1
    return garden


def outcome(rules, garden):
    if garden.turn < TURNS and not any(snake.dead for snake in garden.snakes):
        return PLAYING
    a, b = (0 if snake.dead else snake.length for snake in garden.snakes)
    return FIRST_WINS if a > b else SECOND_WINS if b > a else DRAW


def flood(start, blocked):
    seen, queue = set(), deque([start])
    while queue and len(seen) < ROOM:
        cell = queue.popleft()
        if cell in BOARD and cell not in blocked and cell not in seen:
            seen.add(cell)
            queue.extend(cell + direction for direction in DIRECTIONS)
    return len(seen)


def observe(rules, garden, seat):
    me, foe = garden.snakes[seat], garden.snakes[1 - seat]
    blocked, clear, room = garden.taken(), [], []
    for turn in Turn:
        direction = turn.apply(me.heading)
        room.append(flood(me.head + direction, blocked))
        cell, count = me.head + direction, 0
        while cell in BOARD and cell not in blocked:
            cell, count = cell + direction, count + 1
        clear.append(count)
    apple = min(garden.apples, key=me.head.distance, default=me.head)
    to_apple, to_foe = (me.relative(x - me.head.x, y - me.head.y) for x, y in (apple, foe.head))
    return Senses(clear, room, to_apple, to_foe, me.relative(*foe.heading), me.length - foe.length, TURNS - garden.turn)


def steer(target, safety):
    """Take the safest turn, and of those the one that leads nearest to the target."""
    options = zip(Turn, safety, strict=True)
    return max(options, key=lambda option: (option[1], -Cell(*option[0].value).distance(Cell(*target))))[0]


def rusher(obs):
    """Eats until it is the longer one, and then goes for your head."""
    ahead_of_foe = Cell(*obs.foe) + Cell(*obs.foe_heading)
    return steer(ahead_of_foe if obs.lead > 0 else obs.apple, [cells > 0 for cells in obs.clear])


def glutton(obs):
    """Chases apples, and keeps out of dead ends."""
    return steer(obs.apple, obs.room)


def coward(obs):
    """Eats too, but never steps next to your head."""
    risks = [Cell(*turn.value).distance(Cell(*obs.foe)) <= 1 for turn in Turn]
    return steer(obs.apple, [room / 2 if risk else room for room, risk in zip(obs.room, risks, strict=True)])


def picture(rules, garden):
    shapes = [Box((SIZE - 1) / 2, (SIZE - 1) / 2, SIZE, SIZE, "#16261c")]
    shapes += [Circle(x, y, 0.35, "#ef4444") for x, y in sorted(garden.apples)]
    for snake, color in zip(garden.snakes, SEAT, strict=True):
        shapes += [Box(x, y, 0.9, 0.9, color, 0.25) for x, y in snake.body] + [Circle(*snake.head, 0.2)]
    return Picture(-1, -1, SIZE, SIZE, shapes)


GAME = RealTimeGame(
    name="snakes", state=Garden, observation=Senses, buttons=Turn, start=Garden, observe=observe, step=step,
    outcome=outcome, bots={"rusher": rusher, "glutton": glutton, "coward": coward}, picture=picture, steps_per_second=8,
)  # fmt: skip
