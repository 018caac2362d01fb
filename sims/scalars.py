"""The arithmetic of games and bots: float32 and wrapping int32, as plain Python.

`sims.rewrite` turns operators into calls of these functions. `evo.native.scalars` gives each one a machine
version with the same bits.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

INT_LIMIT = 2147483520.0  # the largest float32 below 2**31
_INTEGERS = (int, np.integer, np.bool_)
_NUMBERS = (*_INTEGERS, float, np.floating)


def to_float(value: Any) -> Any:
    return np.float32(value)


def to_int(value: Any) -> int:
    """Integers wrap. Floats are cut towards zero and held within range, and NaN gives the lowest value."""
    if isinstance(value, _INTEGERS):
        return (int(value) + 2**31) % 2**32 - 2**31
    return int(min(value, INT_LIMIT) if value > -INT_LIMIT else -INT_LIMIT)


def _binary(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def narrowed(left: Any, right: Any) -> Any:
        if not (isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS)):
            return operation(left, right)
        if operation in LOGICAL and isinstance(left, bool | np.bool_) and isinstance(right, bool | np.bool_):
            return operation(left, right)
        if operation is operator.truediv or not (isinstance(left, _INTEGERS) and isinstance(right, _INTEGERS)):
            return operation(np.float32(left), np.float32(right))
        if operation in (operator.floordiv, operator.mod) and right == 0:
            return 0
        return to_int(operation(to_int(left), to_int(right)))

    narrowed.__name__ = narrowed.__qualname__ = operation.__name__
    return narrowed


LOGICAL = (operator.and_, operator.or_, operator.xor)
_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod)
BINARY = {op: _binary(op) for op in (*_ARITHMETIC, *LOGICAL, operator.lshift, operator.rshift, min, max)}


def sqrt(value: Any) -> Any:
    return np.sqrt(np.float32(value))


def round_down(value: Any) -> Any:
    return np.floor(np.float32(value))


def round_even(value: Any) -> Any:
    return np.rint(np.float32(value))


def copysign(size: Any, sign: Any) -> Any:
    return np.copysign(np.float32(size), np.float32(sign))


def power_of_two(exponent: Any) -> Any:
    """2 ** exponent, for a whole exponent from -126 to 127."""
    return np.float32(math.ldexp(1.0, int(exponent)))


def exponent_of(value: Any) -> int:
    """The whole part of log2, for a positive normal float."""
    return (int(np.float32(value).view(np.int32)) >> 23) - 127


def replace_field(record: Any, name: str, value: Any) -> Any:
    """`record._replace(name=value)`, keeping the field's type."""
    old = getattr(record, name)
    cast: Any = bool if isinstance(old, bool) else to_int if isinstance(old, int) else to_float
    return record._replace(**{name: value if isinstance(old, tuple) else cast(value)})


UNARY = (to_float, to_int, sqrt, round_down, round_even, power_of_two, exponent_of)
PRIMITIVES = frozenset({*BINARY.values(), *UNARY, copysign, replace_field})
