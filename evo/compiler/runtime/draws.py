"""Chance: the generator behind `random`'s functions, and the draws of `sims`, which give NumPy's float32."""

import math
import random
from collections.abc import Callable

import numpy as np

from evo.compiler.runtime.memory import RANDOM
from evo.compiler.runtime.primitives import Item, bits_of, call_math, root, set_root

_WORD = 0xFFFFFFFF


def generator() -> Item:
    """The root may hold a seed, since many matches never draw and seeding takes as long as several steps."""
    held = root(RANDOM)
    if held is None:
        raise NotImplementedError("draws from `random` where the match's generator must stay as it is")
    if isinstance(held, int):
        set_root(RANDOM, held := random.Random(held))
    return held


def seed(a: int) -> None:
    if not isinstance(a, int) or root(RANDOM) is None:
        raise NotImplementedError("seeds `random` with something that is no int")
    set_root(RANDOM, int(a))


def _scramble(bits: int) -> int:
    bits = ((bits ^ (bits >> 16)) * 0x85EBCA6B) & _WORD
    bits = ((bits ^ (bits >> 13)) * 0xC2B2AE35) & _WORD
    return bits ^ (bits >> 16)


def chance(seed: int, draw: int) -> Item:
    bits = _scramble((_scramble((seed + 0x3C6EF372) & _WORD) + draw * 0x9E3779B9) & _WORD)
    return np.float32((bits >> 8) / 2**24)


def narrowed(value: Item) -> Item:
    if isinstance(value, (tuple, list)):
        x, y = value
        return narrowed(x), narrowed(y)
    if isinstance(value, int) and not -(2**24) <= value <= 2**24:
        raise NotImplementedError("gives a function of `sims` an int that a float32 cannot hold")
    return np.float32(value) if isinstance(value, float) else value


def uniform(seed: int, draw: int, low: float, high: float) -> Item:
    return narrowed(low) + (narrowed(high) - narrowed(low)) * chance(seed, draw)


def noise(seed: int, step: int, seat: int) -> Item:
    return chance(seed, -1 - 2 * step - seat)


def _alike(a: Item, b: Item) -> tuple[Item, Item]:
    return (a, b) if isinstance(a, int) and isinstance(b, int) else (np.float32(a), np.float32(b))


def _to_int(x: Item) -> int:
    if not abs(x) < 2**30:
        raise NotImplementedError("gives a function of `sims.math` a huge number")
    return int(x)


# What `sims.float32.elementary` is built from.
SINGLE_PRECISION: dict[str, Callable[..., Item]] = {
    "int": _to_int,
    "min": lambda a, b: min(*_alike(a, b)),
    "max": lambda a, b: max(*_alike(a, b)),
    "sqrt": lambda x: np.float32(call_math("llvm.sqrt.f64", np.float32(x))),
    "round_down": lambda x: np.float32(call_math("llvm.floor.f64", np.float32(x))),
    "copysign": lambda size, sign: np.float32(math.copysign(np.float32(size), np.float32(sign))),
    "power_of_two": lambda exponent: np.float32(2.0 ** int(exponent)),
    "exponent_of": lambda x: ((bits_of(np.float32(x)) >> 52) & 0x7FF) - 1023,
}
MODELS = {
    **{f"sims.float32.scalars.{name}": SINGLE_PRECISION[name] for name in ("sqrt", "copysign")},
    "random.seed": seed,
    **{f"sims.draws.{model.__name__}": model for model in (chance, uniform, noise)},
}
