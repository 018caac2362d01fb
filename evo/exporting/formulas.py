"""Activations as formulas, read from their Python source, so that no format has to write them again.

A formula is a few assignments and a result. Every value in it is a float32 or a condition.
"""

import ast
import builtins
import functools
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from evo.exporting import arithmetic
from sims.compiler import elementary, scalars
from sims.compiler.rewrite import definition


class Operation(NamedTuple):
    """`operator` is one of ARITHMETIC or COMPARISONS, "negate", "select" (condition, then, otherwise) or "floor"."""

    operator: str
    operands: tuple["Expression", ...]


class Call(NamedTuple):
    formula: "Formula"
    arguments: tuple["Expression", ...]


Expression = float | str | Operation | Call  # a constant, a variable, ...


class Formula(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    assignments: tuple[tuple[str, Expression], ...]
    result: Expression


ARITHMETIC: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
COMPARISONS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
# The aggregations that combine their terms two at a time, from the left.
FOLDS = {
    "product": arithmetic.times, "max": arithmetic.larger, "min": arithmetic.smaller, "maxabs": arithmetic.farther,
}  # fmt: skip
_STAND_INS: dict[Any, Any] = {
    abs: arithmetic.magnitude,
    max: arithmetic.larger,
    min: arithmetic.smaller,
    scalars.power_of_two: arithmetic.power_of_two,
    scalars.exponent_of: arithmetic.exponent_of,
}


@functools.cache
def formula_of(function: Any) -> Formula:
    function = getattr(function, "portable", function)
    tree, reader = definition(function), _Reader(function)
    *statements, last = tree.body[1:] if ast.get_docstring(tree) else tree.body
    assignments = tuple(pair for statement in statements for pair in reader.assignments(statement))
    if not isinstance(last, ast.Return) or last.value is None:
        raise reader.refusal(last)
    # An activation and the function that it wraps may share a name.
    name = "math_" * (function.__module__ == elementary.__name__) + function.__name__.lstrip("_")
    return Formula(name, tuple(argument.arg for argument in tree.args.args), assignments, reader.value(last.value))


def is_condition(expression: Expression) -> bool:
    return isinstance(expression, Operation) and expression.operator in COMPARISONS.values()


class _Reader:
    def __init__(self, function: Any):
        self.function = function
        self.outer = vars(builtins) | function.__globals__

    def refusal(self, node: ast.AST) -> NotImplementedError:
        return NotImplementedError(f"{self.function.__name__}: exports have no form for '{ast.unparse(node)}'")

    def assignments(self, statement: ast.stmt) -> list[tuple[str, Expression]]:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                return [(name, self.value(value))]
            case ast.Assign([ast.Tuple(targets)], value):
                names = [ast.unparse(target) for target in targets]
                items = [_item(value, index) for index in range(len(names))]
                # The items are assigned one by one, so none may read an earlier one.
                for index, item in enumerate(items):
                    if any(getattr(node, "id", None) in names[:index] for node in ast.walk(item)):
                        raise self.refusal(statement)
                return [(name, self.value(item)) for name, item in zip(names, items, strict=True)]
        raise self.refusal(statement)

    def value(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name(name) if name in self.function.__code__.co_varnames:
                return name
            case ast.Constant() | ast.Name() | ast.Attribute():
                return float(np.float32(self._object(node)))
            case ast.UnaryOp(ast.USub(), operand):
                inner = self.value(operand)
                return -inner if isinstance(inner, float) else Operation("negate", (inner,))
            case ast.BinOp(ast.Constant(2), ast.Pow(), ast.Constant(int(exponent))):
                return 2.0**exponent
            case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
                return Operation("*", (self.value(base),) * 2)
            case ast.BinOp(left, operator, right) if type(operator) in ARITHMETIC:
                return Operation(ARITHMETIC[type(operator)], (self.value(left), self.value(right)))
            case ast.BinOp(ast.Call(ast.Name("int"), [whole]), ast.BitAnd(), ast.Constant(1)):
                return Operation("!=", (Call(formula_of(arithmetic.parity), (self.value(whole),)), 0.0))
            case ast.Compare(left, [operator], [right]) if type(operator) in COMPARISONS:
                return Operation(COMPARISONS[type(operator)], (self.value(left), self.value(right)))
            case ast.IfExp(test, then, otherwise):
                return Operation("select", (self.value(test), self.value(then), self.value(otherwise)))
            case ast.Call(callee, arguments, []):
                return self._call(self._object(callee), tuple(map(self.value, arguments)))
        raise self.refusal(node)

    def _call(self, callee: Any, arguments: tuple[Expression, ...]) -> Expression:
        if callee is float:
            return arguments[0]
        if callee is scalars.round_down:
            return Operation("floor", arguments)
        return Call(formula_of(_STAND_INS.get(callee, callee)), arguments)

    def _object(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.outer[name]
            case ast.Attribute(owner, name) if isinstance(module := self._object(owner), ModuleType):
                return getattr(module, name)
        raise self.refusal(node)


def _item(node: ast.expr, index: int) -> ast.expr:
    """Item `index` of a tuple, or of a choice between tuples."""
    if isinstance(node, ast.IfExp):
        return ast.IfExp(node.test, _item(node.body, index), _item(node.orelse, index))
    return node.elts[index] if isinstance(node, ast.Tuple) else ast.Subscript(node, ast.Constant(index))
