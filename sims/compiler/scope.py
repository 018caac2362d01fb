"""A function's source, and what the names in it stand for before it runs."""

import ast
import builtins
import inspect
import operator
from collections.abc import Mapping
from types import FunctionType, ModuleType
from typing import Any

from sims.errors import UserError, suggestion

UNKNOWN: Any = object()  # the value of something that is only known at run time

OPERATORS: dict[type, Any] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.BitAnd: operator.and_, ast.BitOr: operator.or_,
    ast.BitXor: operator.xor, ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}  # fmt: skip
_MAX_EXPONENT = 64


class NotCompilable(UserError):
    """A function uses something outside the subset of Python that evoduel compiles."""


def definition(function: Any) -> ast.FunctionDef:
    """The function's syntax tree, with the line numbers of its file."""
    code = getattr(function, "__code__", None)
    if not isinstance(function, FunctionType) or code is None:
        raise NotCompilable(f"{getattr(function, '__name__', type(function).__name__)} is not a plain function")
    if code.co_name == "<lambda>":
        raise NotCompilable(f"{code.co_filename}, line {code.co_firstlineno}: a lambda does not compile; use def")
    try:
        lines, first = inspect.getsourcelines(code)
        # The `if` makes an indented definition parse.
        indented = lines[0][0].isspace()
        node: Any = ast.parse("if 1:\n" * indented + "".join(lines)).body[0]
    except (OSError, SyntaxError) as error:
        raise NotCompilable(f"{code.co_filename}: the source of {function.__name__} is not available") from error
    node = ast.increment_lineno(node.body[0] if indented else node, first - 1 - indented)
    if not isinstance(node, ast.FunctionDef):
        raise NotCompilable(f"{code.co_filename}, line {first}: {function.__name__} is not a plain function")
    return node


class Scope:
    def __init__(self, function: FunctionType):
        self.tree, self.filename = definition(function), function.__code__.co_filename
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self.outer = vars(builtins) | function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        self.locals: set[str] = set()
        self.unrolled: dict[str, Any] = {}  # the variables of a generator, while one of its items is written out
        for node in ast.walk(self.tree):
            if isinstance(node, ast.arg):
                self.locals.add(node.arg)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.locals.add(node.id)
            elif isinstance(node, ast.FunctionDef) and node is not self.tree:
                self.locals.add(node.name)

    def refuse(self, node: Any, what: str, fix: str = "") -> NotCompilable:
        return NotCompilable(f"{self.filename}, line {node.lineno}: {what} does not compile" + f"; {fix}" * bool(fix))

    def constant(self, node: ast.AST) -> Any:
        """The value of a literal, a global, a part of a global, or arithmetic on such whole numbers; else UNKNOWN."""
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            return UNKNOWN
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._name(node, name)
            case ast.Attribute(owner, name):
                return self._attribute(node, self.constant(owner), name)
            case ast.Subscript(table, key) if isinstance(found := self.constant(table), Mapping):
                return found.get(self.constant(key), UNKNOWN)
            case ast.UnaryOp(ast.USub(), operand) if type(value := self.constant(operand)) in (int, float):
                return -value
            case ast.BinOp(left, operation, right):
                return _whole_number(operation, self.constant(left), self.constant(right))
            case ast.Tuple(items) | ast.List(items):
                values = tuple(map(self.constant, items))
                return UNKNOWN if any(value is UNKNOWN for value in values) else values
            case ast.Call(function, arguments, []):
                return _called(self.constant(function), [self.constant(argument) for argument in arguments])
        return UNKNOWN

    def _name(self, node: ast.AST, name: str) -> Any:
        if name in self.unrolled or name in self.locals:
            return self.unrolled.get(name, UNKNOWN)
        if name not in self.outer:
            raise self.refuse(node, f"the undefined name '{name}'", _nearest(name, [*self.locals, *self.outer]))
        return self.outer[name]

    def _attribute(self, node: ast.AST, owner: Any, name: str) -> Any:
        if isinstance(owner, ModuleType) and not hasattr(owner, name):
            raise self.refuse(node, f"the undefined name '{ast.unparse(node)}'", _nearest(name, dir(owner)))
        # A record's field is read at run time, when it has the type that its annotation gives.
        if owner is UNKNOWN or isinstance(owner, tuple) or (type(owner) in (int, float, str)):
            return UNKNOWN
        return getattr(owner, name, UNKNOWN)


def _nearest(name: str, names: list[str]) -> str:
    hint = suggestion(name, names)
    return f"d{hint[1:]}" if hint.startswith("Did") else ""


def _whole_number(operation: ast.operator, left: Any, right: Any) -> Any:
    if type(left) is not int or type(right) is not int or isinstance(operation, ast.Div | ast.MatMult):
        return UNKNOWN
    if isinstance(operation, ast.Pow | ast.LShift | ast.RShift) and not 0 <= right <= _MAX_EXPONENT:
        return UNKNOWN
    if isinstance(operation, ast.FloorDiv | ast.Mod) and right == 0:
        return UNKNOWN
    return OPERATORS.get(type(operation), operator.pow)(left, right)


def _called(function: Any, arguments: list[Any]) -> Any:
    kinds = set(map(type, arguments))
    wanted = {int} if function is range else {str} if function is float else {tuple, list} if function is len else set()
    try:
        return function(*arguments) if kinds and kinds <= wanted else UNKNOWN
    except (TypeError, ValueError):
        return UNKNOWN
