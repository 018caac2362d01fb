"""Machine versions of the primitives in `sims.compiler.scalars`. Importing this module teaches them to Numba."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evo.jit.internals import borrowed
from sims.compiler import scalars

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_NUMBERS = (types.Integer, types.Float, types.Boolean)


def _as_float(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    return context.cast(builder, value, kind, types.float32)


def _as_int(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if not isinstance(kind, types.Float):
        return context.cast(builder, value, kind, types.int32)
    # Converting a float that is out of range is undefined in LLVM.
    value, low, high = _as_float(context, builder, value, kind), _FLOAT(-scalars.INT_LIMIT), _FLOAT(scalars.INT_LIMIT)
    value = builder.select(builder.fcmp_ordered(">", value, low), value, low)
    return builder.fptosi(builder.select(builder.fcmp_ordered("<", value, high), value, high), _INT)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(_FLOAT, [_FLOAT] * len(values))
        return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", [_FLOAT], signature), values)

    return emit


def _power_of_two(builder: Any, exponent: Any) -> Any:
    return builder.bitcast(builder.shl(builder.add(exponent, _INT(127)), _INT(23)), _FLOAT)


def _exponent_of(builder: Any, value: Any) -> Any:
    return builder.sub(builder.ashr(builder.bitcast(value, _INT), _INT(23)), _INT(127))


def _teach(primitive: Any, cast: Any, result: Any, emit: Callable[..., Any], arity: int = 1) -> None:
    def typer(*kinds: Any) -> Any:
        return result if all(isinstance(kind, _NUMBERS) for kind in kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(cast(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    type_callable(primitive)(lambda _: (lambda a: typer(a)) if arity == 1 else (lambda a, b: typer(a, b)))
    lower_builtin(primitive, *[types.Any] * arity)(lower)


def _teach_sign(primitive: Any, on_int: Callable[..., Any], on_float: Callable[..., Any]) -> None:
    def typer(value: Any) -> Any:
        kind = types.float32 if isinstance(value, types.Float) else types.int32
        return kind(kind) if isinstance(value, _NUMBERS) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return (on_float if signature.return_type == types.float32 else on_int)(builder, values[0])

    type_callable(primitive)(lambda _: typer)
    lower_builtin(primitive, types.Any)(lower)


def _absolute(builder: Any, value: Any) -> Any:
    return builder.select(builder.icmp_signed("<", value, _INT(0)), builder.neg(value), value)


def _teach_binary(operation: Any, primitive: Any) -> None:
    def signature_for(typing: Any, left: Any, right: Any) -> Any:
        if not (isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS)):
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
            return builder.select(builder.icmp_signed("==", right, _INT(-1)), builder.neg(left), result)
        return result

    type_callable(primitive)(lambda typing: lambda left, right: signature_for(typing, left, right))
    lower_builtin(primitive, types.Any, types.Any)(lower)


def _shift_left(builder: Any, value: Any, count: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", count, _INT(32)), builder.shl(value, count), _INT(0))


def _shift_right(builder: Any, value: Any, count: Any) -> Any:
    return builder.ashr(value, builder.select(builder.icmp_unsigned("<", count, _INT(32)), count, _INT(31)))


# Numba's own leave an overflow, or a shift by 32 or more, undefined.
_WRAPPING: dict[Any, Any] = {
    operator.add: ir.IRBuilder.add, operator.sub: ir.IRBuilder.sub, operator.mul: ir.IRBuilder.mul,
    operator.lshift: _shift_left, operator.rshift: _shift_right,
}  # fmt: skip


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if isinstance(wanted, types.BaseTuple) and kind != wanted:
        items = zip(cgutils.unpack_tuple(builder, value), kind, wanted, strict=True)
        return context.make_tuple(builder, wanted, [_convert(context, builder, *item) for item in items])
    if wanted == types.int32:
        return _as_int(context, builder, value, kind)
    return context.cast(builder, value, kind, wanted)


def _converts(kind: Any, wanted: Any) -> bool:
    if not isinstance(wanted, types.BaseTuple):
        return isinstance(kind, _NUMBERS)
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
    value = _convert(context, builder, values[0], signature.args[0], signature.return_type)
    return borrowed(context, builder, signature.return_type, value)


@lower_builtin(scalars.replace_field, types.BaseNamedTuple, types.StringLiteral, types.Any)
def _lower_replace_field(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    record, name, kind = signature.args
    index = record.fields.index(name.literal_value)
    return builder.insert_value(values[0], _convert(context, builder, values[2], kind, record[index]), index)


_teach(scalars.to_float, _as_float, types.float32, lambda _, value: value)
_teach(scalars.to_int, _as_int, types.int32, lambda _, value: value)
_teach(scalars.sqrt, _as_float, types.float32, _llvm("sqrt"))
_teach(scalars.round_down, _as_float, types.float32, _llvm("floor"))
_teach(scalars.round_even, _as_float, types.float32, _llvm("rint"))
_teach(scalars.copysign, _as_float, types.float32, _llvm("copysign"), arity=2)
_teach(scalars.power_of_two, _as_int, types.float32, _power_of_two)
_teach(scalars.exponent_of, _as_float, types.int32, _exponent_of)
_teach_sign(scalars.neg, ir.IRBuilder.neg, ir.IRBuilder.fneg)
_teach_sign(scalars.absolute, _absolute, _llvm("fabs"))
for _operation, _primitive in scalars.BINARY.items():
    _teach_binary(_operation, _primitive)
