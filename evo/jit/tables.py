"""Reading at a run-time index in a way that stays in SIMD lanes: constant tables, and a tuple's items."""

import enum
import functools
import operator
from collections.abc import Sequence

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from evo.jit.addresses import IR_INT, keep_apart
from evo.jit.aliases import Compiled, Context, Overload, Signature, Typer, Typing, Values
from evo.jit.internals import raise_unless
from evo.jit.records import NUMBERS, WHOLE, Enums, assembled, chosen, enum_of, leaf_types, leaves, machine_value
from sims.float32 import records, scalars
from sims.float32.tables import Axis, LookupTable

_MOST_CHOSEN = 8  # words; up to here, choosing among constants is quicker than gathering from memory


def _wrapped(context: Context, builder: ir.IRBuilder, index: ir.Value, length: int) -> ir.Value:
    """Emit Python's rule: a negative index counts from the end, and one out of range raises."""
    index = builder.select(builder.icmp_signed("<", index, IR_INT(0)), builder.add(index, IR_INT(length)), index)
    raise_unless(context, builder, builder.icmp_unsigned("<", index, IR_INT(length)), IndexError)
    return index


def _found(context: Context, builder: ir.IRBuilder, index: ir.Value, keys: Sequence[int]) -> ir.Value:
    """Emit the position of a dict's key."""
    position = IR_INT(-1)
    for at, key in enumerate(keys):
        position = builder.select(builder.icmp_signed("==", index, IR_INT(key)), IR_INT(at), position)
    raise_unless(context, builder, builder.icmp_signed(">=", position, IR_INT(0)), KeyError)
    return position


def _cell(builder: ir.IRBuilder, index: ir.Value, column: np.ndarray) -> ir.Value:
    """Emit `column[index]`, for a column of bools, int32s or float32s."""
    if column.dtype == bool:
        return builder.trunc(_cell(builder, index, column.astype(np.int32)), cgutils.bool_t)
    words = column.view(np.int32)
    bits = next((bits for bits in (1, 2, 4, 8) if words.min() >= 0 and words.max() < 2**bits), 32)
    packed = np.resize(words, (-(-len(words) * bits // 32), 32 // bits)).astype(np.int64) << np.arange(0, 32, bits)
    packed = packed.sum(axis=1).astype(np.int32).tolist()
    position = builder.udiv(index, IR_INT(32 // bits))
    if len(packed) <= _MOST_CHOSEN:
        word = chosen(builder, position, list(map(IR_INT, packed)))
    else:
        data = ir.Constant(ir.ArrayType(IR_INT, len(packed)), packed)
        table = cgutils.global_constant(builder, builder.module.get_unique_name("table"), data, "private")
        word = keep_apart(builder.load(builder.gep(table, [IR_INT(0), position], inbounds=True)), "table")
    if bits < 32:
        shift = builder.mul(builder.urem(index, IR_INT(32 // bits)), IR_INT(bits))
        word = builder.and_(builder.lshr(word, shift), IR_INT(2**bits - 1))
    return builder.bitcast(word, ir.FloatType()) if column.dtype == np.float32 else word


def _column(values: Sequence[scalars.Value]) -> np.ndarray:
    if all(isinstance(value, bool | np.bool_) for value in values):
        return np.array(values, bool)
    if any(isinstance(value, float | np.floating) for value in values):
        return np.array(values, np.float32)
    return np.array(list(map(scalars.to_int, values)), np.int32)


def _keys(axis: Axis, kind: types.Type, enums: Enums) -> list[int] | None:
    """Return a dict's keys as the machine holds an index of this type, or None if they are of another type."""
    keys = [machine_value(key, enums) for key in axis] if isinstance(axis, tuple) else [0]
    wanted = {enum_of(numba.typeof(key)) for key in keys}
    fits = wanted == {enum_of(kind)} and (enum_of(kind) or isinstance(kind, WHOLE))
    return [int(key[0] if isinstance(key, tuple) else key) for key in keys] if fits else None


def reader(table: LookupTable, enums: Enums) -> Compiled:
    """Return the machine version of a table."""
    items = machine_value(table.items, enums)
    columns = [_column(column) for column in zip(*(records.flatten(item).values() for item in items), strict=True)]
    examples = iter(columns)
    like = records.map_leaves(lambda _: next(examples)[0], items[0])
    shapes = {repr(records.map_leaves(lambda _: 0, item)) for item in items}

    @intrinsic
    def getitem(typing: Typing, indices: types.Type) -> Overload:
        keys = [_keys(axis, kind, enums) for axis, kind in zip(table.axes, indices, strict=True)]
        if None in keys or len(shapes) > 1:
            return None

        def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
            flat = IR_INT(0)
            for axis, own, leaf in zip(table.axes, keys, leaves(builder, values[0], indices), strict=True):
                index, length = context.cast(builder, *leaf, types.int32), axis if isinstance(axis, int) else len(axis)
                at = (
                    _wrapped(context, builder, index, axis)
                    if isinstance(axis, int)
                    else _found(context, builder, index, own or ())
                )
                flat = builder.add(builder.mul(flat, IR_INT(length)), at)
            cells = (_cell(builder, flat, column) for column in columns)
            return assembled(context, builder, signature.return_type, lambda _: next(cells))

        return numba.typeof(like)(indices), emit

    return getitem


def _is_choosable(items: types.Type, index: types.Type) -> bool:
    plain = all(isinstance(leaf, NUMBERS) or enum_of(leaf) for leaf in leaf_types(items))
    return plain and isinstance(items, types.UniTuple | types.NamedUniTuple) and isinstance(index, WHOLE)


@type_callable(scalars.item_at)
def _type_item_at(typing: Typing) -> Typer:
    def typer(items: types.Type, index: types.Type) -> types.Type | Signature | None:
        if _is_choosable(items, index):
            return None if enum_of(items) else items.dtype(items, types.int32)
        return typing.resolve_function_type(typing.resolve_value_type(operator.getitem), (items, index), {})

    return typer


@lower_builtin(scalars.item_at, types.Any, types.Any)
def _lower_item_at(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    items, index = signature.args
    if not _is_choosable(items, index):
        getitem = context.typing_context.resolve_value_type(operator.getitem)
        return context.get_function(getitem, signature)(builder, values)
    at = _wrapped(context, builder, values[1], len(items))
    options = [
        [leaf for leaf, _ in leaves(builder, item, items.dtype)] for item in cgutils.unpack_tuple(builder, values[0])
    ]
    cells = (chosen(builder, at, column) for column in zip(*options, strict=True))
    return assembled(context, builder, items.dtype, lambda _: next(cells))


@functools.cache
def _values(kind: type[enum.Enum]) -> np.ndarray | None:
    values = [member.value for member in kind]
    return _column(values) if all(isinstance(value, int | float) for value in values) else None


@type_callable(scalars.value_of)
def _type_value_of(_: Typing) -> Typer:
    def typer(owner: types.Type) -> types.Type | Signature | None:
        if kind := enum_of(owner):
            return None if (values := _values(kind)) is None else numba.from_dtype(values.dtype)
        if "value" in getattr(owner, "fields", ()):
            return owner[owner.fields.index("value")]
        return owner if isinstance(owner, types.Integer) else None

    return typer


@lower_builtin(scalars.value_of, types.Any)
def _lower_value_of(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    owner = signature.args[0]
    if (kind := enum_of(owner)) and (column := _values(kind)) is not None:
        return _cell(builder, builder.extract_value(values[0], 0), column)
    return (
        values[0] if isinstance(owner, types.Integer) else builder.extract_value(values[0], owner.fields.index("value"))
    )
