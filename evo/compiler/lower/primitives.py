"""The instructions behind `runtime/primitives.py`."""

import inspect
from collections.abc import Callable
from types import FunctionType
from typing import TypeVar

import numpy as np

from evo.compiler.library import primitives as wrapping
from evo.compiler.lower.calls import PRIMITIVES
from evo.compiler.lower.objects import is_flat
from evo.compiler.lower.statements import Statements as Lowering
from evo.compiler.lower.values import Arguments, Named, Parts, Value
from evo.compiler.runtime import arithmetic, memory
from evo.compiler.runtime import primitives as stubs
from evo.compiler.types import (
    FLOAT32,
    ITEM,
    NONE,
    TEXT,
    Record,
    Shape,
)

Handler = TypeVar("Handler", bound=Callable[..., Value | None])
ADDS_TO_STATE = "ADDS_TO_STATE"  # `link` puts 0 or 1 in its place
_MAX_UNROLLED, _MAX_BUFFER = 12, memory.MAX_BYTES // 16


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
    return code.run(range, count)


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
    code.note_store(target.atom, source.atom.cell(ITEM).type)
    a, b = code.words(target.bits, to.bits)[0], code.words(source.bits, start.bits)[0]
    code.burn(code.let(f"lshr i64 {count.bits}, 4"))
    code.do(f"call void @move(ptr {a}, ptr {b}, i64 {count.bits})")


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
    code.note_store(None, value.type)
    for word, operand in zip(_root_words(code, index), (value.tag, value.bits), strict=True):
        code.do(f"store i64 {operand}, ptr {word}")


def _root_words(code: Lowering, index: Value) -> list[str]:
    return [code.arena_word(memory.ROOTS + 2 * int(index.bits) + at) for at in (0, 1)]


primitive(stubs.adds_to_state)(lambda code: code.boolean(code.let(f"icmp ne i64 {ADDS_TO_STATE}, 0")))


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
primitive(wrapping.wrapping_sub)(lambda code, a, b: _instruction(code, code.constant("sub"), a, b))
primitive(wrapping.quotient)(lambda code, a, b: _instruction(code, code.constant("sdiv"), a, b))
primitive(wrapping.wrapping_mul)(lambda code, a, b: _instruction(code, code.constant("mul"), a, b))
primitive(wrapping.float32)(lambda code, x: code.real(code.rounded(code.double(code.run(arithmetic.real, x)))))
primitive(np.float32)(lambda code, x: Value((FLOAT32,), code.run(wrapping.float32, x).bits))
primitive(stubs.is_below)(lambda code, a, b: code.boolean(code.let(f"icmp ult i64 {a.bits}, {b.bits}")))
primitive(stubs.truncated, split=True)(lambda code, x: code.integer(code.let(f"fptosi double {code.double(x)} to i64")))
primitive(stubs.bits_of)(lambda code, value: code.integer(code.stored(value).bits))
primitive(stubs.tag_of, split=True)(lambda code, value: code.constant(code.stored(value).atom.tag))
primitive(stubs.like)(lambda code, example, bits: Value(example.type, bits.bits, example.tag))
primitive(stubs.unsupported)(lambda code, reason: code.give_up(reason.known))


def _word_pointer(code: Lowering, words: Value, index: Value) -> str:
    """Two words share the bits of one slot."""
    bits = code.words(words.bits, code.let(f"lshr i64 {index.bits}, 1"))[1]
    return code.let(f"getelementptr i32, ptr {bits}, i64 {code.let(f'and i64 {index.bits}, 1')}")


primitive(wrapping.new_words)(lambda code, count: code.new_buffer(str((int(count.bits) + 1) // 2)))


@primitive(wrapping.word_at)
def _word_at(code: Lowering, words: Value, index: Value) -> Value:
    return code.integer(code.let(f"zext i32 {code.let(f'load i32, ptr {_word_pointer(code, words, index)}')} to i64"))


@primitive(wrapping.set_word)
def _set_word(code: Lowering, words: Value, index: Value, word: Value) -> None:
    code.require_writable(words)
    code.do(f"store i32 {code.let(f'trunc i64 {word.bits} to i32')}, ptr {_word_pointer(code, words, index)}")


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
