"""The SIMD building blocks. Compiled code passes plain addresses around; a *row* is one float32 for each lane.

`each_lane` runs scalar code over a row in a loop that LLVM vectorises. `load_row` and its companions are explicit
vectors, for networks. None of them reorders or fuses arithmetic, so every CPU gives the same bits.
"""

import itertools
import operator
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
ROW = 4 * LANES  # bytes

_FLOAT, _INT, _LONG = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_FLOAT, LANES)


def _at(builder: Any, address: Any, kind: Any, index: Any = 0) -> Any:
    index = _LONG(index) if isinstance(index, int) else index
    return builder.gep(builder.inttoptr(address, kind.as_pointer()), [index], inbounds=True)


def _pointer_to(element: Any) -> Any:
    @intrinsic
    def pointer(typing: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(types.int64), emit

    return pointer


floats, ints, longs = _pointer_to(types.float32), _pointer_to(types.int32), _pointer_to(types.int64)


@intrinsic
def call(typing: Any, function: Any, a: Any, b: Any, c: Any) -> Any:
    """Call the routine at an address. Every routine takes three 64-bit integers and returns one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.call(builder.inttoptr(values[0], ir.FunctionType(_LONG, [_LONG] * 3).as_pointer()), values[1:])

    return types.int64(*[types.int64] * 4), emit


@intrinsic
def fetch_add(typing: Any, address: Any, amount: Any) -> Any:
    """Atomically add to the int64 at an address, and return what it held."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw("add", _at(builder, values[0], _LONG), values[1], "monotonic")

    return types.int64(types.int64, types.int64), emit


@intrinsic
def swap_if(typing: Any, address: Any, expected: Any, new: Any) -> Any:
    """Atomically replace the int64 at an address if it is as expected, and say whether it was."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(_at(builder, values[0], _LONG), *values[1:], "monotonic"), 1)

    return types.boolean(*[types.int64] * 3), emit


@intrinsic
def peek(typing: Any, address: Any) -> Any:
    """Read an int64 that another thread may write."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_at(builder, values[0], _LONG), "monotonic", 8)

    return types.int64(types.int64), emit


def _raises(context: Any, builder: Any, body: Any, signature: Any, arguments: list[Any]) -> Any:
    compiled = body.dispatcher.get_compile_result(signature)
    context.add_linking_libs([compiled.library])
    return context.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, arguments)[0].is_error


@intrinsic
def attempt(typing: Any, body: Any, arguments: Any) -> Any:
    """Run `body(*arguments)`, and say whether it raised."""
    body_signature = typing.resolve_function_type(body, tuple(arguments), {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _raises(context, builder, body, body_signature, cgutils.unpack_tuple(builder, values[1]))

    return types.boolean(body, arguments), emit


@intrinsic
def each_lane(typing: Any, body: Any, arguments: Any) -> Any:
    """Run `body(lane, *arguments)` for every lane. Returns 0, or 1 + the last lane in which it raised."""
    body_signature = typing.resolve_function_type(body, (types.int64, *arguments), {})

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # LLVM settles for 256-bit vectors on many AVX-512 CPUs. The attribute that says otherwise is not on
        # llvmlite's list, and would be lost if this function were inlined.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        builder.function.attributes.add("noinline")
        failed = cgutils.alloca_once_value(builder, _INT(0))
        with cgutils.for_range(builder, _LONG(LANES)) as loop:
            passed = [loop.index, *cgutils.unpack_tuple(builder, values[1])]
            raised = _raises(context, builder, body, body_signature, passed)
            this = builder.select(raised, builder.add(builder.trunc(loop.index, _INT), _INT(1)), _INT(0))
            so_far = builder.load(failed)
            builder.store(builder.select(builder.icmp_signed(">", this, so_far), this, so_far), failed)
            last_block = builder.block
        _forbid_unrolling(builder.module, last_block.terminator)
        return builder.sext(builder.load(failed), _LONG)

    return types.int64(body, arguments), emit


def _forbid_unrolling(module: Any, back_edge: Any) -> None:
    """LLVM would unroll a short loop before its vectoriser saw it."""
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    loop = ir.MDValue(module, [hint], name=str(len(module.metadata)))
    loop.operands = (loop, hint)
    back_edge.set_metadata("llvm.loop", loop)


def _leaf_pointers(builder: Any, base: Any, first: Any, stride: int) -> Iterator[Any]:
    for field in itertools.count():
        yield _at(builder, base, _FLOAT, builder.add(first, _LONG(field * stride)))


@intrinsic(prefer_literal=True)
def read_record(typing: Any, like: Any, base: Any, first: Any, stride: Any) -> Any:
    """A record of the type of `like`, from the 32-bit words at `first`, `first + stride`, ... from `base`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _leaf_pointers(builder, values[1], values[2], stride.literal_value)

        def read(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [read(item) for item in kind])
            if isinstance(kind, types.Integer):
                return builder.load(builder.bitcast(next(pointers), _INT.as_pointer()))
            word = builder.load(next(pointers))
            return builder.fcmp_ordered(">", word, _FLOAT(0.5)) if isinstance(kind, types.Boolean) else word

        return read(like)

    return like(like, types.int64, types.int64, stride), emit


@intrinsic
def as_buttons(typing: Any, like: Any, outputs: Any) -> Any:
    """A tuple of floats as a record of bools, each true above 0.5."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = cgutils.unpack_tuple(builder, values[1])
        return context.make_tuple(builder, like, [builder.fcmp_ordered(">", item, _FLOAT(0.5)) for item in items])

    return like(like, outputs), emit


@intrinsic
def cast_record(typing: Any, like: Any, items: Any) -> Any:
    """A flat tuple as a record of the type of `like`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = zip(cgutils.unpack_tuple(builder, values[1]), items, like, strict=True)
        return context.make_tuple(builder, like, [context.cast(builder, *field) for field in fields])

    return like(like, items), emit


def _fits(value: Any, like: Any) -> bool:
    if isinstance(like, types.BaseTuple):
        return isinstance(value, types.BaseTuple) and len(value) == len(like) and all(map(_fits, value, like))
    return isinstance(value, types.Integer | types.Float | types.Boolean)


@intrinsic(prefer_literal=True)
def write_record(typing: Any, like: Any, base: Any, first: Any, stride: Any, record: Any) -> Any:
    """The reverse of `read_record`. Each field is cast to the type that it has in `like`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _leaf_pointers(builder, values[1], values[2], stride.literal_value)

        def write(value: Any, kind: Any, wanted: Any) -> None:
            if isinstance(wanted, types.BaseTuple):
                for item in zip(cgutils.unpack_tuple(builder, value), kind, wanted, strict=True):
                    write(*item)
                return
            value = context.cast(builder, value, kind, wanted)
            value = builder.uitofp(value, _FLOAT) if isinstance(wanted, types.Boolean) else value
            builder.store(value, builder.bitcast(next(pointers), value.type.as_pointer()))

        write(values[4], record, like)
        return context.get_dummy_value()

    return (types.none(like, types.int64, types.int64, stride, record), emit) if _fits(record, like) else None


class _Row(types.Type):
    def __init__(self) -> None:
        super().__init__("Row")


_ROW = _Row()
register_model(_Row)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _splat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(_VECTOR(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(single, _VECTOR(ir.Undefined), ir.VectorType(_INT, LANES)(None))


@intrinsic
def load_row(typing: Any, address: Any) -> Any:
    return _ROW(types.int64), lambda _, builder, __, values: builder.load(_at(builder, values[0], _VECTOR), align=ROW)


@intrinsic
def store_row(typing: Any, address: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[1], _at(builder, values[0], _VECTOR), align=ROW)
        return context.get_dummy_value()

    return types.none(types.int64, _ROW), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    return _ROW(types.float32), lambda _, builder, __, values: _splat(builder, values[0])


@intrinsic
def where_negative(typing: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", values[0], _VECTOR(None)), values[1], values[2])

    return _ROW(_ROW, _ROW, _ROW), emit


@intrinsic
def lanes_set(typing: Any, address: Any) -> Any:
    """A bit for each int32 that is not zero in the row at an address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = builder.load(_at(builder, values[0], ir.VectorType(_INT, LANES)), align=ROW)
        mask = builder.bitcast(builder.icmp_signed("!=", row, row.type(None)), ir.IntType(LANES))
        return builder.zext(mask, _LONG)

    return types.int64(types.int64), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))


type_callable(operator.mul)(lambda _: lambda left, right: _ROW if left == right == _ROW else None)
lower_builtin(operator.mul, _Row, _Row)(lambda _, builder, __, values: builder.fmul(*values))


@intrinsic(prefer_literal=True)
def weighted_sums(
    typing: Any, width: Any, resume: Any, rows: Any, target: Any, sources: Any, count: Any, weights: Any, clamp: Any
) -> Any:
    """Fill `width` rows from `rows + target` with sums over `count` source rows, all held in registers.

    `sources` points to int64 byte offsets from `rows`. `weights` points to `width` biases (left out with `resume`,
    which goes on from what the rows hold) and then `width` weights for each source. Returns the address after them.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, _, rows, target, sources, count, weights, clamp = values
        nodes, biases = range(width.literal_value), 0 if resume.literal_value else width.literal_value
        targets = [_at(builder, builder.add(rows, target), _VECTOR, node) for node in nodes]

        def weight(index: Any) -> Any:
            return _splat(builder, builder.load(_at(builder, weights, _FLOAT, index)))

        firsts = [weight(node) if biases else builder.load(targets[node], align=ROW) for node in nodes]
        sums = [cgutils.alloca_once_value(builder, first) for first in firsts]
        with cgutils.for_range(builder, count) as loop:
            offset = builder.load(_at(builder, sources, _LONG, loop.index))
            source = builder.load(_at(builder, builder.add(rows, offset), _VECTOR), align=ROW)
            base = builder.mul(loop.index, _LONG(len(nodes)))
            for node in nodes:
                product = builder.fmul(weight(builder.add(base, _LONG(biases + node))), source)
                builder.store(builder.fadd(builder.load(sums[node]), product), sums[node])
            last_block = builder.block
        _forbid_unrolling(builder.module, last_block.terminator)
        with builder.if_then(clamp):
            zero, one = _VECTOR(None), _splat(builder, _FLOAT(1))
            for total in sums:
                value = builder.load(total)
                value = builder.select(builder.fcmp_ordered(">", value, zero), value, zero)
                builder.store(builder.select(builder.fcmp_ordered("<", value, one), value, one), total)
        for total, pointer in zip(sums, targets, strict=True):
            builder.store(builder.load(total), pointer, align=ROW)
        used = builder.add(builder.mul(count, _LONG(4 * len(nodes))), _LONG(4 * biases))
        return builder.add(weights, used)

    return types.int64(width, resume, *[types.int64] * 5, types.boolean), emit
