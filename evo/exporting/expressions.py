"""The intermediate form that every export format translates. A value is a float32, a condition or a list of floats."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

Type = Literal["float", "bool", "int", "list"]  # an int is only ever a length or a position


@dataclass(frozen=True)
class Variable:
    """The result of an earlier step of the decision."""

    name: str


@dataclass(frozen=True)
class Setting:
    """A constant at the top of the file, which the user may change."""

    name: str
    value: float | int
    remark: str = ""


@dataclass(frozen=True)
class Item:
    """One number of a list."""

    source: str
    index: int | str


@dataclass(frozen=True)
class ConstantTable:
    """A list of constants."""

    numbers: tuple[float, ...]


@dataclass(frozen=True)
class Gathered:
    """A list of variables."""

    operands: tuple[Variable, ...]


@dataclass(frozen=True)
class Operation:
    """`operator` is in ARITHMETIC, COMPARISONS or BUILT_IN, or is one of three more.

    Those are "negate", "select" (condition, then, otherwise), and "read", which makes a float of a caller's number.
    """

    operator: str
    operands: tuple["Expression", ...]


@dataclass(frozen=True)
class Call:
    formula: "Formula"
    operands: tuple["Expression", ...]


# A string is the name of a parameter, or of a formula's own variable.
Expression = float | int | str | Variable | Setting | Item | ConstantTable | Gathered | Operation | Call

ARITHMETIC = ("+", "-", "*", "/")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
BUILT_IN = ("floor", "exp", "log")  # the last two only in languages that compute in doubles


class Assignment(NamedTuple):
    name: str
    value: Expression
    remark: str = ""


class Loop(NamedTuple):
    """`for counter in range(start, stop)`."""

    counter: str
    start: int
    stop: str
    body: tuple["Assignment | Loop", ...]


@dataclass(frozen=True, eq=False)
class Formula:
    """A Python function in this form."""

    function: Callable[..., float]
    name: str
    parameters: dict[str, Type]
    body: tuple[Assignment | Loop, ...]
    result: Expression


def apply(operator: str, *operands: Expression) -> Operation:
    return Operation(operator, operands)


def select(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    return then if then == otherwise else apply("select", condition, then, otherwise)


def is_condition(expression: Expression) -> bool:
    return isinstance(expression, Operation) and expression.operator in COMPARISONS


def leaves(expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, Gathered | Operation | Call):
        for operand in expression.operands:
            yield from leaves(operand)
    else:
        yield expression
