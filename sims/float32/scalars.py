"""The arithmetic of games and bots: float32 and wrapping int32, as plain Python.

`sims.float32.rewrite` turns operators into calls of these functions. `evo.jit.scalars` gives each one a machine
version with the same bits.
"""

import enum
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

INT_LIMIT = 2147483520.0  # the largest float32 below 2**31
_INTEGERS = (int, np.integer, np.bool_)
_NUMBERS = (*_INTEGERS, float, np.floating)
NO_OUTCOME = -2  # what a bool becomes when `outcome` returns it


def number(value: Any) -> Any:
    """Return a plain Enum's value, which stands for its member among numbers, or else the value itself."""
    return value.value if isinstance(value, enum.Enum) else value


def to_float(value: Any) -> Any:
    return np.float32(number(value))


def to_int(value: Any) -> int:
    """Integers wrap. Floats are cut towards zero and held within range, and NaN gives the lowest value."""
    if isinstance(value := number(value), _INTEGERS):
        return (int(value) + 2**31) % 2**32 - 2**31
    return int(min(value, INT_LIMIT) if value > -INT_LIMIT else -INT_LIMIT)


def _binary(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    compares = operation in COMPARISONS

    def narrowed(left: Any, right: Any) -> Any:
        if not (type(left) is type(right) is np.float32):
            if not (isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS)):
                if type(left) is type(right) or (number(left) is left and number(right) is right):
                    return operation(left, right)
                return narrowed(number(left), number(right))
            if operation is not operator.truediv and isinstance(left, _INTEGERS) and isinstance(right, _INTEGERS):
                return operation(int(left), int(right)) if compares else _on_integers(operation, left, right)
            left, right = np.float32(left), np.float32(right)
        return bool(operation(left, right)) if compares else operation(left, right)

    narrowed.__name__ = narrowed.__qualname__ = operation.__name__
    return narrowed


def _on_integers(operation: Any, left: Any, right: Any) -> Any:
    if operation in LOGICAL and isinstance(left, bool | np.bool_) and isinstance(right, bool | np.bool_):
        return bool(operation(left, right))
    left, right = to_int(left), to_int(right)
    if operation in (operator.floordiv, operator.mod) and right == 0:
        return 0
    return to_int(operation(left, 32 if operation in SHIFTS and not 0 <= right < 32 else right))


LOGICAL = (operator.and_, operator.or_, operator.xor)
SHIFTS = (operator.lshift, operator.rshift)
COMPARISONS = {
    operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">=", operator.eq: "==", operator.ne: "!=",
}  # fmt: skip
_ARITHMETIC: Any = (operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv, operator.mod)
BINARY = {operation: _binary(operation) for operation in (*_ARITHMETIC, *LOGICAL, *SHIFTS, *COMPARISONS, min, max)}


def neg(value: Any) -> Any:
    return to_int(-int(value)) if isinstance(value, _INTEGERS) else -np.float32(value)


def absolute(value: Any) -> Any:
    return to_int(abs(int(value))) if isinstance(value, _INTEGERS) else abs(np.float32(value))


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


def alike(items: Any) -> Any:
    """Compiled, it gives all the items of a tuple one type, so that `(0, 0.5)` can be looped over."""
    return items


def unnamed(items: Any) -> Any:
    """Compiled, a record as a plain tuple, which `*` can join to others."""
    return items


def joined(pieces: Any) -> Any:
    """Return the items of all these tuples as one tuple."""
    return tuple(item for piece in pieces for item in piece)


def mapped(function: Any, columns: Any, extras: Any) -> Any:
    """Return `function(i, *row, *extras)` for each row of these tuples."""
    return tuple(function(at, *row, *extras) for at, row in enumerate(zip(*columns, strict=False)))


def item_at(items: Any, index: Any) -> Any:
    """`items[index]`. Compiled, it chooses among a tuple's items without a branch."""
    return items[number(index)]


def same(left: Any, right: Any) -> bool:
    """`left is right`, where an IntEnum's member may have become its number."""
    whole = isinstance(number(left), _INTEGERS) and isinstance(number(right), _INTEGERS)
    return bool(BINARY[operator.eq](left, right)) if whole else left is right


def value_of(member: Any) -> Any:
    """`member.value`, where an IntEnum's member may have become its number."""
    value = member if type(member) is int else member.value
    return np.float32(value) if isinstance(value, float) else value


def as_outcome(value: Any) -> Any:
    """Keep a bool apart from the ints that `outcome` returns on other paths."""
    return NO_OUTCOME if isinstance(value, bool | np.bool_) else value


def replace_field(record: Any, name: str, value: Any) -> Any:
    """`record._replace(name=value)`, keeping the field's type."""
    return record._replace(**{name: _cast_like(getattr(record, name), value)})


def _cast_like(old: Any, value: Any) -> Any:
    if type(old) is tuple:
        return tuple(_cast_like(*pair) for pair in zip(old, value, strict=True))
    if isinstance(old, tuple | enum.Enum):
        return value
    return bool(value) if isinstance(old, bool) else to_int(value) if isinstance(old, _INTEGERS) else to_float(value)


UNARY = (to_float, to_int, neg, absolute, sqrt, round_down, round_even, power_of_two, exponent_of, alike, unnamed)
PRIMITIVES = frozenset(
    {*BINARY.values(), *UNARY, copysign, joined, mapped, item_at, same, value_of, as_outcome, replace_field}
)
