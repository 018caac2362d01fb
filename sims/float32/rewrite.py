"""The float32 pass: copies a function, and everything that it calls, into a form that compiles well.

In Python and in Numba, `float32 * 0.5` is a float64. The copy has float32 literals and constants, operators from
`sims.float32.scalars`, portable functions in place of `math`'s, and record constructors that cast their fields.
It gives the same bits whether it runs as plain Python or compiled.
"""

import ast
import dataclasses
import enum
import functools
import hashlib
from types import FunctionType
from typing import TypeVar, cast

import numpy as np

from sims.errors import UserError
from sims.float32 import checked, elementary, records, scalars
from sims.float32.arithmetic import ArithmeticTransformer
from sims.float32.narrowing import NarrowingTransformer
from sims.float32.parsing import parse
from sims.float32.records import Annotation, RecordType
from sims.float32.refusals import NotCompilable, Obstacle, own_operators, record_obstacles
from sims.float32.scalars import Operator, Value
from sims.float32.scope import Scope, definition
from sims.float32.standins import KEPT, stand_in_for
from sims.float32.syntax import Transformer
from sims.float32.tables import LookupTable
from sims.float32.variants import Variant

__all__ = ["NotCompilable", "Rewriter", "definition", "portable"]

Function = TypeVar("Function", bound=Operator)

_TO_INT = (elementary.floor, elementary.ceil, elementary.trunc)
# A game that may raise pays for it in every step. These count only steps and points, and a test plays them checked.
_UNCHECKED = ("sims.games.pushoff.rules", "sims.games.volley.rules")


def portable(function: Function) -> Function:
    """Make a function compute in float32 even when it is called from plain Python."""
    copy = functools.cache(lambda: Rewriter().function(function))

    def narrowed(value: Value) -> Value:
        return np.float32(value) if isinstance(value, float) else value

    @functools.wraps(function)
    def in_float32(*arguments: Value, **named: Value) -> Value:
        with np.errstate(all="ignore"):
            return copy()(*map(narrowed, arguments), **{name: narrowed(value) for name, value in named.items()})

    in_float32.portable = function  # type: ignore[attr-defined]
    return cast(Function, in_float32)


class Rewriter:
    """Copies functions, and hashes all that decides what the copies compute. These copies run in plain Python.

    With `checked`, the copies raise on an int's overflow, a division by zero, or a fraction for an int field.
    `narrow=False` is for board games, which keep Python's floats and have checked ints of 64 bits. With
    `lists=False` a list is refused, as a bot may keep state in one.
    """

    def __init__(self, *, narrow: bool = True, lists: bool = True, checked: bool = False):
        # `narrow` and `checked` hold for the function that is being copied, as a portable one has its own.
        self.narrow, self.checked, self.lists = narrow, checked or not narrow, lists
        self.originals: list[FunctionType] = []  # every function reached, callees first
        self._copies: dict[object, Operator | None] = {}
        self._obstacles: list[Obstacle] = []
        self._hash = hashlib.sha256(repr((narrow, self.checked)).encode())

    @property
    def fingerprint(self) -> str:
        return self._hash.hexdigest()[:24]

    @property
    def _checks(self) -> checked.Operators | None:
        return (checked.NARROW if self.narrow else checked.WIDE) if self.checked else None

    def function(self, function: object) -> Value:
        """Return the copy of a function or a Variant. NotCompilable lists every obstacle that has been met so far."""
        copy = self._copy(function)
        if self._obstacles:
            raise NotCompilable(*dict.fromkeys(self._obstacles))
        return copy

    def finish(self, copy: FunctionType, short_loops: bool) -> Operator:
        """Return what callers get for a copy. Callees are finished first."""
        return copy

    def constant(self, value: object) -> object:
        """Return what the copies get for an Enum member, a record, a Constructor or a LookupTable."""
        return value

    def _copy(self, given: object) -> Operator:
        variant = given if isinstance(given, Variant) else Variant(given)
        function: Value = getattr(variant.function, "portable", getattr(variant.function, "py_func", variant.function))
        variant, outer = dataclasses.replace(variant, function=function), (self.narrow, self.checked)
        if hasattr(given, "portable") or getattr(function, "__module__", "") in (elementary.__name__, *_UNCHECKED):
            self.narrow, self.checked = True, self.narrow and self.checked and function in _TO_INT
        key = variant if isinstance(function, FunctionType) else id(function), self.narrow, self.checked
        try:
            if key not in self._copies:
                kind = NarrowingTransformer if self.narrow else ArithmeticTransformer
                transformer = kind(variant, self._value, self.lists, self._checks)
                self._copies[key] = None
                tree = transformer.rewrite()
                self.originals.append(function)
                self._obstacles += transformer.obstacles
                self._copies[key] = function if self._obstacles else self._defined(tree, transformer)
        finally:
            self.narrow, self.checked = outer
        if (copy := self._copies[key]) is None:
            code = function.__code__
            raise NotCompilable(Obstacle(code.co_filename, code.co_firstlineno, "recursion does not compile"))
        return copy

    def _defined(self, tree: ast.FunctionDef, transformer: Transformer) -> Operator:
        namespace, short_loops = transformer.namespace, transformer.short_loops
        for name, helper in transformer.helpers.items():
            namespace[name] = self._define(helper, namespace, transformer.scope.filename, short_loops)
        return self._define(tree, namespace, transformer.scope.filename, short_loops)

    def _value(self, value: Value, scope: Scope) -> Value:
        """Return what a global stands for in a copy, or NotImplemented."""
        stand_in = self._stand_in(value, scope)
        # A copy's qualified name holds the hash of all that came before it.
        self._hash.update(f"{described(stand_in)};".encode())
        return self.constant(stand_in)

    def _stand_in(self, value: Value, scope: Scope) -> Value:
        if isinstance(value, enum.Enum):
            self._obstacles += own_operators([type(value)])
            is_number = isinstance(value, float) or (isinstance(value, enum.Flag) and not isinstance(value, int))
            return self._stand_in(value.value, scope) if is_number else value  # No field can hold such an Enum.
        if isinstance(value, int) and not self.narrow and not -(2**63) <= value < 2**63:
            return NotImplemented
        if isinstance(value, bool | int | float | str | np.number | np.bool_ | None):
            with np.errstate(over="ignore"):
                return np.float32(value) if self.narrow and isinstance(value, float) else value
        if isinstance(value, LookupTable):
            cells = records.flatten(value.items).values() if self.checked else ()
            if any(isinstance(cell, int) and cell != scalars.to_int(cell) for cell in cells):
                return NotImplemented
            return LookupTable(value.axes, self._stand_in(value.items, scope))
        kind: Annotation = value if isinstance(value, type) else type(value)
        if records.is_record(kind := value.record if isinstance(value, records.Constructor) else kind):
            return self._record(kind, value, scope)
        if isinstance(value, tuple | range) or (self.lists and isinstance(value, list)):
            if isinstance(value, range) and len(value) > 4096:
                return NotImplemented
            items = tuple(self._stand_in(item, scope) for item in value)
            return NotImplemented if any(item is NotImplemented for item in items) else items
        return self._callable(value) if callable(value) or isinstance(value, Variant) else NotImplemented

    def _record(self, kind: RecordType, value: Value, scope: Scope) -> Value:
        """Return what a record, its class or its Constructor stands for."""
        self._obstacles += own_operators([kind])
        if not self.narrow:
            self._hash.update(repr((kind.__name__, kind._fields, kind._field_defaults)).encode())
            held = tuple(value if isinstance(value, tuple) else kind._field_defaults.values())
            too_wide = any(type(leaf) is int and abs(leaf) >= 2**63 for leaf in records.flatten(held).values())
            return NotImplemented if too_wide else value
        try:
            records.field_types(kind, scope.outer)
            if isinstance(value, tuple):
                if self.checked:
                    checked.refuse_loss(kind.__name__, value, records.narrowed(value))
                return records.for_machine(records.narrowed(value))
        except (UserError, TypeError, ValueError, OverflowError) as error:
            found = record_obstacles(kind, [scope.filename], scope.outer)
            raise NotCompilable(*found or [Obstacle("", 0, str(error))]) from None
        return self._constructor(kind, scope) if value is kind else value

    def _callable(self, value: Value) -> Value:
        if isinstance(value, Variant):
            return self._copy(value)
        value = stand_in_for(getattr(value, "py_func", value), self._checks)
        if any(value is kept for kept in KEPT) or (isinstance(value, type) and issubclass(value, Exception)):
            return value
        if isinstance(value, FunctionType) and (value.__module__ or "").partition(".")[0] not in ("numpy", "random"):
            return self._copy(value)
        return NotImplemented

    def _constructor(self, record: RecordType, scope: Scope) -> Operator | None:
        """Return a function with the record's parameters, for calls that only Numba can match to its fields."""
        if record not in self._copies:
            namespace = {f"{name}_default": self._value(v, scope) for name, v in record._field_defaults.items()}
            namespace |= {"build_": self._value(records.Constructor(record, self.checked), scope)}
            parameters = (f"{n}={n}_default" if n in record._field_defaults else n for n in record._fields)
            items = "".join(f"{name}, " for name in record._fields)
            source = f"def {record.__name__}({', '.join(parameters)}): return build_(({items}))"
            tree = cast(ast.FunctionDef, parse(source).body[0])
            self._copies[record] = self._define(tree, namespace, "<record>", False)
        return self._copies[record]

    def _define(
        self, tree: ast.FunctionDef, namespace: dict[str, object], filename: str, short_loops: bool
    ) -> Operator:
        self._hash.update(f"{ast.dump(tree)}{short_loops}{self.checked}".encode())
        namespace["__name__"] = __name__
        defined: dict[str, FunctionType] = {}
        exec(compile(ast.fix_missing_locations(ast.Module([tree], [])), filename, "exec"), namespace, defined)
        copy = defined[tree.name]
        # Machine code is linked by name, so two different functions must never share one.
        copy.__qualname__ = f"{tree.name}_{self.fingerprint}"
        return self.finish(copy, short_loops)


def described(value: Value) -> str:
    """Return the type and the exact value, whatever NumPy's print options, and whichever module holds its class."""
    if isinstance(value, LookupTable):
        return f"table {described((value.axes, value.items))}"
    if isinstance(value, records.Constructor):
        return "checked " * value.checked + " ".join(map(_described_type, records.parts(value.record)))
    if isinstance(value, tuple):
        return f"{type(value).__name__}{getattr(value, '_fields', '')}({', '.join(map(described, value))})"
    if isinstance(value, enum.Enum):
        return f"{value.name} of {_described_type(type(value))}"
    exact = value.item() if isinstance(value, np.generic) else getattr(value, "__qualname__", value)
    return f"{type(value).__name__} {exact!r}"


def _described_type(kind: Annotation) -> str:
    if records.is_enum(kind):
        return f"{kind.__name__}{[base.__name__ for base in kind.__bases__]}{list(kind)}"
    fields = records.annotations(kind) if records.is_record(kind) else {}
    return f"{records.spelled(kind)}{[(name, records.spelled(each)) for name, each in fields.items()]}"
