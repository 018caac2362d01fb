"""What the functions of Python, `math` and NumPy stand for in compiled code."""

import math
import operator

import numpy as np

from sims.float32 import checked, elementary, scalars
from sims.float32.scalars import Operator, Value

# Compiled for a board game, these call the same C library as Python does.
LIBM = (
    math.acos, math.asin, math.atan, math.atan2, math.copysign, math.cos, math.exp, math.fabs, math.log, math.log2,
    math.log10, math.pow, math.sin, math.sqrt, math.tan, math.tanh,
)  # fmt: skip
KEPT = (
    *scalars.PRIMITIVES, *checked.PRIMITIVES, *LIBM, bool, enumerate, float, len, max, min, range, zip, math.isfinite,
    math.isinf, math.isnan,
)  # fmt: skip


def _sum(items: Value) -> Value:
    total = 0
    for item in items:
        total += item
    return total


def _any(items: Value) -> bool:
    found = False
    for item in items:
        found |= bool(item)
    return found


def _all(items: Value) -> bool:
    held = True
    for item in items:
        held &= bool(item)
    return held


def _min(items: Value) -> Value:
    least = items[0]
    for item in items:
        least = min(least, item)
    return least


def _max(items: Value) -> Value:
    most = items[0]
    for item in items:
        most = max(most, item)
    return most


def _divmod(dividend: Value, divisor: Value) -> Value:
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


def _wide_floor(x: float) -> int:
    return int(x // 1)


def _wide_ceil(x: float) -> int:
    return -int(-x // 1)


def _wide_round(x: float) -> int:
    below = int(x // 1)
    return below + (x - below > 0.5 or (x - below == 0.5 and below % 2 == 1))


_NUMPY_NAMES = {"arccos": "acos", "arcsin": "asin", "arctan": "atan", "arctan2": "atan2", "clip": "clamp"}
_ALWAYS: dict[object, Operator] = {sum: _sum, any: _any, all: _all, divmod: _divmod}
_WRAPPING: dict[object, Operator] = {
    getattr(module, name): getattr(elementary, ours)
    for name, ours in ({name: name for name in elementary.__all__} | _NUMPY_NAMES).items()
    for module in (math, np)
    if hasattr(module, name)
}
_WRAPPING |= {
    int: scalars.to_int, float: scalars.to_float, np.float32: scalars.to_float, round: _round, pow: _power,
    abs: scalars.absolute, np.abs: scalars.absolute,
    min: _min, max: _max, np.minimum: scalars.BINARY[min], np.maximum: scalars.BINARY[max],
}  # fmt: skip
_NARROW: dict[object, Operator] = _WRAPPING | {int: checked.NARROW.to_int, abs: checked.NARROW.absolute}
_WIDE: dict[object, Operator] = {
    int: checked.WIDE.to_int, abs: checked.WIDE.absolute, pow: checked.WIDE.binary[operator.pow], round: _wide_round,
    math.floor: _wide_floor, math.ceil: _wide_ceil, math.trunc: checked.WIDE.to_int,
}  # fmt: skip


def stand_in_for(function: Value, checks: checked.Operators | None) -> Value:
    """Return the function to compile in this one's place, which may be itself."""
    if type(function).__hash__ is None:
        return function
    table = _WIDE if checks is checked.WIDE else _NARROW if checks else _WRAPPING
    return _ALWAYS.get(function) or table.get(function, function)
