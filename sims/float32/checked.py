"""Operators that give Python's result or raise: on an int that overflows, and on a division by zero.

`evo.jit.checked` gives each one a machine version. A *deferred* operator may overflow, as its result is about to be
masked or hashed, and only its low bits matter there.
"""

import operator
from typing import NamedTuple

import numpy as np

from sims.float32 import scalars
from sims.float32.scalars import INTEGERS, Operator, Value, number

DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
# The low bits of their results depend only on the low bits of their operands.
MODULAR = (operator.add, operator.sub, operator.mul, operator.lshift, *scalars.LOGICAL)


class Operators(NamedTuple):
    """The checked primitives for ints of one width."""

    bits: int
    binary: dict[Operator, Operator]
    deferred: dict[Operator, Operator]
    neg: Operator
    absolute: Operator
    to_int: Operator


def _fitting(value: int) -> int:
    if value != scalars.to_int(value):
        raise OverflowError(
            f"{value:,} does not fit in 32 bits. Keep the number smaller, mask it with & if it is meant to wrap "
            "around, or remove float32=True"
        )
    return value


def _narrow(operation: Operator, *, deferred: bool = False) -> Operator:
    def primitive(left: Value, right: Value) -> Value:
        a, b = number(left), number(right)
        if operation in DIVISIONS and b == 0:
            raise ZeroDivisionError("division by zero")
        wrapped = scalars.BINARY[operation](left, right)
        if not (isinstance(a, INTEGERS) and isinstance(b, INTEGERS)) or isinstance(wrapped, bool | np.floating):
            return wrapped
        exact = operation(int(a), min(int(b), 64) if operation in scalars.SHIFTS else int(b))
        if deferred:
            return exact
        for value in (exact,) if operation is operator.and_ else (int(a), int(b), exact):
            _fitting(value)
        return exact

    return _named(primitive, operation.__name__ + "_deferred" * deferred, 32)


def _narrow_sign(operation: Operator, wrapping: Operator) -> Operator:
    def primitive(value: Value) -> Value:
        return _fitting(operation(_fitting(int(value)))) if isinstance(value, INTEGERS) else wrapping(value)

    return _named(primitive, operation.__name__, 32)


def _wide(operation: Operator, suffix: str = "") -> Operator:
    """A board game in Python runs as it is written, so this only gives the machine version a name."""
    return _named(lambda *operands: operation(*operands), operation.__name__ + suffix, 64)


def _named(primitive: Operator, name: str, bits: int) -> Operator:
    """Messages show `__name__`, and the cache's keys hold `__qualname__`."""
    primitive.__name__, primitive.__qualname__ = name.removesuffix("_deferred"), f"{name}_{bits}"
    return primitive


_ARITHMETIC = (*MODULAR, *DIVISIONS, operator.rshift)
NARROW = Operators(
    32,
    {operation: _narrow(operation) for operation in (*_ARITHMETIC, min, max)},
    {operation: _narrow(operation, deferred=True) for operation in MODULAR},
    _narrow_sign(operator.neg, scalars.neg),
    _narrow_sign(abs, scalars.absolute),
    _named(lambda value: _fitting(int(number(value))), "int", 32),
)
WIDE = Operators(
    64,
    {operation: _wide(operation) for operation in (*_ARITHMETIC, operator.pow)},
    {operation: _wide(operation, "_deferred") for operation in MODULAR},
    _wide(operator.neg),
    _wide(abs),
    _wide(int),
)


def low_bits(value: Value) -> Value:
    """Return a deferred operator's result for a function that hashes its low 32 bits."""
    return scalars.to_int(value) if isinstance(value, INTEGERS) else value


def finite(value: float) -> float:
    """Compiled, it raises at a NaN or an infinity, where the functions of `math` raise in Python."""
    return value


def replace_field(record: Value, name: str, value: Value) -> Value:
    """Return `record._replace(name=value)`, and raise if the field's ints cannot hold the value."""
    replaced = scalars.replace_field(record, name, value)
    refuse_loss(f"{type(record).__name__}.{name}", value, getattr(replaced, name))
    return replaced


def refuse_loss(name: str, given: Value, held: Value) -> None:
    """Raise if an int within `held` differs from the number in `given` that it was cast from."""
    if isinstance(held, tuple):
        for label, *pair in zip(getattr(held, "_fields", range(len(held))), given, held, strict=True):
            refuse_loss(f"{name}.{label}", *pair)
    elif isinstance(held, int) and not isinstance(held, bool) and held != number(given):
        _fitting(int(given))
        raise ValueError(f"{name} is an int, and is given {given!s}. Annotate it as float, or round it with int()")


PRIMITIVES: frozenset[object] = frozenset(
    {low_bits, finite, replace_field}.union(
        *({*own.binary.values(), *own.deferred.values(), own.neg, own.absolute, own.to_int} for own in (NARROW, WIDE))
    )
)
