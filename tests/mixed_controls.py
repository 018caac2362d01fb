"""Small games with every kind of control and observation. What they show depends on what was done before."""

import enum
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from evo.nets.network import Network, layered
from evo.rng import Rng
from sims import DRAW, PLAYING, Mirror, RealTimeGame


class Move(enum.Enum):
    STAY = "stay"
    LEFT = "left"
    RIGHT = "right"


class Weather(enum.IntEnum):
    SUN = 7
    RAIN = 3
    FOG = 5


class Pad(NamedTuple):
    fire: bool
    steer: float
    move: Move
    duck: bool
    throttle: float


@dataclass
class View:
    x: float
    weather: Weather
    rays: tuple[float, float, float]
    armed: bool


class Narrow(NamedTuple):
    weather: Weather
    x: float
    allowed: tuple[bool, bool, bool]


class Wide(NamedTuple):
    view: View
    y: float
    allowed: tuple[bool, bool, bool]


@dataclass
class World:
    x: float
    steps: int = 0


def view(rules, world, seat):
    x = world.x + seat
    rays = math.cos(7 * x), 3 * math.sin(11 * x), world.steps / 10
    return View(2 * math.sin(3 * x), list(Weather)[int(5 * x) % 3], rays, math.sin(13 * x) > 0)


def own_view(rules, world, seat):
    seen, flags = view(rules, world, seat), int(17 * world.x) % 8
    allowed = flags & 1 > 0, flags & 2 > 0, flags & 4 > 0
    return Wide(seen, -seen.x, allowed) if seat else Narrow(seen.weather, seen.x, allowed)


def step(rules, world, first, second):
    move = second if isinstance(second, Move) else second.move
    return World(world.x + 0.37 + 0.1 * first.steer + 0.05 * first.fire + 0.07 * (move is Move.LEFT), world.steps + 1)


MIRRORED = RealTimeGame(
    name="mirrored",
    state=World,
    observation=View,
    buttons=Pad,
    start=lambda rules, seed: World(seed % 1000 * 0.713),
    observe=view,
    step=step,
    outcome=lambda rules, world: DRAW if world.steps == 40 else PLAYING,
    scale={"x": 0.3, "rays": 0.7, "weather": 1.5},
    mirror=Mirror("x", negate=("x", "rays.1"), swap=(("move.LEFT", "move.RIGHT"),), flip=("steer",)),
)
TWO_SEATS = replace(
    MIRRORED, name="two_seats", observation=(Narrow, Wide), buttons=(Pad, Move), observe=own_view, mirror=None,
    scale={"x": 0.3, "view.rays": 0.7}, legal="allowed",
)  # fmt: skip


class Masked(NamedTuple):
    view: View
    allowed: tuple[bool, bool, bool, bool, bool]  # fire, the three moves, duck


def masked_view(rules, world, seat):
    flags = int(97 * world.x)
    return Masked(view(rules, world, seat), tuple(flags >> bit & 1 > 0 for bit in range(5)))


MASKED_BUTTONS = replace(
    MIRRORED, name="masked_buttons", observation=Masked, observe=masked_view, mirror=None, scale={}, legal="allowed"
)


def network_for(game, hidden=(12,), *, memory=0, draws=False, noise=False, **timing):
    """Random weights, small enough that no control sticks at one end."""
    topology = layered(game.inputs + noise + memory, hidden, game.outputs + 2 * memory, "relu", "identity")
    temperatures = tuple(0.3 + 0.1 * (output % 5) for output in range(game.outputs)) * draws
    topology = replace(topology, memory=memory, temperatures=temperatures, **timing)
    scales = [0.2] * len(topology.nodes) + [len(node.sources) ** -0.5 for node in topology.nodes for _ in node.sources]
    return Network(topology, Rng(2, "mixed controls").normal(topology.size) * scales)
