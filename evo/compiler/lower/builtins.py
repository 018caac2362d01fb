"""The builtins that need to know types."""

import collections
import dataclasses
import enum
import functools
import importlib
import inspect
import operator
import re
import sys
from collections.abc import Callable, Sequence

from evo.compiler.classes import MISSING
from evo.compiler.library.primitives import NOTHING
from evo.compiler.lower.numbers import OPERATORS, is_number
from evo.compiler.lower.objects import described
from evo.compiler.lower.primitives import primitive
from evo.compiler.lower.statements import Statements as Lowering
from evo.compiler.lower.values import UNKNOWN, Keywords, Parts, Value
from evo.compiler.runtime import arithmetic, memory
from evo.compiler.runtime import primitives as stubs
from evo.compiler.types import (
    BOOL,
    FLOAT,
    FLOAT32,
    INT,
    NONE,
    NUMPY_BOOL,
    TEXT,
    UNSET,
    Record,
    Shape,
    Static,
    is_member,
)

SEES_HASHES = "the game calls `hash` or `id`"  # a fact about a program
_NONE_HASH = 0xFCA86420  # as in Python 3.12, before which it was an address
_Example = collections.namedtuple("_Example", "")  # All NamedTuples share the code of their methods.


# Numbers and operators

for _name in OPERATORS.values():
    _method = Lowering.compare if _name in ("eq", "ne", "lt", "le", "gt", "ge") else Lowering.binary
    primitive(getattr(operator, f"__{_name}__"))(
        functools.partial(lambda method, name, code, a, b: method(code, name, a, b), _method, _name)
    )
primitive(abs)(lambda code, x: code.unary("abs", x))
primitive(bool)(lambda code, x=None: code.boolean(bool(x) and code.truth(x)))


def _spells_a_float(known: object) -> bool:
    return isinstance(known, str) and bool(re.fullmatch(r"(?i)[-+]?(inf|infinity|nan|\d+\.?\d*(e-?\d+)?)", known))


@primitive(float, split=True)
def _float(code: Lowering, x: Value | None = None) -> Value:
    if not x or isinstance(x.known, int | float) or _spells_a_float(x.known):
        return code.constant(float(x.known) if x else 0.0)  # type: ignore[arg-type]
    if (plain := code.plain(x)) is not x:
        return code.run(float, plain)
    if x.atom is FLOAT:
        return x
    return code.real(code.double(x)) if is_number(x) or x.atom is NUMPY_BOOL else code.call_special(x, "__float__")


@primitive(operator.index, split=True)
def _index(code: Lowering, x: Value) -> Value:
    if (plain := code.plain(x)) is not x:
        return code.run(operator.index, plain)
    if x.atom is INT:
        return x
    return code.integer(x.bits) if x.atom is BOOL else code.call_special(x, "__index__")


@primitive(hash, split=True)
def _hash(code: Lowering, value: Value) -> Value:
    if code.frame.function.is_users:
        code.program.establish(SEES_HASHES)
    atom, own = value.atom, code.classes.lookup(value.atom.cls, "__hash__")
    if (plain := code.unmixed(value, "__hash__")) is not value:
        return code.run(hash, plain)
    if is_number(value):
        return code.run(arithmetic.float_hash if atom in (FLOAT, FLOAT32) else arithmetic.int_hash, value)
    if isinstance(atom, Static):
        return code.constant(_NONE_HASH if atom is NONE else atom.tag)
    if own is not MISSING or atom is TEXT:
        return code.run(operator.index, code.call_special(value, "__hash__"))
    if not (is_member(atom) or isinstance(atom, Shape)):
        code.give_up(f"hashes {described(atom)}")
    return code.integer(value.bits) if is_member(atom) else _id(code, value)


@primitive(id, split=True)
def _id(code: Lowering, value: Value) -> Value:
    if code.frame.function.is_users:
        code.program.establish(SEES_HASHES)
    if not isinstance(value.atom, Shape):
        code.give_up(f"takes the `id` of {described(value.atom)}")
    return code.run(memory.identity, code.integer(value.bits))


# Objects


@primitive(len, split=True)
def _len(code: Lowering, value: Value) -> Value:
    if isinstance(value.atom, Record) and value.atom.cls in (tuple, dict):
        return code.constant(len(value.atom.parts))
    if type(value.known) in (list, str, dict):
        return code.constant(len(value.known))  # type: ignore[arg-type]
    return code.field(value, "_size") if value.atom.cls is list else code.call_special(value, "__len__")


@primitive(range)
def _range(code: Lowering, first: Value, stop: Value | None = None, step: Value | None = None) -> Value:
    parts = [first, stop, step or code.constant(1)] if stop else [code.constant(0), first, code.constant(1)]
    parts = [code.run(operator.index, part) for part in parts]
    code.require(code.nonzero(parts[2]), "makes a range with a step of 0", ValueError)
    return code.record(range, parts)


def _plain_constant(value: Value) -> object:
    """Return the value if it is a number, a string, an Enum's member or a tuple of these, and otherwise UNKNOWN."""
    if isinstance(value, Parts) and value.atom.cls is tuple:
        parts = tuple(map(_plain_constant, value.parts))
        return UNKNOWN if UNKNOWN in parts else parts
    return value.known if isinstance(value.known, int | float | str | enum.Enum | None) else UNKNOWN


@primitive(stubs.table)
def _table(code: Lowering, *parts: Value) -> Value:
    if UNKNOWN not in (known := tuple(map(_plain_constant, parts))):
        return code.table(dict, (known, repr(known)), lambda: dict(zip(known[::2], known[1::2], strict=True)))
    made = code.run(dict)
    for key_part, value in zip(parts[::2], parts[1::2], strict=True):
        code.call_special(made, "__setitem__", key_part, value)
    return made


@primitive(slice)
def _slice(code: Lowering, first: Value, stop: Value | None = None, step: Value | None = None) -> Value:
    none = code.constant(None)
    parts = [first, stop, step or none] if stop else [none, first, none]
    known = tuple(part.known for part in parts)
    if all(type(each) in (int, type(None)) for each in known) and known[2] != 0:
        return code.table(slice, known, lambda: slice(*known))
    return code.record(slice, parts)


primitive(iter)(lambda code, items: code.cases(items, code.iterator))
primitive(type, split=True)(lambda code, value: code.constant(str if value.atom is TEXT else value.atom.cls))
primitive(callable, split=True)(
    lambda code, value: code.constant(any("__call__" in vars(c) for c in value.atom.cls.__mro__))
)
primitive(object.__init__)(lambda code, me: None)


@primitive(isinstance)
def _isinstance(code: Lowering, value: Value, classes: Value) -> Value:
    def test(each: Value) -> Value:
        wanted = code.classes_in(each)
        return code.boolean(code.is_among(value, [atom for atom in value.type if code.is_a(atom, wanted)]))

    return code.cases(classes, test)


@primitive(issubclass, split=True)
def _issubclass(code: Lowering, cls: Value, classes: Value) -> Value:
    return code.constant(issubclass(code.classes_in(cls)[0], code.classes_in(classes)))


@primitive(stubs.is_sequence)
def _is_sequence(code: Lowering, value: Value) -> Value:
    wanted = [atom for atom in value.type if issubclass(atom.cls, Sequence) and not issubclass(atom.cls, str)]
    return code.boolean(code.is_among(value, wanted))


@primitive(stubs.matched_part)
def _matched_part(code: Lowering, subject: Value, cls: Value, position: Value) -> Value:
    if cls.known in (bool, int, float, str, tuple, list, dict, set):
        return subject
    names = getattr(cls.known, "__match_args__", ())[int(position.bits) :]
    return code.attribute(subject, names[0]) if names else code.give_up("has a pattern with too many parts")


def _by_name(
    code: Lowering, owner: Value, name: Value, found: Callable[[str], Value], other: Callable[[], Value]
) -> Value:
    """Lower something for each attribute that a string may name. The owner has one atom."""
    if isinstance(name.known, str):
        return found(name.known)
    atom = owner.atom
    if not isinstance(atom, Shape | Record):
        code.give_up(f"picks an attribute of {described(atom)} by a string")
    names = {each for each in dir(atom.cls) if not each.startswith("__")}
    if isinstance(atom, Shape):
        code.program.cell(("fields", atom.tag)).read(code.own)
        names.update(code.types.layouts[atom.tag])

    def chain(left: list[str]) -> Value:
        if not left:
            return other()
        return code.either(
            code.truth(code.compare("eq", name, code.constant(left[0]))),
            lambda: found(left[0]),
            lambda: chain(left[1:]),
        )

    return chain(sorted(names))


@primitive(getattr, split=True)
def _getattr(code: Lowering, owner: Value, name: Value, default: Value | None = None) -> Value:
    missing = (lambda: default) if default else None
    other = missing or (lambda: code.give_up("asks for an attribute that is not there"))
    return _by_name(code, owner, name, lambda each: code.attribute(owner, each, missing), other)


@primitive(hasattr, split=True)
def _hasattr(code: Lowering, owner: Value, name: Value) -> Value:
    def has(each: str) -> Value:
        cls = owner.atom.cls
        if (
            hasattr(cls, each)
            and not isinstance(getattr(cls, each), property)
            and not inspect.ismemberdescriptor(getattr(cls, each))
        ):
            return code.constant(True)
        nothing = code.constant(NOTHING)
        return code.boolean(code.negated(code.identical(code.attribute(owner, each, lambda: nothing), nothing)))

    return _by_name(code, owner, name, has, lambda: code.constant(False))


def _setter(directly: bool) -> Callable[[Lowering, Value, Value, Value], Value]:
    def set_by_name(code: Lowering, owner: Value, name: Value, value: Value) -> Value:
        def found(each: str) -> Value:
            code.set_attribute(owner, each, value, directly)
            return code.constant(None)

        return _by_name(code, owner, name, found, lambda: code.give_up("adds an attribute by a string"))

    return set_by_name


primitive(setattr, split=True)(_setter(False))
primitive(object.__setattr__, split=True)(_setter(True))


@primitive(_Example._replace, dataclasses.replace, split=True)
def _replace(code: Lowering, value: Value, /, **changes: Value) -> Value:
    cls = value.atom.cls
    names = (
        [f.name for f in dataclasses.fields(cls) if f.init]
        if dataclasses.is_dataclass(cls)
        else getattr(cls, "_fields", None)
    )
    if names is None:
        code.give_up(f"replaces fields of {described(value.atom)}")
    return code.call(
        code.constant(cls), [], {name: code.attribute(value, name) for name in names if name not in changes} | changes
    )


@primitive(_Example._make.__func__)  # type: ignore[attr-defined]
def _make(code: Lowering, cls: Value, items: Value) -> Value:
    return code.record(cls.known, code.unpack(items, len(cls.known._fields)))  # type: ignore[arg-type, attr-defined]


@primitive(_Example._asdict)
def _as_dict(code: Lowering, value: Value) -> Value:
    return code.as_dict(code.record(dict, code.parts(value), Keywords(value.atom.cls._fields)))  # type: ignore[attr-defined]


@primitive(dataclasses.fields, split=True)
def _fields(code: Lowering, value: Value) -> Value:
    cls = value.known if isinstance(value.known, type) else value.atom.cls
    if not dataclasses.is_dataclass(cls):
        code.give_up(f"asks for the fields of {described(value.atom)}")
    return code.table(cls, "fields", lambda: dataclasses.fields(cls))


@primitive(dataclasses.is_dataclass, split=True)
def _is_dataclass(code: Lowering, value: Value) -> Value:
    return code.constant(dataclasses.is_dataclass(value.known if isinstance(value.known, type) else value.atom.cls))


@primitive(delattr, split=True)
def _delattr(code: Lowering, owner: Value, name: Value) -> None:
    atom, key = owner.atom, str(name.known)
    is_plain = isinstance(atom, Shape) and isinstance(name.known, str) and not hasattr(atom.cls, key)
    if not is_plain or code.special(owner, "__delattr__") or key in code.classes.sure_fields(atom.cls):
        code.give_up("deletes an attribute that `__init__` sets, or that a class has")
    code.attribute(owner, key)
    code.require_writable(owner)
    code.store_field(owner, key, Value((UNSET,)))


@primitive(importlib.import_module)
def _import(code: Lowering, name: Value) -> Value:
    """CPython has to run a module's top level, so only one that it has imported will do."""
    return code.constant(sys.modules.get(str(name.known)) or code.give_up(f"imports `{name.known}`"))
