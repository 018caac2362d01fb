"""Bombs in a maze of crates. Blast a way through, pick up longer flames, and catch the other player in one."""

import itertools
import random
from dataclasses import dataclass, field
from enum import IntEnum

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.shapes import SEAT, Box, Circle, Picture

W, H, FUSE, TICKS = 9, 7, 7, 300
EMPTY, WALL, CRATE, POWER = " ", "#", "x", "+"
Action = IntEnum("Action", "WAIT UP DOWN LEFT RIGHT BOMB", start=0)
STEPS = {Action.UP: (0, 1), Action.DOWN: (0, -1), Action.LEFT: (-1, 0), Action.RIGHT: (1, 0)}
NEARBY = [(dx, dy) for dx, dy in itertools.product(range(-2, 3), repeat=2) if abs(dx) + abs(dy) <= 2]


@dataclass
class Player:
    pos: tuple[int, int]
    power: int = 2
    bombs: int = 2
    alive: bool = True


@dataclass
class Bomb:
    owner: Player
    power: int
    fuse: int = FUSE


@dataclass
class Maze:
    grid: list[list[str]]
    players: list[Player]
    bombs: dict[tuple[int, int], Bomb] = field(default_factory=dict)
    flames: list[tuple[int, int]] = field(default_factory=list)
    tick: int = 0

    def __getitem__(self, pos):
        x, y = pos
        return self.grid[y][x] if 0 <= x < W and 0 <= y < H else WALL

    def __setitem__(self, pos, tile):
        self.grid[pos[1]][pos[0]] = tile

    def blocked(self, pos):
        return self[pos] in (WALL, CRATE) or pos in self.bombs

    def blast(self, x, y, power):
        yield x, y
        for dx, dy in STEPS.values():
            for i in range(1, power + 1):
                pos = x + dx * i, y + dy * i
                if self[pos] != WALL:
                    yield pos
                if self[pos] in WALL + CRATE:
                    break

    def explode(self, pos):
        bomb = self.bombs.pop(pos)
        bomb.owner.bombs += 1
        for cell in self.blast(*pos, bomb.power):
            self.flames.append(cell)
            if cell in self.bombs:
                self.explode(cell)


@dataclass
class Sight:
    blocked: list[bool]  # for each cell of NEARBY
    danger: list[int]  # likewise: 0 is safe, and FUSE burns in the next tick
    foe: tuple[int, int]
    crates_in_reach: int
    foe_in_reach: bool
    bombs: int
    power: int


def start(rules, seed):
    maze = Maze([[EMPTY] * W for _ in range(H)], [Player((0, 0)), Player((W - 1, H - 1))])
    for x, y in itertools.product(range(W), range(H)):
        if x % 2 and y % 2:
            maze[x, y] = WALL
        elif 3 < x + y <= (W + H - 2) // 2 and random.random() < 0.4:
            maze[x, y] = maze[W - 1 - x, H - 1 - y] = CRATE
    return maze


def step(rules, maze, first, second):
    moves = list(zip(maze.players, (first, second), strict=True))
    for player, action in moves:
        dx, dy = STEPS.get(action, (0, 0))
        if not maze.blocked(target := (player.pos[0] + dx, player.pos[1] + dy)):
            player.pos = target
    for player, action in random.sample(moves, 2):  # chance decides between two players on one cell
        if action == Action.BOMB and player.bombs > 0 and player.pos not in maze.bombs:
            maze.bombs[player.pos] = Bomb(player, player.power)
            player.bombs -= 1
        if maze[player.pos] == POWER:
            maze[player.pos] = EMPTY
            player.power += 1
    maze.flames.clear()
    for pos, bomb in list(maze.bombs.items()):
        bomb.fuse -= 1
        if bomb.fuse == 0 and pos in maze.bombs:
            maze.explode(pos)
    for pos in maze.flames:
        if maze[pos] == CRATE:
            maze[pos] = POWER if random.random() < 0.3 else EMPTY
    for player in maze.players:
        player.alive = player.pos not in maze.flames
    maze.tick += 1
    return maze


def outcome(rules, maze):
    results = {(True, False): FIRST_WINS, (False, True): SECOND_WINS, (False, False): DRAW}
    return results.get(tuple(p.alive for p in maze.players), PLAYING if maze.tick < TICKS else DRAW)


def observe(rules, maze, seat):
    me, foe = maze.players[seat], maze.players[1 - seat]
    danger = {}
    for pos, bomb in maze.bombs.items():
        for cell in maze.blast(*pos, bomb.power):
            danger[cell] = max(danger.get(cell, 0), FUSE + 1 - bomb.fuse)
    x, y = me.pos
    cells, reach = [(x + dx, y + dy) for dx, dy in NEARBY], list(maze.blast(x, y, me.power))
    around = list(map(maze.blocked, cells)), [danger.get(cell, 0) for cell in cells]
    crates = [maze[cell] for cell in reach].count(CRATE)
    return Sight(*around, (foe.pos[0] - x, foe.pos[1] - y), crates, foe.pos in reach, me.bombs, me.power)


def play(obs, noise, attack, keenness):
    """Leave any blast, bomb if asked to, and otherwise walk safely: towards the foe, or with keenness < 0 away."""
    danger = {cell: level for cell, level, wall in zip(NEARBY, obs.danger, obs.blocked, strict=True) if not wall}
    ways = [(action, dx, dy) for action, (dx, dy) in STEPS.items() if (dx, dy) in danger]
    if obs.danger[NEARBY.index((0, 0))]:

        def risk(way):
            _, x, y = way
            onward = [danger.get((x + dx, y + dy), 99) for dx, dy in STEPS.values() if (x + dx, y + dy) != (0, 0)]
            return danger[x, y] and 1 + min(onward)

        return min(ways, key=risk)[0] if ways else Action.WAIT
    safe = [way for way in ways if not danger[way[1:]]]
    corners = [(x + y * side, y + x * side) for _, x, y in safe for side in (-1, 1)]
    if attack and obs.bombs == 2 and any(danger.get(corner) == 0 for corner in corners):
        return Action.BOMB
    safe.sort(key=lambda way: keenness * (abs(obs.foe[0] - way[1]) + abs(obs.foe[1] - way[2])))
    return safe[int(noise**3 * len(safe))][0] if safe else Action.WAIT


def rusher(obs, noise):
    """Digs towards you, and bombs when you are in line."""
    return play(obs, noise, obs.foe_in_reach or obs.crates_in_reach, 1)


def hermit(obs, noise):
    """Keeps away, and bombs only when you come for it."""
    return play(obs, noise, obs.foe_in_reach, -1)


def picture(rules, maze):
    colors = {EMPTY: "#1c2b22", WALL: "#64748b", CRATE: "#a16207", POWER: "#a855f7"}
    shapes = [Box(x, y, 0.96, 0.96, colors[tile]) for y, row in enumerate(maze.grid) for x, tile in enumerate(row)]
    shapes += [Circle(*pos, 0.45 - 0.03 * bomb.fuse, "#dc2626") for pos, bomb in maze.bombs.items()]
    shapes += [Circle(*player.pos, 0.3, color) for player, color in zip(maze.players, SEAT, strict=True)]
    return Picture(-1, -1, W, H, shapes + [Box(*pos, 0.8, 0.8, "#fde047cc", 0.3) for pos in maze.flames])


GAME = RealTimeGame(
    name="bomber", state=Maze, observation=Sight, buttons=Action, start=start, observe=observe, step=step,
    outcome=outcome, bots={"rusher": rusher, "hermit": hermit}, picture=picture, steps_per_second=6,
)  # fmt: skip
