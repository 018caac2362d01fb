"""Reads Python functions into the intermediate form, so that no format has to write them again."""

import ast
import builtins
import functools
import math
from collections.abc import Callable
from types import ModuleType

import numpy as np

from evo.exporting import arithmetic
from evo.exporting.expressions import Assignment, Call, Expression, Formula, Item, Loop, Operation, Type, apply
from sims.float32 import elementary, scalars
from sims.float32.rewrite import definition

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
_TYPES: dict[str, Type] = {"float": "float", "int": "int", "Floats": "list"}
_BUILT_IN: dict[object, str] = {scalars.round_down: "floor", math.exp: "exp", math.log: "log"}
_STAND_INS: dict[object, Callable[..., float]] = {
    abs: arithmetic.magnitude,
    max: arithmetic.larger,
    min: arithmetic.smaller,
    scalars.power_of_two: arithmetic.power_of_two,
    scalars.exponent_of: arithmetic.exponent_of,
}


def call(function: Callable[..., float], *arguments: Expression) -> Call:
    return Call(formula_of(getattr(function, "portable", function)), arguments)


@functools.cache
def formula_of(function: Callable[..., float]) -> Formula:
    tree, reader = definition(function), _Reader(function)
    *statements, last = tree.body[1:] if ast.get_docstring(tree) else tree.body
    if not isinstance(last, ast.Return) or last.value is None:
        raise reader.refusal(last)
    # An activation and the function that it wraps may share a name.
    name = "math_" * (function.__module__ == elementary.__name__) + function.__name__.lstrip("_")
    parameters = {each.arg: _TYPES[getattr(each.annotation, "id", "float")] for each in tree.args.args}
    return Formula(function, name, parameters, reader.block(statements), reader.value(last.value))


class _Reader:
    def __init__(self, function: Callable[..., float]):
        self.function = function
        self.outer = vars(builtins) | function.__globals__

    def refusal(self, node: ast.AST) -> NotImplementedError:
        return NotImplementedError(f"{self.function.__name__}: exports have no form for '{ast.unparse(node)}'")

    def block(self, statements: list[ast.stmt]) -> tuple[Assignment | Loop, ...]:
        return tuple(part for statement in statements for part in self._statement(statement))

    def _statement(self, statement: ast.stmt) -> list[Assignment | Loop]:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                return [Assignment(name, self.value(value))]
            case ast.Assign([ast.Tuple(targets)], value):
                names = [ast.unparse(target) for target in targets]
                items = [_item(value, index) for index in range(len(names))]
                # The items are assigned one by one, so none may read an earlier one.
                for index, item in enumerate(items):
                    if any(getattr(node, "id", None) in names[:index] for node in ast.walk(item)):
                        raise self.refusal(statement)
                return [Assignment(name, self.value(item)) for name, item in zip(names, items, strict=True)]
            case ast.For(ast.Name(counter), ast.Call(ast.Name("range"), [*start, ast.Name(stop)]), body):
                return [Loop(counter, ast.literal_eval(start[0]) if start else 0, stop, self.block(body))]
        raise self.refusal(statement)

    def value(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name(name) if name in self.function.__code__.co_varnames:
                return name
            case ast.Constant() | ast.Name() | ast.Attribute() if isinstance(number := self._object(node), int | float):
                return float(np.float32(number))
            case ast.Subscript(ast.Name(source), ast.Name(index) | ast.Constant(int(index))):
                return Item(source, index)
            case ast.UnaryOp(ast.USub(), operand):
                inner = self.value(operand)
                return -inner if isinstance(inner, float) else apply("negate", inner)
            case ast.BinOp(ast.Constant(2), ast.Pow(), ast.Constant(int(exponent))):
                return 2.0**exponent
            case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
                return apply("*", self.value(base), self.value(base))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return apply(_OPERATORS[type(operator)], self.value(left), self.value(right))
            case ast.BinOp(ast.Call(ast.Name("int"), [whole]), ast.BitAnd(), ast.Constant(1)):
                # NaN and infinity count as even, as they do in the arena.
                return apply("==", call(arithmetic.modulo, self.value(whole), 2.0), 1.0)
            case ast.Compare(left, [comparison], [right]) if type(comparison) in _OPERATORS:
                return apply(_OPERATORS[type(comparison)], self.value(left), self.value(right))
            case ast.IfExp(test, then, otherwise):
                return apply("select", self.value(test), self.value(then), self.value(otherwise))
            case ast.Call(callee, arguments, []) if callable(function := self._object(callee)):
                operands = tuple(map(self.value, arguments))
                if function in _BUILT_IN:
                    return Operation(_BUILT_IN[function], operands)
                return operands[0] if function is float else call(_STAND_INS.get(function, function), *operands)
        raise self.refusal(node)

    def _object(self, node: ast.expr) -> object:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.outer[name]
            case ast.Attribute(owner, name) if isinstance(module := self._object(owner), ModuleType):
                return getattr(module, name)
        raise self.refusal(node)


def _item(node: ast.expr, index: int) -> ast.expr:
    """Return item `index` of a tuple, or of a choice between tuples."""
    if isinstance(node, ast.IfExp):
        return ast.IfExp(node.test, _item(node.body, index), _item(node.orelse, index))
    return node.elts[index] if isinstance(node, ast.Tuple) else ast.Subscript(node, ast.Constant(index))
