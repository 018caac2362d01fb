"""Scalar code, side by side: `each_lane` runs it in a loop that LLVM vectorises. A *row* is a word for each lane."""

import functools
import itertools
from collections.abc import Iterator, Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from evo.jit.addresses import IR_FLOAT, IR_INT, IR_LONG, keep_apart, pointer_at
from evo.jit.aliases import Compiled, Context, Overload, Signature, Typing, Values
from evo.jit.internals import call_catching, prefer_wide_vectors
from evo.jit.loops import forbid_unrolling
from evo.jit.records import assembled, check_observation, leaves, observation_numbers

LANES = 16
ROW = 4 * LANES  # bytes
_RUNNING_SUMS = 4  # so that no addition waits for the one before


@intrinsic
def attempt(typing: Typing, body: types.Type, arguments: types.Type) -> Overload:
    """Run `body(*arguments)`, and say whether it raised."""
    body_signature = typing.resolve_function_type(body, tuple(arguments), {})

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return call_catching(context, builder, body, body_signature, cgutils.unpack_tuple(builder, values[1]))

    return types.boolean(body, arguments), emit


@intrinsic
def each_lane(typing: Typing, body: types.Type, arguments: types.Type) -> Overload:
    """Run `body(lane, *arguments)` for every lane. Returns 0, or 1 + the last lane in which it raised."""
    body_signature = typing.resolve_function_type(body, (types.int64, *arguments), {})

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        prefer_wide_vectors(builder.function)
        failed = cgutils.alloca_once_value(builder, IR_INT(0))
        with cgutils.for_range(builder, IR_LONG(LANES)) as loop:
            passed = [loop.index, *cgutils.unpack_tuple(builder, values[1])]
            raised = call_catching(context, builder, body, body_signature, passed)
            this = builder.select(raised, builder.add(builder.trunc(loop.index, IR_INT), IR_INT(1)), IR_INT(0))
            so_far = builder.load(failed)
            builder.store(builder.select(builder.icmp_signed(">", this, so_far), this, so_far), failed)
            last_block = builder.block
        forbid_unrolling(builder.module, last_block.terminator)
        return builder.sext(builder.load(failed), IR_LONG)

    return types.int64(body, arguments), emit


def _leaf_pointers(builder: ir.IRBuilder, base: ir.Value, first: ir.Value, stride: int) -> Iterator[ir.Value]:
    start = pointer_at(builder, base, IR_FLOAT, first)
    for field in itertools.count():
        yield builder.gep(start, [IR_LONG(field * stride)], inbounds=True)


@intrinsic(prefer_literal=True)
def read_record(typing: Typing, like: types.Type, base: types.Type, first: types.Type, stride: types.Type) -> Overload:
    """Return a record of the type of `like`, from the 32-bit words at `first`, `first + stride`, ... from `base`."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        pointers = _leaf_pointers(builder, values[1], values[2], stride.literal_value)

        def read(kind: types.Type) -> ir.Value:
            word = IR_INT if isinstance(kind, types.Integer) else IR_FLOAT
            value = keep_apart(builder.load(builder.bitcast(next(pointers), word.as_pointer())), "row")
            return builder.fcmp_ordered(">", value, IR_FLOAT(0.5)) if isinstance(kind, types.Boolean) else value

        return assembled(context, builder, like, read)

    return like(like, types.int64, types.int64, stride), emit


def _float_leaves(context: Context, builder: ir.IRBuilder, value: ir.Value, kind: types.Type) -> list[ir.Value]:
    floats = (leaf for leaf in leaves(builder, value, kind) if isinstance(leaf[1], types.Float))
    return [context.cast(builder, *leaf, types.float32) for leaf in floats]


@intrinsic
def total(typing: Typing, record: types.Type) -> Overload:
    """Return the sum of a record's floats, which is finite only if they all are. Adding in pairs is quicker."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        terms = _float_leaves(context, builder, values[0], record) or [IR_FLOAT(0)]
        while len(terms) > 1:
            terms = [*terms[2:], builder.fadd(*terms[:2])]
        return terms[0]

    return types.float32(record), emit


@intrinsic
def any_nan(typing: Typing, record: types.Type) -> Overload:
    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        floats = _float_leaves(context, builder, values[0], record)
        return functools.reduce(builder.or_, (builder.fcmp_unordered("uno", x, x) for x in floats), cgutils.false_bit)

    return types.boolean(record), emit


def _fits(value: types.Type, like: types.Type) -> bool:
    if isinstance(like, types.BaseTuple):
        return isinstance(value, types.BaseTuple) and len(value) == len(like) and all(map(_fits, value, like))
    return isinstance(value, types.Integer | types.Float | types.Boolean)


@intrinsic(prefer_literal=True)
def write_record(
    typing: Typing, like: types.Type, base: types.Type, first: types.Type, stride: types.Type, record: types.Type
) -> Overload:
    """The reverse of `read_record`. Each field is cast to the type that it has in `like`."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        pointers = _leaf_pointers(builder, values[1], values[2], stride.literal_value)

        def write(value: ir.Value, kind: types.Type, wanted: types.Type) -> None:
            if isinstance(wanted, types.BaseTuple):
                for item in zip(cgutils.unpack_tuple(builder, value), kind, wanted, strict=True):
                    write(*item)
                return
            value = context.cast(builder, value, kind, wanted)
            value = builder.uitofp(value, IR_FLOAT) if isinstance(wanted, types.Boolean) else value
            keep_apart(builder.store(value, builder.bitcast(next(pointers), value.type.as_pointer())), "row")

        write(values[4], record, like)
        return context.get_dummy_value()

    return (types.none(like, types.int64, types.int64, stride, record), emit) if _fits(record, like) else None


def observation_writer(first_fields: Sequence[type], second_fields: Sequence[type], side: int) -> Compiled:
    """Return `write(base, at, swapped, first, second)`, for two seats' observations with fields of these types.

    It stores them from word `at` and `side` rows further on, and returns a sum that is finite only if they all are.
    It goes number by number, as LLVM takes quadratic time over a copy of a long tuple.
    """

    @intrinsic
    def write(
        typing: Typing, base: types.Type, at: types.Type, swapped: types.Type, first: types.Type, second: types.Type
    ) -> Overload:
        check_observation(first, first_fields)
        check_observation(second, second_fields)

        def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
            seats = zip(values[3:], (first, second), (first_fields, second_fields), strict=True)
            pairs = itertools.zip_longest(
                *(observation_numbers(context, builder, *s) for s in seats), fillvalue=IR_FLOAT(0)
            )
            starts = values[1], builder.add(values[1], IR_LONG(side * LANES))
            pointers = [_leaf_pointers(builder, values[0], start, LANES) for start in starts]
            sums: list[ir.Value] = []
            for pair in pairs:
                for own, (straight, crossed) in zip(pointers, (pair, pair[::-1]), strict=True):
                    keep_apart(builder.store(builder.select(values[2], crossed, straight), next(own)), "row")
                both = builder.fadd(*pair)
                sums.append(builder.fadd(sums.pop(0), both) if len(sums) == _RUNNING_SUMS else both)
            return functools.reduce(builder.fadd, sums)

        return types.float32(types.int64, types.int64, types.boolean, first, second), emit

    return write
