"""The arithmetic of games and bots: float32 and wrapping int32, as plain Python.

`sims.float32.rewrite` turns operators into calls of these functions. `evo.jit.scalars` gives each one a machine
version with the same bits.
"""

import enum
import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Value: TypeAlias = Any  # what a game computes with: a number, an Enum's member, or a tuple or record of these
Operator: TypeAlias = Callable[..., Value]

INT_LIMIT = 2147483520.0  # the largest float32 below 2**31
INTEGERS = (int, np.integer, np.bool_)
_NUMBERS = (*INTEGERS, float, np.floating)
NO_OUTCOME = -2  # what a bool becomes when `outcome` returns it


def number(value: Value) -> Value:
    """Return a plain Enum's value, which stands for its member among numbers, or else the value itself."""
    return value.value if isinstance(value, enum.Enum) else value


def to_float(value: Value) -> Value:
    return np.float32(number(value))


def to_int(value: Value) -> int:
    """Integers wrap. Floats are cut towards zero and held within range, and NaN gives the lowest value."""
    if isinstance(value := number(value), INTEGERS):
        return (int(value) + 2**31) % 2**32 - 2**31
    return int(min(value, INT_LIMIT) if value > -INT_LIMIT else -INT_LIMIT)


def _binary(operation: Operator) -> Operator:
    compares = operation in COMPARISONS

    def narrowed(left: Value, right: Value) -> Value:
        if not (type(left) is type(right) is np.float32):
            if not (isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS)):
                if type(left) is type(right) or (number(left) is left and number(right) is right):
                    return operation(left, right)
                return narrowed(number(left), number(right))
            if operation is not operator.truediv and isinstance(left, INTEGERS) and isinstance(right, INTEGERS):
                return operation(int(left), int(right)) if compares else _on_integers(operation, left, right)
            left, right = np.float32(left), np.float32(right)
        return bool(operation(left, right)) if compares else operation(left, right)

    narrowed.__name__ = narrowed.__qualname__ = operation.__name__
    return narrowed


def _on_integers(operation: Operator, left: Value, right: Value) -> Value:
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
_ARITHMETIC = (
    operator.add,
    operator.sub,
    operator.mul,
    operator.truediv,
    operator.floordiv,
    operator.mod,
)
_OPERATIONS: tuple[Operator, ...] = (*_ARITHMETIC, *LOGICAL, *SHIFTS, *COMPARISONS, min, max)
BINARY = {operation: _binary(operation) for operation in _OPERATIONS}


def neg(value: Value) -> Value:
    return to_int(-int(value)) if isinstance(value, INTEGERS) else -np.float32(value)


def absolute(value: Value) -> Value:
    return to_int(abs(int(value))) if isinstance(value, INTEGERS) else abs(np.float32(value))


def sqrt(value: Value) -> Value:
    return np.sqrt(np.float32(value))


def round_down(value: Value) -> Value:
    return np.floor(np.float32(value))


def round_even(value: Value) -> Value:
    return np.rint(np.float32(value))


def copysign(size: Value, sign: Value) -> Value:
    return np.copysign(np.float32(size), np.float32(sign))


def power_of_two(exponent: Value) -> Value:
    """2 ** exponent, for a whole exponent from -126 to 127."""
    return np.float32(math.ldexp(1.0, int(exponent)))


def exponent_of(value: Value) -> int:
    """The whole part of log2, for a positive normal float."""
    return (int(np.float32(value).view(np.int32)) >> 23) - 127


def alike(items: Value) -> Value:
    """Return `items`. The machine version gives them one type, so that `(0, 0.5)` can be looped over."""
    return items


def unnamed(items: Value) -> Value:
    """Return `items`. The machine version turns a record into a plain tuple, which `*` can join to others."""
    return items


def joined(pieces: Value) -> Value:
    """Return the items of all these tuples as one tuple."""
    return tuple(item for piece in pieces for item in piece)


def mapped(function: Operator, columns: Value, extras: Value) -> Value:
    """Return `function(i, *row, *extras)` for each row of these tuples."""
    return tuple(function(at, *row, *extras) for at, row in enumerate(zip(*columns, strict=False)))


def item_at(items: Value, index: Value) -> Value:
    """`items[index]`. Compiled, it chooses among a tuple's items without a branch."""
    return items[number(index)]


def same(left: Value, right: Value) -> bool:
    """`left is right`, where an IntEnum's member may have become its number."""
    whole = isinstance(number(left), INTEGERS) and isinstance(number(right), INTEGERS)
    return bool(BINARY[operator.eq](left, right)) if whole else left is right


def value_of(member: Value) -> Value:
    """`member.value`, where an IntEnum's member may have become its number."""
    value = member if type(member) is int else member.value
    return np.float32(value) if isinstance(value, float) else value


def as_outcome(value: Value) -> Value:
    """Keep a bool apart from the ints that `outcome` returns on other paths."""
    return NO_OUTCOME if isinstance(value, bool | np.bool_) else value


def replace_field(record: Value, name: str, value: Value) -> Value:
    """`record._replace(name=value)`, keeping the field's type."""
    return record._replace(**{name: _cast_like(getattr(record, name), value)})


def _cast_like(old: Value, value: Value) -> Value:
    if type(old) is tuple:
        return tuple(_cast_like(*pair) for pair in zip(old, value, strict=True))
    if isinstance(old, tuple | enum.Enum):
        return value
    return bool(value) if isinstance(old, bool) else to_int(value) if isinstance(old, INTEGERS) else to_float(value)


UNARY = (to_float, to_int, neg, absolute, sqrt, round_down, round_even, power_of_two, exponent_of, alike, unnamed)
PRIMITIVES = frozenset(
    {*BINARY.values(), *UNARY, copysign, joined, mapped, item_at, same, value_of, as_outcome, replace_field}
)
