"""Rows as explicit vectors, for networks. Nothing here reorders or fuses arithmetic, so all CPUs give the same bits."""

import operator
from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from evo.jit.addresses import IR_FLOAT, IR_INT, IR_LONG, pointer_at
from evo.jit.aliases import Compiled, Context, Overload, Signature, Typing, Values
from evo.jit.lanes import LANES, ROW
from evo.jit.loops import forbid_unrolling

IR_ROW = ir.VectorType(IR_FLOAT, LANES)


class _Row(types.Type):
    def __init__(self) -> None:
        super().__init__("Row")


_ROW = _Row()
register_model(_Row)(lambda manager, kind: models.PrimitiveModel(manager, kind, IR_ROW))


def constant_row(value: float) -> ir.Value:
    return IR_ROW([float(value)] * LANES)


def emit_relu(builder: ir.IRBuilder, row: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", row, constant_row(0)), row, constant_row(0))


def emit_clamp(builder: ir.IRBuilder, row: ir.Value) -> ir.Value:
    row = emit_relu(builder, row)
    return builder.select(builder.fcmp_ordered("<", row, constant_row(1)), row, constant_row(1))


def _splat(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    single = builder.insert_element(IR_ROW(ir.Undefined), value, IR_INT(0))
    return builder.shuffle_vector(single, IR_ROW(ir.Undefined), ir.VectorType(IR_INT, LANES)(None))


@intrinsic
def load_row(typing: Typing, address: types.Type) -> Overload:
    return _ROW(types.int64), lambda _, builder, __, values: builder.load(
        pointer_at(builder, values[0], IR_ROW), align=4
    )


@intrinsic
def store_row(typing: Typing, address: types.Type, row: types.Type) -> Overload:
    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        builder.store(values[1], pointer_at(builder, values[0], IR_ROW), align=4)
        return context.get_dummy_value()

    return types.none(types.int64, _ROW), emit


@intrinsic
def splat(typing: Typing, value: types.Type) -> Overload:
    return _ROW(types.float32), lambda _, builder, __, values: _splat(builder, values[0])


@intrinsic
def where_negative(typing: Typing, test: types.Type, then: types.Type, otherwise: types.Type) -> Overload:
    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.select(builder.fcmp_ordered("<", values[0], IR_ROW(None)), values[1], values[2])

    return _ROW(_ROW, _ROW, _ROW), emit


@intrinsic
def ones_where(typing: Typing, left: types.Type, right: types.Type) -> Overload:
    """1 in the lanes where two rows are equal, and 0 in the others."""
    return _ROW(_ROW, _ROW), lambda _, builder, __, values: builder.uitofp(builder.fcmp_ordered("==", *values), IR_ROW)


@intrinsic
def lanes_set(typing: Typing, address: types.Type) -> Overload:
    """A bit for each int32 that is not zero in the row at an address."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        row = builder.load(pointer_at(builder, values[0], ir.VectorType(IR_INT, LANES)), align=ROW)
        mask = builder.bitcast(builder.icmp_signed("!=", row, row.type(None)), ir.IntType(LANES))
        return builder.zext(mask, IR_LONG)

    return types.int64(types.int64), emit


@intrinsic
def lowest_bit(typing: Typing, bits: types.Type) -> Overload:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))


def _define(function: Callable[..., object], instruction: str) -> None:
    """Give rows an operator. A float32 on one side stands for a row of it."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return getattr(builder, instruction)(
            *(each if each.type == IR_ROW else _splat(builder, each) for each in values)
        )

    pairs = (_ROW, _ROW), (_ROW, types.float32), (types.float32, _ROW)
    type_callable(function)(lambda _: lambda left, right: _ROW if (left, right) in pairs else None)
    for pair in pairs:
        lower_builtin(function, *pair)(emit)


for _pair in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"), (operator.truediv, "fdiv")):
    _define(*_pair)


def _elementwise(name: str) -> Compiled:
    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        kind = ir.FunctionType(IR_ROW, [IR_ROW])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), values)

    function: Compiled = intrinsic(lambda typing, row: (_ROW(_ROW), emit))
    return function


roots, magnitudes = _elementwise("sqrt"), _elementwise("fabs")


@intrinsic(prefer_literal=True)
def weighted_sums(
    typing: Typing,
    width: types.Type,
    resume: types.Type,
    rows: types.Type,
    target: types.Type,
    sources: types.Type,
    count: types.Type,
    weights: types.Type,
    clamp: types.Type,
) -> Overload:
    """Fill `width` rows from `rows + target` with sums over `count` source rows, all held in registers.

    `sources` points to int64 byte offsets from `rows`. `weights` points to `width` biases (left out with `resume`,
    which goes on from what the rows hold) and then `width` weights for each source. Returns the address after them.
    """

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        _, _, rows, target, sources, count, weights, clamp = values
        nodes, biases = range(width.literal_value), 0 if resume.literal_value else width.literal_value
        targets = [pointer_at(builder, builder.add(rows, target), IR_ROW, node) for node in nodes]

        def weight(index: ir.Value) -> ir.Value:
            return _splat(builder, builder.load(pointer_at(builder, weights, IR_FLOAT, index)))

        firsts = [weight(node) if biases else builder.load(targets[node], align=ROW) for node in nodes]
        sums = [cgutils.alloca_once_value(builder, first) for first in firsts]
        with cgutils.for_range(builder, count) as loop:
            offset = builder.load(pointer_at(builder, sources, IR_LONG, loop.index))
            source = builder.load(pointer_at(builder, builder.add(rows, offset), IR_ROW), align=ROW)
            base = builder.mul(loop.index, IR_LONG(len(nodes)))
            for node in nodes:
                product = builder.fmul(weight(builder.add(base, IR_LONG(biases + node))), source)
                builder.store(builder.fadd(builder.load(sums[node]), product), sums[node])
            last_block = builder.block
        forbid_unrolling(builder.module, last_block.terminator)
        with builder.if_then(clamp):
            for total in sums:
                builder.store(emit_clamp(builder, builder.load(total)), total)
        for total, pointer in zip(sums, targets, strict=True):
            builder.store(builder.load(total), pointer, align=ROW)
        used = builder.add(builder.mul(count, IR_LONG(4 * len(nodes))), IR_LONG(4 * biases))
        return builder.add(weights, used)

    return types.int64(width, resume, *[types.int64] * 5, types.boolean), emit


@intrinsic
def transpose_square(
    typing: Typing,
    source: types.Type,
    source_stride: types.Type,
    rows: types.Type,
    columns: types.Type,
    target: types.Type,
    target_stride: types.Type,
) -> Overload:
    """Transpose LANES by LANES floats, with zeros for the rows past `rows`. It stores only `columns` vectors.

    Its caller must be a subroutine.
    """

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        source, source_stride, rows, columns, target, target_stride = values
        builder.function.attributes.add("noinline")  # It is long, and a kernel may call it in many places.

        def vector_at(address: ir.Value, stride: ir.Value, index: ir.Value) -> ir.Value:
            return pointer_at(
                builder, builder.add(address, builder.mul(stride, builder.mul(index, IR_LONG(4)))), IR_ROW
            )

        vectors = []
        for row in map(IR_LONG, range(LANES)):
            exists = builder.icmp_signed("<", row, rows)
            loaded = builder.load(vector_at(source, source_stride, builder.select(exists, row, IR_LONG(0))), align=4)
            vectors.append(builder.select(exists, loaded, constant_row(0)))
        half = LANES // 2
        zips = [[first + i // 2 + i % 2 * LANES for i in range(LANES)] for first in (0, half)]
        for _ in range(half.bit_length()):  # Each perfect shuffle rotates the bits of an element's place by one.
            vectors = [
                builder.shuffle_vector(vectors[i], vectors[half + i], ir.VectorType(IR_INT, LANES)(order))
                for i in range(half)
                for order in zips
            ]
        for column, vector in zip(map(IR_LONG, range(LANES)), vectors, strict=True):
            with builder.if_then(builder.icmp_signed("<", column, columns)):
                builder.store(vector, vector_at(target, target_stride, column), align=4)
        return context.get_dummy_value()

    return types.none(*[types.int64] * 6), emit


@intrinsic
def prefetch_row(typing: Typing, address: types.Type) -> Overload:
    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        pointer = pointer_at(builder, values[0], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, IR_INT, IR_INT, IR_INT])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [pointer, IR_INT(0), IR_INT(3), IR_INT(1)])  # to read, into the nearest cache, as data
        return context.get_dummy_value()

    return types.none(types.int64), emit
