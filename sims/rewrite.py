"""The float32 pass: copies a function, and everything that it calls, into a form that compiles well.

In Python and in Numba, `float32 * 0.5` is a float64. The copy has float32 literals and constants, operators from
`sims.scalars`, portable functions in place of `math`'s, and record constructors that cast their fields. It gives
the same bits whether it runs as plain Python or compiled.
"""

import ast
import builtins
import functools
import hashlib
import inspect
import math
import operator
import typing
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np

from sims import records, scalars
from sims.errors import UserError

Function = TypeVar("Function", bound=Callable[..., Any])

_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
_PLAIN_BUILTINS = (abs, bool, enumerate, float, int, len, max, min, range, round, zip)
_NOT_COMPILED: dict[type, str] = {
    ast.Global: "global",
    ast.Nonlocal: "nonlocal",
    ast.Try: "try",
    ast.With: "with",
    ast.Import: "an import inside a function",
    ast.ImportFrom: "an import inside a function",
    ast.ClassDef: "a class",
    ast.Dict: "a dict",
    ast.Set: "a set",
    ast.GeneratorExp: "a generator",
    ast.Yield: "yield",
}


class NotCompilable(UserError):
    """A function uses something outside the subset of Python that evoduel compiles."""


def portable(function: Function) -> Function:
    """Make a function compute in float32 even when it is called from plain Python."""
    copy = functools.cache(lambda: Rewriter().function(function))

    @functools.wraps(function)
    def in_float32(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return copy()(*(np.float32(value) if isinstance(value, float) else value for value in arguments))

    in_float32.portable = function  # type: ignore[attr-defined]
    return cast(Function, in_float32)


def definition(function: Any) -> ast.FunctionDef:
    """The function's syntax tree, with the line numbers of its file."""
    code = getattr(function, "__code__", None)
    if not isinstance(function, FunctionType) or code is None:
        raise NotCompilable(f"{getattr(function, '__name__', type(function).__name__)} is not a plain function")
    try:
        lines, first = inspect.getsourcelines(code)
        # The `if` makes an indented definition parse.
        indented = lines[0][0].isspace()
        node: Any = ast.parse("if 1:\n" * indented + "".join(lines)).body[0]
    except (OSError, SyntaxError) as error:
        raise NotCompilable(f"{code.co_filename}: the source of {function.__name__} is not available") from error
    node = ast.increment_lineno(node.body[0] if indented else node, first - 1 - indented)
    if not isinstance(node, ast.FunctionDef) or code.co_name == "<lambda>":
        raise NotCompilable(f"{code.co_filename}, line {first}: a lambda does not compile; use def")
    return node


class Rewriter:
    """Copies functions, and hashes all that decides what the copies compute.

    `finish` is applied to every copy, callees first. With `narrow=False` the arithmetic is left as written, for
    board games and their 64-bit integers. With `lists=False` a list is refused.
    """

    def __init__(self, finish: Callable[[Any], Any] = lambda f: f, *, narrow: bool = True, lists: bool = True):
        self.finish, self.narrow, self.lists = finish, narrow, lists
        self.originals: list[Any] = []  # every function reached, callees first
        self._copies: dict[Any, Any] = {}
        self._hash = hashlib.sha256(repr(narrow).encode())

    @property
    def fingerprint(self) -> str:
        return self._hash.hexdigest()[:24]

    def function(self, function: Any) -> Any:
        narrow = self.narrow or hasattr(function, "portable")
        function = getattr(function, "portable", function)
        if function not in self._copies:
            tree = definition(function)
            self._copies[function] = None
            outer, self.narrow = self.narrow, narrow
            transformer = _Transformer(self, function)
            tree = transformer.rewrite(tree)
            self.narrow = outer
            self.originals.append(function)
            self._copies[function] = self._define(tree, transformer.namespace, function.__code__.co_filename)
        if self._copies[function] is None:
            code = function.__code__
            raise NotCompilable(f"{code.co_filename}, line {code.co_firstlineno}: recursion does not compile")
        return self._copies[function]

    def value(self, value: Any) -> Any:
        """What a global stands for in a copy, or NotImplemented."""
        if isinstance(value, bool | int | float | str | np.number | np.bool_ | None):
            self._hash.update(repr(value).encode())
            return np.float32(value) if self.narrow and isinstance(value, float) else value
        if isinstance(value, tuple):
            self._hash.update(repr((getattr(value, "_fields", None), len(value))).encode())
            items = [self.value(item) for item in value]
            if any(item is NotImplemented for item in items):
                return NotImplemented
            if not records.is_record(type(value)):
                return tuple(items)
            return records.for_machine(records.narrowed(value)) if self.narrow else value
        if records.is_record(value):
            self._hash.update(repr((value.__name__, value._fields, value._field_defaults)).encode())
            return self._constructor(value) if self.narrow else value
        return self._callable(value) if callable(value) else NotImplemented

    def _callable(self, value: Any) -> Any:
        name = getattr(value, "__name__", "")
        self._hash.update(name.encode())
        if value in scalars.PRIMITIVES or (isinstance(value, type) and issubclass(value, Exception)):
            return value
        if value is getattr(math, name, None):
            import sims.math

            return self.value(getattr(sims.math, name)) if name in sims.math.__all__ else NotImplemented
        if self.narrow and value in (int, float, round):
            import sims.math

            return {int: scalars.to_int, float: scalars.to_float}.get(value) or self.function(sims.math.nearest_int)
        if value in _PLAIN_BUILTINS:
            return value
        if isinstance(value, FunctionType) and not (value.__module__ or "").startswith(("numpy", "random")):
            return self.function(value)
        return NotImplemented

    def _constructor(self, record: Any) -> Any:
        """A function that builds the record with cast fields, so that every branch builds the same type."""
        if record not in self._copies:
            namespace = {"record_": record, "float_": scalars.to_float, "int_": scalars.to_int}

            def cast_source(kind: Any, source: str) -> str:
                if kind in records.CASTS:
                    return f"{kind.__name__}_({source})"
                if records.is_record(kind):
                    return source
                items = (cast_source(item, f"{source}[{i}]") for i, item in enumerate(typing.get_args(kind)))
                return f"({', '.join(items)},)"

            namespace |= {"bool_": bool} | {f"{n}_default": self.value(v) for n, v in record._field_defaults.items()}
            parameters = (f"{n}={n}_default" if n in record._field_defaults else n for n in record._fields)
            fields = (cast_source(kind, name) for name, kind in records.field_types(record).items())
            source = f"def {record.__name__}({', '.join(parameters)}): return record_({', '.join(fields)})"
            self._copies[record] = self._define(ast.parse(source).body[0], namespace, "<record>")
        return self._copies[record]

    def _define(self, tree: Any, namespace: dict[str, Any], filename: str) -> Any:
        self._hash.update(ast.dump(tree).encode())
        namespace["__name__"] = __name__
        defined: dict[str, Any] = {}
        exec(compile(ast.fix_missing_locations(ast.Module([tree], [])), filename, "exec"), namespace, defined)
        copy = defined[tree.name]
        # Machine code is linked by name, so two different functions must never share one.
        copy.__qualname__ = f"{tree.name}_{self.fingerprint}"
        return self.finish(copy)


class _Transformer(ast.NodeTransformer):
    """Rewrites one function. What its globals stand for is gathered in `namespace`."""

    def __init__(self, rewriter: Rewriter, function: FunctionType):
        self.rewriter, self.function, self.narrow = rewriter, function, rewriter.narrow
        code = function.__code__
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        self.outer = vars(builtins) | function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        self.locals: set[str] = set()
        self.namespace: dict[str, Any] = {}

    def rewrite(self, tree: ast.FunctionDef) -> ast.FunctionDef:
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                self.locals.add(node.arg)
                node.annotation = None
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.locals.add(node.id)
            elif isinstance(node, ast.FunctionDef) and node is not tree:
                self.locals.add(node.name)
        tree.decorator_list, tree.returns = [], None
        defaults = zip(self.function.__defaults__ or (), tree.args.defaults, strict=True)
        tree.args.defaults = [self._bind(value, node) for value, node in defaults]
        tree.body = [self.visit(statement) for statement in tree.body]
        return tree

    def _refuse(self, node: Any, what: str) -> NotCompilable:
        return NotCompilable(f"{self.function.__code__.co_filename}, line {node.lineno}: {what} does not compile")

    def _bind(self, value: Any, node: Any) -> ast.expr:
        stand_in = self.rewriter.value(value)
        if stand_in is NotImplemented:
            kind = "" if callable(value) else f" (of type {type(value).__name__})"
            raise self._refuse(node, f"'{ast.unparse(node)}'{kind}")
        name = f"_{len(self.namespace)}_{getattr(value, '__name__', 'constant').strip('<>')}"
        self.namespace[name] = stand_in
        return ast.copy_location(ast.Name(name, ast.Load()), node)

    def _call(self, function: Any, node: Any, *arguments: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(self._bind(function, node), list(arguments), []), node)

    def _lookup(self, node: ast.expr) -> Any:
        """The object behind a global name or a module's attribute, or NotImplemented."""
        if isinstance(node, ast.Name) and node.id not in self.locals:
            if node.id not in self.outer:
                raise self._refuse(node, f"the undefined name '{node.id}'")
            return self.outer[node.id]
        if isinstance(node, ast.Attribute) and isinstance(owner := self._lookup(node.value), ModuleType):
            if not hasattr(owner, node.attr):
                raise self._refuse(node, f"the undefined name '{ast.unparse(node)}'")
            return getattr(owner, node.attr)
        return NotImplemented

    def generic_visit(self, node: ast.AST) -> Any:
        if type(node) in _NOT_COMPILED:
            raise self._refuse(node, _NOT_COMPILED[type(node)])
        if isinstance(node, ast.List | ast.ListComp) and not self.rewriter.lists:
            raise self._refuse(node, "a list")
        return super().generic_visit(node)

    def visit_Name(self, node: ast.Name | ast.Attribute) -> Any:
        value = self._lookup(node)
        return self.generic_visit(node) if value is NotImplemented else self._bind(value, node)

    visit_Attribute = visit_Name

    def visit_Constant(self, node: ast.Constant) -> Any:
        return self._bind(node.value, node) if self.narrow and isinstance(node.value, float) else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.visit(ast.copy_location(plain, node))

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if not self.narrow:
            return self.generic_visit(node)
        current = ast.parse(ast.unparse(node.target), mode="eval").body
        for part in ast.walk(current):
            ast.copy_location(part, node)
        value = ast.copy_location(ast.BinOp(current, node.op, node.value), node)
        return self.visit(ast.copy_location(ast.Assign([node.target], value), node))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        if not self.narrow:
            return self.generic_visit(node)
        if type(node.op) in _OPERATORS:
            operation = scalars.BINARY[_OPERATORS[type(node.op)]]
            return self._call(operation, node, self.visit(node.left), self.visit(node.right))
        if not isinstance(node.op, ast.Pow):
            raise self._refuse(node, f"'{ast.unparse(node)}'")
        base, exponent = self.visit(node.left), getattr(node.right, "value", None)
        if exponent == 0.5:
            return self._call(scalars.sqrt, node, base)
        if type(exponent) is int and 1 <= exponent <= 8:
            return self._fold(operator.mul, node, [base] * exponent)
        return self._call(math.pow, node, base, self.visit(node.right))

    def visit_Call(self, node: ast.Call) -> Any:
        if isinstance(node.func, ast.Attribute) and node.func.attr == "_replace":
            record = self.visit(node.func.value)
            for keyword in node.keywords:
                name = ast.Constant(keyword.arg)
                record = self._call(scalars.replace_field, node, record, name, self.visit(keyword.value))
            return record
        callee = self._lookup(node.func)
        if self.narrow and (callee is min or callee is max) and len(node.args) > 1 and not node.keywords:
            return self._fold(callee, node, [self.visit(argument) for argument in node.args])
        return self.generic_visit(node)

    def _fold(self, operation: Any, node: ast.expr, operands: list[ast.expr]) -> ast.expr:
        return functools.reduce(lambda a, b: self._call(scalars.BINARY[operation], node, a, b), operands)
