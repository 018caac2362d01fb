"""Machine versions of the primitives in `sims.scalars`. Importing this module teaches them to Numba."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from sims import scalars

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


def _teach_binary(operation: Any, primitive: Any) -> None:
    def signature_for(typing: Any, left: Any, right: Any) -> Any:
        if not (isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS)):
            return typing.resolve_function_type(operation, (left, right), {})
        kind = types.int32
        if operation is operator.truediv or isinstance(left, types.Float) or isinstance(right, types.Float):
            kind = types.float32
            if operation in (*scalars.LOGICAL, operator.lshift, operator.rshift):
                return None
        elif operation in scalars.LOGICAL and isinstance(left, types.Boolean) and isinstance(right, types.Boolean):
            kind = types.boolean
        return kind(kind, kind)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = values
        if operation in (min, max):
            # Python's rule: the first operand, unless the second is strictly beyond it.
            compare = builder.fcmp_ordered if signature.return_type == types.float32 else builder.icmp_signed
            return builder.select(compare("<" if operation is min else ">", right, left), right, left)
        return context.get_function(operation, signature)(builder, values)

    type_callable(primitive)(lambda typing: lambda left, right: signature_for(typing, left, right))
    lower_builtin(primitive, types.Any, types.Any)(lower)


@type_callable(scalars.replace_field)
def _type_replace_field(_: Any) -> Any:
    def typer(record: Any, name: Any, value: Any) -> Any:
        return record if getattr(name, "literal_value", None) in getattr(record, "fields", ()) else None

    return typer


@lower_builtin(scalars.replace_field, types.BaseNamedTuple, types.StringLiteral, types.Any)
def _lower_replace_field(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    record, name, kind = signature.args
    index = record.fields.index(name.literal_value)
    return builder.insert_value(values[0], context.cast(builder, values[2], kind, record[index]), index)


_teach(scalars.to_float, _as_float, types.float32, lambda _, value: value)
_teach(scalars.to_int, _as_int, types.int32, lambda _, value: value)
_teach(scalars.sqrt, _as_float, types.float32, _llvm("sqrt"))
_teach(scalars.round_down, _as_float, types.float32, _llvm("floor"))
_teach(scalars.round_even, _as_float, types.float32, _llvm("rint"))
_teach(scalars.copysign, _as_float, types.float32, _llvm("copysign"), arity=2)
_teach(scalars.power_of_two, _as_int, types.float32, _power_of_two)
_teach(scalars.exponent_of, _as_float, types.int32, _exponent_of)
for _operation, _primitive in scalars.BINARY.items():
    _teach_binary(_operation, _primitive)
