"""What the board kernels need from the compiler, beyond `evo.jit`."""

import hashlib
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload_method

from evo.jit.addresses import IR_LONG, longs, pointer_at
from evo.jit.aliases import Context, Overload, Signature, Typing, Values
from evo.jit.compiling import Templates, inlined
from evo.search import layout
from sims.contract import State

_SOURCES = hashlib.sha256(Path(__file__).read_bytes() + Path(layout.__file__).read_bytes()).hexdigest()


def functions_of(module: str) -> list[FunctionType]:
    """Return the functions that a module defines."""
    return [
        item for item in vars(sys.modules[module]).values() if inspect.isfunction(item) and item.__module__ == module
    ]


def templates_of(module: str, key: str = "", /, **injected: object) -> Templates:
    """Return a module's templates, each of which may call the others. `key` must identify all that is injected."""
    templates = Templates(module, f"{_SOURCES}{key}")
    templates.namespace.update(injected)
    templates.helpers(*functions_of(module))
    return templates


def _view(record: type[layout.Record]) -> Callable[[int], layout.Record]:
    """Return a function from an address to the record that lies there."""
    kind = numba.from_dtype(np.dtype(record))

    @intrinsic
    def at(typing: Typing, address: types.Type) -> Overload:
        return kind(types.int64), lambda context, builder, _, values: builder.inttoptr(
            values[0], context.get_value_type(kind)
        )

    return at


workspace_at, policy_at = _view(layout.WorkspaceRecord), _view(layout.PolicyRecord)
turn_at, child_at, node_at = _view(layout.Turn), _view(layout.Child), _view(layout.TreeNode)
frame_at, entry_at = _view(layout.SearchFrame), _view(layout.TableEntry)


def _words(builder: ir.IRBuilder, address: ir.Value, skipped: ir.Value | int = 0) -> Iterator[ir.Value]:
    first = pointer_at(builder, address, IR_LONG, skipped)
    return (builder.gep(first, [IR_LONG(index)], inbounds=True) for index in itertools.count())


@intrinsic
def load_from(typing: Typing, like: types.Type, address: types.Type, skipped: types.Type) -> Overload:
    """Return a record of the type of `like`, from a 64-bit word for each of its numbers, after `skipped` words.

    LLVM vectorises a loop over `skipped`, but not one over `address`.
    """

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        words = _words(builder, values[1], values[2])

        def read(kind: types.Type) -> ir.Value:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [read(item) for item in kind])
            word = builder.load(next(words))
            if isinstance(kind, types.Float):
                return builder.bitcast(word, ir.DoubleType())
            return context.cast(builder, word, types.int64, kind)

        return read(like)

    return like(like, types.int64, types.int64), emit


@inlined
def load(like: State, address: int) -> State:
    return load_from(like, address, 0)


def _fits(value: types.Type, like: types.Type) -> bool:
    if isinstance(like, types.BaseTuple):
        return isinstance(value, types.BaseTuple) and len(value) == len(like) and all(map(_fits, value, like))
    return isinstance(value, types.Integer | types.Boolean)


@intrinsic
def store(typing: Typing, like: types.Type, address: types.Type, state: types.Type) -> Overload:
    """Write a state where `load` will find it."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        words = _words(builder, values[1])

        def write(value: ir.Value, kind: types.Type) -> None:
            if not isinstance(kind, types.BaseTuple):
                builder.store(context.cast(builder, value, kind, types.int64), next(words))
                return
            for item in zip(cgutils.unpack_tuple(builder, value), kind, strict=True):
                write(*item)

        write(values[2], state)
        return context.get_dummy_value()

    return (types.none(like, types.int64, state), emit) if _fits(state, like) else None


@intrinsic(prefer_literal=True)
def unrolled(
    typing: Typing, body: types.Dispatcher, count: types.IntegerLiteral, arguments: types.BaseTuple
) -> Overload:
    """Run `body(0, *arguments)` to `body(count - 1, *arguments)`, written out so that each folds to its own case."""
    body_signature = typing.resolve_function_type(body, (types.int64, *arguments), {})

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        compiled = body.dispatcher.get_compile_result(body_signature)
        context.add_linking_libs([compiled.library])
        passed = cgutils.unpack_tuple(builder, values[2])
        for index in range(count.literal_value):
            context.call_internal(builder, compiled.fndesc, compiled.signature, [IR_LONG(index), *passed])
        return context.get_dummy_value()

    return types.none(body, count, arguments), emit


@intrinsic
def _ones(typing: Typing, bits: types.Type) -> Overload:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


overload_method(types.Integer, "bit_count", jit_options={"forceinline": True})(lambda n: lambda n: _ones(abs(n)))


@inlined
def copy_state(target: int, source: int, size: int) -> None:
    at = 0
    while at < size:
        longs(target + at)[0] = longs(source + at)[0]
        at += 8


@inlined
def scramble(bits: int) -> int:
    """Return MurmurHash3's 64-bit finaliser of `bits`, a bijection. The masks make the shifts unsigned."""
    bits = (bits ^ bits >> 33 & 0x7FFFFFFF) * -0x00AE502812AA7333
    bits = (bits ^ bits >> 33 & 0x7FFFFFFF) * -0x3B314601E57A13AD
    return bits ^ bits >> 33 & 0x7FFFFFFF


@inlined
def draw_below(work: layout.WorkspaceRecord, limit: int) -> int:
    """Return a random number from the workspace's xorshift generator, whose state must not be 0."""
    bits = work.random_state
    bits ^= bits << 13
    bits ^= bits >> 7 & 0x1FFFFFFFFFFFFFF
    bits ^= bits << 17
    work.random_state = bits
    return int((bits >> 32 & 0xFFFFFFFF) * limit >> 32)
