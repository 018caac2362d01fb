"""Plain Python and machine code give the same bits, and both give what Python's own arithmetic does."""

import enum
import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

import sims.math
from evo.jit.compiling import rewriter
from sims import chance
from sims.contract import in_float32
from sims.float32 import records
from sims.userfiles import load_module

FLOATS = [np.float32(x) for x in (0, -0.0, 1, -1, 0.1, -2.5, 3, 7.25, 1e-40, 2**24, 3e9, -1e30, math.inf, math.nan)]
INTS = [np.int32(n) for n in (0, 1, -1, 2, -7, 31, 32, 40, 2**24 + 1, 2**31 - 1, -(2**31))]


def compiled(function):
    copy = rewriter().function(function)
    return numba.njit(lambda a, b: copy(a, b), error_model="numpy")


def bits(result):
    """Exact, with the sign of zero, but with one NaN."""
    return [repr(float(value)) for value in records.flatten(result).values()]


def arithmetic(a, b):
    return (
        (a + b, a - b, a * b, a / b, a // b, a % b, -a + b, abs(a) + b, min(a, b), max(a, b), a**2, a**0.5),
        (a < b, a <= b, a > b, a >= b, a == b, a != b, 0 <= a < b, a + 1 > a, not a),
        (int(a), float(a), bool(a), round(a), a * 0.5, 2 * a + 1, (a > 0) - (b > 0), -(a > b)),
    )


def bitwise(a, b):
    return a & b, a | b, a ^ b, a << b, a >> b, ~a, (a > 0) & (b > 0), chance(a, b)


def functions(a, b):
    return (
        (math.sin(a), math.cos(a), math.tan(a), math.exp(a), math.log(a), math.tanh(a), math.sqrt(a), math.asin(a)),
        (math.atan2(a, b), math.hypot(a, b), math.copysign(a, b), math.pow(a, b), a**b, sims.math.sigmoid(a)),
        (math.floor(a), math.ceil(a), math.isnan(a), math.isfinite(a), sims.math.sign(a)),
    )


@pytest.mark.parametrize(
    ("function", "lefts", "rights"),
    [
        (arithmetic, FLOATS, FLOATS),
        (arithmetic, INTS, INTS),
        (arithmetic, INTS, FLOATS),
        (bitwise, INTS, INTS),
        (functions, FLOATS, FLOATS),
    ],
)
def test_every_operator_gives_the_same_bits(function, lefts, rights):
    machine, plain = compiled(function), in_float32(function)
    for a, b in itertools.product(lefts, rights):
        as_in_a_state = [int(value) if isinstance(value, np.int32) else value for value in (a, b)]
        assert bits(machine(a, b)) == bits(plain(*as_in_a_state)), (a, b)


class Vector(NamedTuple):
    x: float
    y: float = 0


class Ship(NamedTuple):
    at: Vector
    lives: int
    guns: tuple[float, int] = (0, 0)
    alive: bool = True


class Phase(enum.IntEnum):
    SERVE = 0
    RALLY = 1
    OVER = 2


@dataclass
class Tuning:
    drag: float = 0.5


HOME = Ship(Vector(1, 2), 3)
WALLS = ((0, 1.5), (2.5, 3), (-4, 1))
SPEEDS = [1, 2.5, 4]
TABLE, TUNING, COUNT = {"gravity": 9.75}, Tuning(), 3


def scaled(value, by=2, *, plus=0.25):
    return value * by + plus


def replacing(x, n):
    ship = HOME._replace(lives=n + 1, guns=(n, n), alive=x > 0)
    return ship._replace(at=ship.at._replace(x=n, y=x)), Ship(lives=n, at=Vector(x)), (*ship.at, *ship.guns)


def assigning(x, n):
    total: float = 0
    total += x
    total *= 2
    n += 1
    if big := x > 1:
        total -= 1
    if (half := x / 2) > 1 and not (odd := n % 2):
        total += half + odd
    while (n := n - 2) > 0:
        total += 0.5
    return total, big, 1 if x > 0 else 0.5, scaled(x), scaled(by=n, value=x), scaled(x, plus=1)


def looping(x, n):
    total, nearest = 0, float("inf")
    for index, (left, right) in enumerate(WALLS):
        nearest = min(nearest, abs(x - left))
        if left < x < right:
            continue
        total += index * right
    for step in [-1, 0.5]:
        total += step
    for index in range(COUNT - 1):
        total += SPEEDS[index + 1]
    return total, nearest, SPEEDS[n % 3], n in (1, 2.0), TABLE["gravity"] * TUNING.drag, (*WALLS[0], x)


def reducing(x, n):
    return (
        (any(left < x < right for left, right in WALLS), all(x > speed for speed in SPEEDS)),
        (sum(x * i for i in range(COUNT)), min((x, n, 2)), max(*WALLS[1], x), tuple(x + i for i in range(2))),
        (divmod(n, 3), 2**n, (-1) ** n, 2**COUNT - 1, np.clip(x, 0, 1), math.dist((0, 3), (4, 0))),
    )


def matching(x, n):
    match n:
        case Phase.SERVE:
            return x
        case Phase.RALLY | 2 if x > 0:
            return 1
        case _:
            return -x - 1


def all_constructs(x, n):
    return replacing(x, n), assigning(x, n), looping(x, n), reducing(x, n), matching(x, n)


def test_constructs_mean_what_they_mean_in_python():
    machine, plain = compiled(all_constructs), in_float32(all_constructs)
    for x, n in itertools.product((-2.25, 0.5, 1.25, 2.75, 6.0), range(6)):  # all exact in float32
        in_python = bits(all_constructs(x, n))
        assert bits(plain(np.float32(x), n)) == bits(machine(np.float32(x), np.int32(n)))
        assert list(map(float, bits(plain(np.float32(x), n)))) == list(map(float, in_python))


def longest_generators(x, n):
    items = tuple(x + i for i in range(64))
    return items, sum(item * n for item in items), any(n == i for i in range(64)), max(i - x for i in range(64))


def test_a_generator_may_have_64_items():
    assert bits(compiled(longest_generators)(np.float32(0.5), np.int32(63))) == bits(longest_generators(0.5, 63))


USE_OF_RECIPES = """
from typing import NamedTuple

class Bullet(NamedTuple):
    x: float = 0
    life: int = 0

def use(x, n):
    return is_wall(x, n % 4), fired((Bullet(),) * 3, n, Bullet(x, 9)), remembered(remembered((0,) * 4, n), n + 1)
"""


def test_the_recipes_in_the_manual(here):
    page = (Path(__file__).parents[3] / "docs" / "fast-python.md").read_text(encoding="utf-8")
    (here / "recipes.py").write_text(re.search(r'"recipes.py"\n(.*?)```', page, re.DOTALL)[1] + USE_OF_RECIPES)
    use = load_module(here / "recipes.py", "game file").module.use
    machine = compiled(use)
    assert use(2.5, 2) == (True, ((0, 0), (0, 0), (2.5, 9)), (0, 0, 2, 3))
    for x, n in itertools.product((0.5, 1.5, 2.5, -1.0), range(5)):
        assert bits(machine(np.float32(x), np.int32(n))) == bits(use(x, n))


def test_a_record_keeps_the_types_of_its_fields():
    ship = in_float32(replacing)(np.float32(0.5), 2)[0]
    assert list(map(type, records.flatten(ship).values())) == [np.float32, np.float32, int, np.float32, int, bool]
    assert records.from_words(Ship, records.to_words(records.for_machine(ship))) == ship
