"""The instructions behind `runtime/primitives.py`, and the builtins that need to know types."""

import collections
import dataclasses
import functools
import importlib
import inspect
import operator
import sys
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TypeVar

import numpy as np

from evo.compiler.classes import MISSING
from evo.compiler.library import primitives as wrapping
from evo.compiler.lower.calls import PRIMITIVES
from evo.compiler.lower.numbers import OPERATORS, is_number
from evo.compiler.lower.objects import described, is_flat
from evo.compiler.lower.statements import Statements as Lowering
from evo.compiler.lower.values import Arguments, Named, Parts, Value
from evo.compiler.program import Program, Specialisation
from evo.compiler.runtime import arithmetic, memory, strings
from evo.compiler.runtime import primitives as stubs
from evo.compiler.types import (
    BOOL,
    FLOAT,
    FLOAT32,
    INT,
    ITEM,
    NONE,
    NUMPY_BOOL,
    TEXT,
    Atom,
    Record,
    Shape,
    Static,
    is_member,
    members_of,
)

Handler = TypeVar("Handler", bound=Callable[..., Value | None])
_MAX_UNROLLED, _MAX_BUFFER = 12, memory.MAX_BYTES // 16
_NONE_HASH = 0xFCA86420  # as in Python 3.12, before which it was an address
_Example = collections.namedtuple("_Example", "")  # All NamedTuples share the code of their methods.


def lower(program: Program, specialisation: Specialisation) -> None:
    specialisation.code = Lowering(program, specialisation).lower()


def primitive(*functions: object, split: bool = False) -> Callable[[Handler], Handler]:
    """Register a handler for calls of these functions. With `split`, its first argument has one atom."""

    def register(handler: Handler) -> Handler:
        signature = inspect.signature(handler)

        def call(code: Lowering, arguments: Arguments, named: Named) -> Value:
            try:
                signature.bind(code, *arguments, **named)
            except TypeError:
                code.give_up(
                    f"gives `{getattr(functions[0], '__name__', '')}` arguments that the compiler does not take"
                )
            if split and arguments:
                return code.cases(
                    arguments[0], lambda a: handler(code, a, *arguments[1:], **named) or code.constant(None)
                )
            return handler(code, *arguments, **named) or code.constant(None)

        PRIMITIVES.update({id(getattr(function, "__code__", function)): call for function in functions})
        return handler

    return register


# Sequences and memory


@primitive(stubs.size, split=True)
def _size(code: Lowering, sequence: Value) -> Value:
    if isinstance(sequence.atom, Record):
        return code.constant(len(sequence.atom.parts))
    return code.attribute(code.plain(sequence), "_size")


@primitive(stubs.item, split=True)
def _item(code: Lowering, sequence: Value, index: Value) -> Value:
    return code.read_text() if sequence.atom is TEXT else code.item(code.plain(sequence), index)


@primitive(stubs.positions)
def _positions(code: Lowering, sequence: Value) -> Value:
    count = code.run(stubs.size, sequence)
    if isinstance(count.known, int) and count.known <= _MAX_UNROLLED and code.is_tuple(sequence):
        return Value((NONE,), known=stubs.Unrolled(count.known))
    return _range(code, count)


@primitive(stubs.in_memory)
def _in_memory(code: Lowering, sequence: Value) -> Value:
    return sequence if isinstance(sequence, Parts) and is_flat(sequence) else code.stored(sequence)


@primitive(stubs.new_buffer)
def _new_buffer(code: Lowering, count: Value) -> Value:
    code.require(code.let(f"icmp ult i64 {count.bits}, {_MAX_BUFFER}"), "makes a list of millions of items")
    return code.new_buffer(count.bits)


@primitive(stubs.capacity)
def _capacity(code: Lowering, buffer: Value) -> Value:
    count = code.let(f"lshr i64 {code.header(buffer)}, {memory.COUNT_SHIFT}")
    return code.integer(code.let(f"and i64 {count}, {memory.COUNT_MASK}"))


@primitive(stubs.put)
def _put(code: Lowering, buffer: Value, index: Value, value: Value) -> None:
    code.require_writable(buffer)
    code.set_item(buffer, index.bits, value)


@primitive(stubs.move)
def _move(code: Lowering, target: Value, to: Value, source: Value, start: Value, count: Value) -> None:
    assert isinstance(target.atom, Shape) and isinstance(source.atom, Shape)
    code.require_writable(target)
    code.types.widen(target.atom.cell(ITEM), source.atom.cell(ITEM).read(code.own))
    a, b = code.words(target.bits, to.bits)[0], code.words(source.bits, start.bits)[0]
    function = code.declared("llvm.memmove.p0.p0.i64", "void", "ptr, ptr, i64, i1")
    code.do(f"call {function}(ptr {a}, ptr {b}, i64 {code.let(f'shl i64 {count.bits}, 4')}, i1 false)")


@primitive(stubs.blank, split=True)
def _blank(code: Lowering, cls: Value) -> Value:
    return code.new_object(code.classes_in(cls)[0])


@primitive(stubs.resume, split=True)
def _resume(code: Lowering, generator: Value) -> Value:
    return code.resume(code.stored(generator))


@primitive(stubs.arena)
def _arena(code: Lowering) -> Value:
    return code.integer(code.let("ptrtoint ptr %arena to i64"))


@primitive(stubs.root)
def _root(code: Lowering, index: Value) -> Value:
    type = code.program.cell(("root", index.known)).read(code.own)
    tag, bits = (code.let(f"load i64, ptr {word}") for word in _root_words(code, index))
    code.require(code.let(f"icmp ne i64 {tag}, 0"), "uses a match that has not begun")
    return code.typed(type, bits, tag)


@primitive(stubs.set_root)
def _set_root(code: Lowering, index: Value, value: Value) -> None:
    value = code.stored(value)
    code.types.widen(code.program.cell(("root", index.known)), value.type)
    for word, operand in zip(_root_words(code, index), (value.tag, value.bits), strict=True):
        code.do(f"store i64 {operand}, ptr {word}")


def _root_words(code: Lowering, index: Value) -> list[str]:
    return [code.arena_word(memory.ROOTS + 2 * int(index.bits) + at) for at in (0, 1)]


@primitive(stubs.call_in)
def _call_in(code: Lowering, arena: Value, function: Value, *arguments: Value) -> Value:
    assert isinstance(function.known, FunctionType)
    return code.call_in(arena, function.known, list(arguments))


@primitive(stubs.call_address)
def _call_address(code: Lowering, function: Value, *words: Value) -> Value:
    pointer = code.let(f"inttoptr i64 {function.bits} to ptr")
    return code.integer(code.let(f"call i64 {pointer}({', '.join(f'i64 {word.bits}' for word in words)})"))


@primitive(stubs.address_of)
def _address_of(code: Lowering, name: Value) -> Value:
    code.declared(f"c.{name.known}", "i64", "")
    return code.integer(f"ptrtoint (ptr @c.{name.known} to i64)")


@primitive(stubs.call_c)
def _call_c(code: Lowering, name: Value, *words: Value) -> Value:
    function = code.declared(f"c.{name.known}", "i64", ", ".join(["i64"] * len(words)))
    return code.integer(code.let(f"call {function}({', '.join(f'i64 {word.bits}' for word in words)})"))


@primitive(stubs.call_math)
def _call_math(code: Lowering, name: Value, *numbers: Value) -> Value:
    """Under another name, LLVM cannot put its own idea of the function in its place."""
    symbol = str(name.known) if str(name.known).startswith("llvm.") else f"c.{name.known}"
    function = code.declared(
        symbol, "double", ", ".join(["double"] * len(numbers)), "memory(none) willreturn speculatable"
    )
    return code.real(code.let(f"call {function}({', '.join(f'double {code.double(each)}' for each in numbers)})"))


@primitive(stubs.instruction)
def _instruction(code: Lowering, name: Value, left: Value, right: Value) -> Value:
    return code.integer(code.let(f"{name.known} i64 {left.bits}, {right.bits}"))


primitive(wrapping.wrapping_add)(lambda code, a, b: _instruction(code, code.constant("add"), a, b))
primitive(wrapping.wrapping_mul)(lambda code, a, b: _instruction(code, code.constant("mul"), a, b))
primitive(wrapping.float32)(lambda code, x: code.real(code.rounded(code.double(code.run(arithmetic.real, x)))))
primitive(np.float32)(lambda code, x: Value((FLOAT32,), code.run(wrapping.float32, x).bits))
primitive(stubs.is_below)(lambda code, a, b: code.boolean(code.let(f"icmp ult i64 {a.bits}, {b.bits}")))
primitive(stubs.truncated, split=True)(lambda code, x: code.integer(code.let(f"fptosi double {code.double(x)} to i64")))
primitive(stubs.bits_of)(lambda code, value: code.integer(code.stored(value).bits))
primitive(stubs.tag_of, split=True)(lambda code, value: code.constant(code.stored(value).atom.tag))
primitive(stubs.like)(lambda code, example, bits: Value(example.type, bits.bits, example.tag))
primitive(stubs.unsupported)(lambda code, reason: code.give_up(reason.known))


def _accessors(peek: object, poke: object, stored_as: str, widen: str, narrow: str) -> None:
    full = "double" if stored_as == "float" else "i64"

    def pointer(code: Lowering, address: Value, index: Value) -> str:
        return code.let(
            f"getelementptr {stored_as}, ptr {code.let(f'inttoptr i64 {address.bits} to ptr')}, i64 {index.bits}"
        )

    @primitive(peek)
    def _(code: Lowering, address: Value, index: Value) -> Value:
        loaded = code.let(f"load {stored_as}, ptr {pointer(code, address, index)}")
        return (code.real if full == "double" else code.integer)(code.let(f"{widen} {stored_as} {loaded} to {full}"))

    @primitive(poke)
    def _(code: Lowering, address: Value, index: Value, value: Value) -> None:
        narrowed = code.let(f"{narrow} {full} {code.double(value) if full == 'double' else value.bits} to {stored_as}")
        code.do(f"store {stored_as} {narrowed}, ptr {pointer(code, address, index)}")


_accessors(stubs.peek, stubs.poke, "i64", "bitcast", "bitcast")
_accessors(stubs.peek_int32, stubs.poke_int32, "i32", "sext", "trunc")
_accessors(stubs.peek_float32, stubs.poke_float32, "float", "fpext", "fptrunc")


# Numbers and operators

for _name in OPERATORS.values():
    _method = Lowering.compare if _name in ("eq", "ne", "lt", "le", "gt", "ge") else Lowering.binary
    primitive(getattr(operator, f"__{_name}__"))(
        functools.partial(lambda method, name, code, a, b: method(code, name, a, b), _method, _name)
    )
primitive(abs)(lambda code, x: code.unary("abs", x))
primitive(bool)(lambda code, x=None: code.boolean(bool(x) and code.truth(x)))


@primitive(float, split=True)
def _float(code: Lowering, x: Value | None = None) -> Value:
    if not x or isinstance(x.known, int | float) or x.known in ("inf", "-inf", "nan"):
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
        nothing = code.constant(stubs.NOTHING)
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


@primitive(importlib.import_module)
def _import(code: Lowering, name: Value) -> Value:
    """CPython has to run a module's top level, so only one that it has imported will do."""
    return code.constant(sys.modules.get(str(name.known)) or code.give_up(f"imports `{name.known}`"))


# Text

primitive(stubs.text)(lambda code: Value((TEXT,)))
primitive(stubs.is_text)(lambda code, value: code.boolean(code.is_among(value, [a for a in value.type if a is TEXT])))
primitive(stubs.holds)(lambda code, fact: code.constant(code.program.holds(fact.known, code.own)))
primitive(stubs.establish)(lambda code, fact: code.program.establish(fact.known))
primitive(repr)(lambda code, value: code.run(str, value) if value.type == (INT,) else Value((TEXT,)))


@primitive(stubs.concatenated)
def _concatenated(code: Lowering, *parts: Value) -> Value:
    if all(isinstance(part.known, str) for part in parts):
        return code.constant("".join(str(part.known) for part in parts))
    if len(parts) > 1 and not code.program.holds(strings.TEXT_IS_READ, code.own):
        return Value((TEXT,))
    return functools.reduce(lambda left, right: code.binary("add", left, right), parts)


@primitive(str, split=True)
def _str(code: Lowering, value: Value | None = None) -> Value:
    return _formatted(code, value, None) if value else code.constant("")


@primitive(format, split=True)
def _format(code: Lowering, value: Value, style: Value | None = None) -> Value:
    if style and not isinstance(style.known, str):
        return Value((TEXT,))
    return _formatted(code, value, str(style.known) if style else "")


def _formatted(code: Lowering, value: Value, style: str | None) -> Value:
    """`format(value, style)`, or `str(value)` if the style is None."""
    atom = value.atom
    show = str if style is None else lambda each: format(each, style)
    few: dict[Atom, list[object]] = {BOOL: [False, True], NONE: [None]}
    examples: list[object] = [*members_of(atom.cls)] if is_member(atom) else few.get(atom, [])
    try:
        show(
            examples[0] if examples else atom.cls() if is_number(value) else "" if code.is_a(atom, (str,)) else object()
        )
    except (TypeError, ValueError):
        code.give_up(f"formats {described(atom)} with `{style}`")
    if type(value.known) in (int, float, str):
        return code.constant(show(value.known))
    if atom.cls is str and not style:
        return value
    if not code.program.holds(strings.TEXT_IS_READ, code.own):
        return Value((TEXT,))
    if examples:
        return code.item(
            code.table(atom.cls, ("shown", style), lambda: [*map(show, examples)]), code.integer(value.bits)
        )
    if atom is INT and style in (None, "", "d"):
        return code.run(strings.digits, value)
    is_as_str = style is None or not (style or code.special(value, "__format__"))
    if is_as_str and isinstance(atom, Shape | Record) and (method := code.special(value, "__str__")):
        return code.call(method, [])
    return Value((TEXT,))
