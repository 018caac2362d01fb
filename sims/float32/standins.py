"""What the functions of Python, `math` and NumPy stand for in compiled code."""

import math
from typing import Any

import numpy as np

from sims.float32 import elementary, scalars

KEPT = (*scalars.PRIMITIVES, abs, bool, enumerate, float, int, len, max, min, range, round, zip)


def _sum(items: Any) -> Any:
    total = 0
    for item in items:
        total += item
    return total


def _any(items: Any) -> bool:
    found = False
    for item in items:
        found |= bool(item)
    return found


def _all(items: Any) -> bool:
    held = True
    for item in items:
        held &= bool(item)
    return held


def _min(items: Any) -> Any:
    least = items[0]
    for item in items:
        least = min(least, item)
    return least


def _max(items: Any) -> Any:
    most = items[0]
    for item in items:
        most = max(most, item)
    return most


def _divmod(dividend: Any, divisor: Any) -> Any:
    return dividend // divisor, dividend % divisor


def _round(x: float) -> int:
    return int(scalars.round_even(x))


def _power(base: float, exponent: float) -> float:
    """Small whole powers are multiplied out, so that `2 ** 3` is exactly 8."""
    whole, square, product = int(abs(exponent)), float(base), 1.0
    for bit in range(5):
        product = product * square if (whole >> bit) & 1 else product
        square = square * square
    if whole != abs(exponent) or whole >= 32:
        return elementary.pow(base, exponent)
    return product if exponent >= 0 else 1 / product


_NUMPY_NAMES = {"arccos": "acos", "arcsin": "asin", "arctan": "atan", "arctan2": "atan2", "clip": "clamp"}
_ALWAYS: dict[Any, Any] = {sum: _sum, any: _any, all: _all, divmod: _divmod}
_ALWAYS |= {
    getattr(module, name): getattr(elementary, ours)
    for name, ours in ({name: name for name in elementary.__all__} | _NUMPY_NAMES).items()
    for module in (math, np)
    if hasattr(module, name)
}
_IN_FLOAT32: dict[Any, Any] = {
    int: scalars.to_int, float: scalars.to_float, np.float32: scalars.to_float, round: _round, pow: _power,
    abs: scalars.absolute, np.abs: scalars.absolute,
    min: _min, max: _max, np.minimum: scalars.BINARY[min], np.maximum: scalars.BINARY[max],
}  # fmt: skip


def stand_in_for(function: Any, narrow: bool) -> Any:
    """The function to compile in this one's place, which may be itself."""
    if type(function).__hash__ is None:
        return function
    return _ALWAYS.get(function) or (_IN_FLOAT32.get(function, function) if narrow else function)
