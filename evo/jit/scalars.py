"""Machine versions of the primitives in `sims.float32.scalars`. Importing this module teaches them to Numba."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evo.jit.addresses import IR_FLOAT, IR_INT
from evo.jit.internals import borrowed
from evo.jit.records import NUMBERS, as_int, convert, enum_of
from sims.float32 import scalars


def _as_float(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    return context.cast(builder, value, kind, types.float32)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(IR_FLOAT, [IR_FLOAT] * len(values))
        return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", [IR_FLOAT], signature), values)

    return emit


def _power_of_two(builder: Any, exponent: Any) -> Any:
    return builder.bitcast(builder.shl(builder.add(exponent, IR_INT(127)), IR_INT(23)), IR_FLOAT)


def _exponent_of(builder: Any, value: Any) -> Any:
    return builder.sub(builder.ashr(builder.bitcast(value, IR_INT), IR_INT(23)), IR_INT(127))


def _teach(primitive: Any, cast: Any, result: Any, emit: Callable[..., Any], arity: int = 1) -> None:
    def typer(*kinds: Any) -> Any:
        return result if all(isinstance(kind, NUMBERS) for kind in kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(cast(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    type_callable(primitive)(lambda _: (lambda a: typer(a)) if arity == 1 else (lambda a, b: typer(a, b)))
    lower_builtin(primitive, *[types.Any] * arity)(lower)


def _teach_sign(primitive: Any, on_int: Callable[..., Any], on_float: Callable[..., Any]) -> None:
    def typer(value: Any) -> Any:
        kind = types.float32 if isinstance(value, types.Float) else types.int32
        return kind(kind) if isinstance(value, NUMBERS) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return (on_float if signature.return_type == types.float32 else on_int)(builder, values[0])

    type_callable(primitive)(lambda _: typer)
    lower_builtin(primitive, types.Any)(lower)


def _absolute(builder: Any, value: Any) -> Any:
    return builder.select(builder.icmp_signed("<", value, IR_INT(0)), builder.neg(value), value)


def _teach_binary(operation: Any, primitive: Any) -> None:
    def signature_for(typing: Any, left: Any, right: Any) -> Any:
        if (enum_of(left) or enum_of(right)) and (left != right or operation not in (operator.eq, operator.ne)):
            return None
        if not (isinstance(left, NUMBERS) and isinstance(right, NUMBERS)):
            return typing.resolve_function_type(operation, (left, right), {})
        kind = types.int64 if operation in scalars.COMPARISONS else types.int32
        if operation is operator.truediv or isinstance(left, types.Float) or isinstance(right, types.Float):
            kind = types.float32
            if operation in (*scalars.LOGICAL, *scalars.SHIFTS):
                return None
        elif operation in scalars.LOGICAL and isinstance(left, types.Boolean) and isinstance(right, types.Boolean):
            kind = types.boolean
        return (types.boolean if operation in scalars.COMPARISONS else kind)(kind, kind)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (left, right), kind = values, signature.args[0]
        if operation in (min, max):
            # Python's rule: the first operand, unless the second is strictly beyond it.
            compare = builder.fcmp_ordered if kind == types.float32 else builder.icmp_signed
            return builder.select(compare("<" if operation is min else ">", right, left), right, left)
        if kind == signature.args[1] == types.int32 and operation in _WRAPPING:
            return _WRAPPING[operation](builder, left, right)
        result = context.get_function(operation, signature)(builder, values)
        if kind == signature.args[1] == types.int32 and operation is operator.floordiv:
            return builder.select(builder.icmp_signed("==", right, IR_INT(-1)), builder.neg(left), result)
        return result

    type_callable(primitive)(lambda typing: lambda left, right: signature_for(typing, left, right))
    lower_builtin(primitive, types.Any, types.Any)(lower)


def _shift_left(builder: Any, value: Any, count: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", count, IR_INT(32)), builder.shl(value, count), IR_INT(0))


def _shift_right(builder: Any, value: Any, count: Any) -> Any:
    return builder.ashr(value, builder.select(builder.icmp_unsigned("<", count, IR_INT(32)), count, IR_INT(31)))


# Numba's own leave an overflow, or a shift by 32 or more, undefined.
_WRAPPING: dict[Any, Any] = {
    operator.add: ir.IRBuilder.add, operator.sub: ir.IRBuilder.sub, operator.mul: ir.IRBuilder.mul,
    operator.lshift: _shift_left, operator.rshift: _shift_right,
}  # fmt: skip


def _converts(kind: Any, wanted: Any) -> bool:
    if not isinstance(wanted, types.BaseTuple):
        return isinstance(kind, NUMBERS)
    shaped = isinstance(kind, types.BaseTuple) and len(kind) == len(wanted) and all(map(_converts, kind, wanted))
    return shaped and getattr(kind, "instance_class", None) is getattr(wanted, "instance_class", None)


def _common(typing: Any, kinds: list[Any]) -> Any:
    """One type for all of these, or None. Ints among float32s become float32s."""
    if len(set(kinds)) > 1 and all(isinstance(kind, types.BaseAnonymousTuple) for kind in kinds):
        columns = [_common(typing, list(column)) for column in zip(*kinds, strict=False)]
        return types.Tuple(columns) if len(set(map(len, kinds))) == 1 and None not in columns else None
    common = typing.unify_types(*map(types.unliteral, kinds))
    return types.float32 if common == types.float64 and types.float64 not in kinds else common


@type_callable(scalars.alike)
def _type_alike(typing: Any) -> Any:
    def typer(items: Any) -> Any:
        common = _common(typing, list(items)) if isinstance(items, types.BaseTuple) and len(items) else None
        return items if common is None else types.UniTuple(common, len(items))

    return typer


@type_callable(scalars.unnamed)
def _type_unnamed(_: Any) -> Any:
    return lambda items: types.Tuple(list(items)) if isinstance(items, types.BaseTuple) else items


@type_callable(scalars.joined)
def _type_joined(_: Any) -> Any:
    def typer(pieces: Any) -> Any:
        tuples = all(isinstance(piece, types.BaseTuple) for piece in pieces)
        return types.Tuple([types.unliteral(item) for piece in pieces for item in piece]) if tuples else None

    return typer


@lower_builtin(scalars.joined, types.Any)
def _lower_joined(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    items = [
        item for piece in cgutils.unpack_tuple(builder, values[0]) for item in cgutils.unpack_tuple(builder, piece)
    ]
    return borrowed(context, builder, signature.return_type, context.make_tuple(builder, signature.return_type, items))


def _calls(typing: Any, function: Any, columns: Any, extras: Any) -> list[Any]:
    """Return the signature of each call that `mapped` makes."""
    rows = ((types.int32, *row, *extras) for row in zip(*columns, strict=False))
    return [typing.resolve_function_type(function, tuple(map(types.unliteral, row)), {}) for row in rows]


@type_callable(scalars.mapped)
def _type_mapped(typing: Any) -> Any:
    def typer(function: Any, columns: Any, extras: Any) -> Any:
        if not all(isinstance(column, types.BaseTuple) for column in columns):
            return None
        return types.Tuple([call.return_type for call in _calls(typing, function, columns, extras)])

    return typer


@lower_builtin(scalars.mapped, types.Any, types.Any, types.Any)
def _lower_mapped(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    columns = [cgutils.unpack_tuple(builder, column) for column in cgutils.unpack_tuple(builder, values[1])]
    extras, results = cgutils.unpack_tuple(builder, values[2]), []
    for at, call in enumerate(_calls(context.typing_context, *signature.args)):
        arguments = IR_INT(at), *(column[at] for column in columns), *extras
        results.append(context.get_function(signature.args[0], call)(builder, arguments))
    return context.make_tuple(builder, signature.return_type, results)


@type_callable(scalars.same)
def _type_same(_: Any) -> Any:
    def typer(left: Any, right: Any) -> Any:
        if isinstance(left, NUMBERS) and isinstance(right, NUMBERS):
            kind = types.float32 if types.float32 in (left, right) else types.int64
            return types.boolean(kind, kind)
        return types.boolean if left == right else None

    return typer


@lower_builtin(scalars.same, types.Any, types.Any)
def _lower_same(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if enum_of(signature.args[0]):
        return builder.icmp_signed("==", *(builder.extract_value(value, 0) for value in values))
    return context.get_function(operator.is_, signature)(builder, values)


@type_callable(scalars.as_outcome)
def _type_as_outcome(_: Any) -> Any:
    return lambda value: types.int32 if isinstance(value, types.Boolean) else value


@lower_builtin(scalars.as_outcome, types.Any)
def _lower_as_outcome(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return IR_INT(scalars.NO_OUTCOME) if isinstance(signature.args[0], types.Boolean) else values[0]


@type_callable(scalars.replace_field)
def _type_replace_field(_: Any) -> Any:
    def typer(record: Any, name: Any, value: Any) -> Any:
        fields = getattr(record, "fields", ())
        known = getattr(name, "literal_value", None) in fields
        return record if known and _converts(value, record[fields.index(name.literal_value)]) else None

    return typer


@lower_builtin(scalars.alike, types.Any)
@lower_builtin(scalars.unnamed, types.Any)
def _lower_retyping(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value = convert(context, builder, values[0], signature.args[0], signature.return_type)
    return borrowed(context, builder, signature.return_type, value)


@lower_builtin(scalars.replace_field, types.BaseNamedTuple, types.StringLiteral, types.Any)
def _lower_replace_field(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    record, name, kind = signature.args
    index = record.fields.index(name.literal_value)
    return builder.insert_value(values[0], convert(context, builder, values[2], kind, record[index]), index)


_teach(scalars.to_float, _as_float, types.float32, lambda _, value: value)
_teach(scalars.to_int, as_int, types.int32, lambda _, value: value)
_teach(scalars.sqrt, _as_float, types.float32, _llvm("sqrt"))
_teach(scalars.round_down, _as_float, types.float32, _llvm("floor"))
_teach(scalars.round_even, _as_float, types.float32, _llvm("rint"))
_teach(scalars.copysign, _as_float, types.float32, _llvm("copysign"), arity=2)
_teach(scalars.power_of_two, as_int, types.float32, _power_of_two)
_teach(scalars.exponent_of, _as_float, types.int32, _exponent_of)
_teach_sign(scalars.neg, ir.IRBuilder.neg, ir.IRBuilder.fneg)
_teach_sign(scalars.absolute, _absolute, _llvm("fabs"))
for _operation, _primitive in scalars.BINARY.items():
    _teach_binary(_operation, _primitive)
