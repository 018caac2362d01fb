"""The float32 pass: copies a function, and everything that it calls, into a form that compiles well.

In Python and in Numba, `float32 * 0.5` is a float64. The copy has float32 literals and constants, operators from
`sims.compiler.scalars`, portable functions in place of `math`'s, and record constructors that cast their fields.
It gives the same bits whether it runs as plain Python or compiled.
"""

import ast
import enum
import functools
import hashlib
import typing
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from sims.compiler import elementary, records, scalars
from sims.compiler.narrowing import NarrowingTransformer
from sims.compiler.scope import NotCompilable, Scope, definition
from sims.compiler.standins import KEPT, stand_in_for
from sims.compiler.syntax import Transformer

__all__ = ["NotCompilable", "Rewriter", "definition", "portable"]

Function = TypeVar("Function", bound=Callable[..., Any])


def portable(function: Function) -> Function:
    """Make a function compute in float32 even when it is called from plain Python."""
    copy = functools.cache(lambda: Rewriter().function(function))

    def narrowed(value: Any) -> Any:
        return np.float32(value) if isinstance(value, float) else value

    @functools.wraps(function)
    def in_float32(*arguments: Any, **named: Any) -> Any:
        with np.errstate(all="ignore"):
            return copy()(*map(narrowed, arguments), **{name: narrowed(value) for name, value in named.items()})

    in_float32.portable = function  # type: ignore[attr-defined]
    return cast(Function, in_float32)


class Rewriter:
    """Copies functions, and hashes all that decides what the copies compute.

    `finish` is applied to every copy, callees first. With `narrow=False` the arithmetic is left as written, for
    board games and their 64-bit integers. With `lists=False` a list is refused, as a bot may keep state in one.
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
        narrow = (
            self.narrow or hasattr(function, "portable") or getattr(function, "__module__", "") == elementary.__name__
        )
        function = getattr(function, "portable", getattr(function, "py_func", function))
        key = function, narrow
        if key not in self._copies:
            transformer = (NarrowingTransformer if narrow else Transformer)(function, self.value, lists=self.lists)
            self._copies[key] = None
            outer, self.narrow = self.narrow, narrow
            tree = transformer.rewrite()
            self.narrow = outer
            self.originals.append(function)
            self._copies[key] = self._define(tree, transformer.namespace, function.__code__.co_filename)
        if self._copies[key] is None:
            code = function.__code__
            raise NotCompilable(f"{code.co_filename}, line {code.co_firstlineno}: recursion does not compile")
        return self._copies[key]

    def value(self, value: Any, scope: Scope | None = None) -> Any:
        """What a global stands for in a copy, or NotImplemented."""
        stand_in = self._stand_in(value.value if isinstance(value, enum.Enum) else value, scope)
        # A copy's qualified name holds the hash of all that came before it.
        self._hash.update(f"{_described(stand_in)};".encode())
        return stand_in

    def _stand_in(self, value: Any, scope: Scope | None) -> Any:
        if isinstance(value, bool | int | float | str | np.number | np.bool_ | None):
            return np.float32(value) if self.narrow and isinstance(value, float) else value
        kind: Any = value if isinstance(value, type) else type(value)
        if records.is_record(kind):
            self._hash.update(repr((kind.__name__, kind._fields, kind._field_defaults)).encode())
            if self.narrow:
                records.field_types(kind, scope.outer if scope else None)
                return self._constructor(kind) if value is kind else records.for_machine(records.narrowed(value))
            return value
        if isinstance(value, tuple | range) or (self.lists and isinstance(value, list)):
            if isinstance(value, range) and len(value) > 4096:
                return NotImplemented
            items = tuple(self.value(item, scope) for item in value)
            return NotImplemented if any(item is NotImplemented for item in items) else items
        return self._callable(value) if callable(value) else NotImplemented

    def _callable(self, value: Any) -> Any:
        value = stand_in_for(getattr(value, "py_func", value), self.narrow)
        if any(value is kept for kept in KEPT) or (isinstance(value, type) and issubclass(value, Exception)):
            return value
        if isinstance(value, FunctionType) and (value.__module__ or "").partition(".")[0] not in ("numpy", "random"):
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


def _described(value: Any) -> str:
    """The type and the exact value, whatever NumPy's print options."""
    if isinstance(value, tuple):
        return f"{type(value).__name__}({', '.join(map(_described, value))})"
    exact = value.item() if isinstance(value, np.generic) else getattr(value, "__qualname__", value)
    return f"{type(value).__name__} {exact!r}"
