"""A function's source, and what the names in it stand for before it runs."""

import ast
import builtins
import enum
import inspect
import operator
import re
from collections.abc import Mapping
from types import FunctionType, ModuleType

from sims.errors import suggestion
from sims.float32.parsing import parse
from sims.float32.refusals import DRAW_IT, KEEP_IT_IN_STATE, SOURCES_OF_CHANCE, USE_A_RECORD, NotCompilable, Obstacle
from sims.float32.scalars import Operator, Value
from sims.float32.tables import LookupTable

UNKNOWN = object()  # the value of something that is only known at run time

OPERATORS: dict[type, Operator] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.BitAnd: operator.and_, ast.BitOr: operator.or_,
    ast.BitXor: operator.xor, ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}  # fmt: skip
_MAX_EXPONENT = 64
_KEYS = (int, float, str, tuple, enum.Enum, type(None))


def definition(function: object) -> ast.FunctionDef:
    """Return the function's syntax tree, with the line numbers of its file."""
    if not isinstance(function, FunctionType):
        name = getattr(function, "__name__", type(function).__name__)
        raise NotCompilable(f"'{name}' does not compile, as it is not a plain function; use def")
    code = function.__code__

    def refuse(message: str) -> NotCompilable:
        return NotCompilable(Obstacle(code.co_filename, code.co_firstlineno, message))

    if code.co_name == "<lambda>":
        raise refuse("a lambda does not compile; use def")
    try:
        lines, first = inspect.getsourcelines(code)
        # The `if` makes an indented definition parse.
        indented = lines[0][0].isspace()
        node = parse("if 1:\n" * indented + "".join(lines)).body[0]
    except (OSError, SyntaxError) as error:
        raise refuse(f"the source of {function.__name__} is not available") from error
    node = ast.increment_lineno(node.body[0] if isinstance(node, ast.If) else node, first - 1 - indented)
    if not isinstance(node, ast.FunctionDef):
        raise refuse(f"{function.__name__} is not a plain function")
    return node


class Scope:
    """The names of one function: its locals, and the values of all the others."""

    def __init__(self, function: Value):
        self.tree, self.filename = definition(function), function.__code__.co_filename
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self.outer = vars(builtins) | function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        self.locals: set[str] = set()
        self.known: dict[str, Value] = {}  # locals with a known value: a generator's, while one item is written out
        for node in ast.walk(self.tree):
            if isinstance(node, ast.arg):
                self.locals.add(node.arg)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.locals.add(node.id)
            elif isinstance(node, ast.alias):
                self.locals.add((node.asname or node.name).partition(".")[0])
            elif node is not self.tree and isinstance(name := getattr(node, "name", None), str):
                self.locals.add(name)  # of a function, a class, an exception or a pattern

    def refuse(self, node: ast.AST, what: str, fix: str = "") -> NotCompilable:
        """Return the error for something at this node's line."""
        message = f"{what} does not compile" + f"; {fix}" * bool(fix)
        return NotCompilable(Obstacle(self.filename, getattr(node, "lineno", 0), message))

    def refuse_global(self, node: ast.AST, value: Value) -> NotCompilable:
        """Return the error for a global that has no compiled form."""
        source, owner = ast.unparse(node), getattr(value, "__self__", None)
        words = re.findall("[a-z]+", f"{source} {getattr(value, '__module__', '')} {type(owner)}")
        if SOURCES_OF_CHANCE.intersection(words):
            return self.refuse(node, f"'{source}'", DRAW_IT)
        if isinstance(owner, list | dict | set):
            reads = value.__name__ in ("get", "items", "keys", "values", "index", "count")
            return self.refuse(node, f"'{source}'", "read a table as TABLE[key]" if reads else KEEP_IT_IN_STATE)
        if isinstance(value, int | LookupTable):
            return self.refuse(node, f"'{source}'", "it has an int that is too large for machine code")
        if isinstance(value, type) and value.__module__ != "builtins":
            return self.refuse(node, f"the class '{source}'", USE_A_RECORD)
        return self.refuse(node, f"'{source}'" if callable(value) else f"'{source}' (of type {type(value).__name__})")

    def _undefined(self, node: ast.AST, name: str, names: list[str]) -> NotCompilable:
        hint = suggestion(name, names)
        hint = f"; d{hint[1:]}" if hint.startswith("Did") else ""
        message = f"the undefined name '{ast.unparse(node)}' is used here{hint}"
        return NotCompilable(Obstacle(self.filename, getattr(node, "lineno", 0), message, is_mistake=True))

    def items(self, node: ast.AST) -> tuple[Value, ...] | range | None:
        """Return what a loop over this gives, if that is known."""
        value = self.constant(node)
        if isinstance(value, tuple | list | enum.EnumType):
            return tuple(value)
        return value if isinstance(value, range) else None

    def constant(self, node: ast.AST) -> Value:
        """Return the value of a literal, a global, a part of one, or arithmetic on such whole numbers; else UNKNOWN."""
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
                return found.get(at, UNKNOWN) if isinstance(at := self.constant(key), _KEYS) else UNKNOWN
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

    def _name(self, node: ast.AST, name: str) -> Value:
        if name in self.known or name in self.locals:
            return self.known.get(name, UNKNOWN)
        if name not in self.outer:
            raise self._undefined(node, name, [*self.locals, *self.outer])
        return self.outer[name]

    def _attribute(self, node: ast.AST, owner: Value, name: str) -> Value:
        if isinstance(owner, ModuleType) and not hasattr(owner, name):
            raise self._undefined(node, name, dir(owner))
        # A record's field is read at run time, when it has the type that its annotation gives.
        if owner is UNKNOWN or isinstance(owner, tuple) or (type(owner) in (int, float, str)):
            return UNKNOWN
        value = getattr(owner, name, UNKNOWN)
        if isinstance(getattr(type(owner), name, None), property) and repr(getattr(owner, name)) != repr(value):
            raise self.refuse(node, f"'{ast.unparse(node)}', which changes each time that it is read,", DRAW_IT)
        return value


def _whole_number(operation: ast.operator, left: Value, right: Value) -> Value:
    if type(left) is not int or type(right) is not int or isinstance(operation, ast.Div | ast.MatMult):
        return UNKNOWN
    if isinstance(operation, ast.Pow | ast.LShift | ast.RShift) and not 0 <= right <= _MAX_EXPONENT:
        return UNKNOWN
    if isinstance(operation, ast.FloorDiv | ast.Mod) and right == 0:
        return UNKNOWN
    return OPERATORS.get(type(operation), operator.pow)(left, right)


def _called(function: Value, arguments: list[Value]) -> Value:
    kinds = set(map(type, arguments))
    sized = {tuple, list, enum.EnumType}
    wanted = {int} if function is range else {str} if function is float else sized if function is len else set()
    try:
        return function(*arguments) if kinds and kinds <= wanted else UNKNOWN
    except (TypeError, ValueError):
        return UNKNOWN
