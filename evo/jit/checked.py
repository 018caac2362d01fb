"""Machine versions of the primitives in `sims.float32.checked`. Importing this module teaches them to Numba.

A division by zero raises through Numba's "python" error model, which every checked function is compiled with.
"""

import math
import operator
from typing import NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evo.jit.addresses import IR_INT, IR_LONG
from evo.jit.aliases import Context, Signature, Typing, Values
from evo.jit.internals import raise_unless
from evo.jit.records import NUMBERS, WHOLE, checked_int, truncated
from evo.jit.scalars import binary_signature, emit_binary, teach_replace_field
from sims.float32 import checked
from sims.float32.scalars import SHIFTS, Operator

_LARGEST_EXPONENT = 0x10000  # above it, Numba computes a power of ints in floats


class Deferred(NamedTuple):
    """What a deferred operator gives."""

    low_bits: int
    overflowed: bool


def _is_deferred(kind: types.Type) -> bool:
    return getattr(kind, "instance_class", None) is Deferred


def _value_type(kind: types.Type) -> types.Type:
    return kind[0] if _is_deferred(kind) else kind


def _is_negative(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.icmp_signed("<", value, value.type(0))


def _magnitude(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.call(builder.module.declare_intrinsic("llvm.fabs", [value.type]), [value])


def _require_below(context: Context, builder: ir.IRBuilder, value: ir.Value, limit: float) -> None:
    raise_unless(context, builder, builder.fcmp_ordered("<", _magnitude(builder, value), value.type(limit)), ValueError)


def _overflows(builder: ir.IRBuilder, operation: Operator, a: ir.Value, b: ir.Value, result: ir.Value) -> ir.Value:
    """Emit whether `result`, which wraps around, differs from Python's. LLVM's own tests would not run in lanes."""
    if operation is operator.add:
        return _is_negative(builder, builder.and_(builder.xor(a, result), builder.xor(b, result)))
    if operation is operator.sub:
        return _is_negative(builder, builder.and_(builder.xor(a, result), builder.xor(a, b)))
    if operation is operator.mul and a.type == IR_INT:
        product = builder.mul(builder.sext(a, IR_LONG), builder.sext(b, IR_LONG))
        return builder.icmp_signed("!=", product, builder.sext(result, IR_LONG))
    if operation is operator.mul:
        return builder.extract_value(builder.smul_with_overflow(a, b), 1)
    if operation is operator.lshift:
        last = a.type(a.type.width - 1)
        return builder.icmp_signed(
            "!=", a, builder.ashr(result, builder.select(builder.icmp_unsigned("<", b, last), b, last))
        )
    if operation is operator.floordiv:
        return _is_negative(builder, builder.and_(builder.and_(a, b), result))
    if operation is operator.pow:
        base, exponent = (builder.sitofp(each, ir.DoubleType()) for each in (a, b))
        power = builder.call(builder.module.declare_intrinsic("llvm.pow", [base.type]), [base, exponent])
        too_large = builder.fcmp_ordered(">", _magnitude(builder, power), base.type(0.999 * 2**63))
        return builder.or_(too_large, builder.icmp_unsigned(">", b, b.type(_LARGEST_EXPONENT)))
    return cgutils.false_bit


def _operand(context: Context, builder: ir.IRBuilder, value: ir.Value, kind: types.Type, whole: types.Type) -> Values:
    """Emit an operand's low bits, and whether those are not all of it."""
    if _is_deferred(kind):
        return cgutils.unpack_tuple(builder, value)
    return truncated(context, builder, value, kind, whole)


def _teach_binary(operation: Operator, primitive: Operator, whole: types.Type, *, deferred: bool) -> None:
    def typer(typing: Typing, left: types.Type, right: types.Type) -> Signature | None:
        kinds = _value_type(left), _value_type(right)
        real = types.float32 if whole == types.int32 or types.float32 in kinds else types.float64
        signature = binary_signature(typing, operation, *kinds, whole, real)
        if not (signature and all(isinstance(kind, WHOLE) for kind in kinds)) or signature.return_type == types.boolean:
            return signature
        result = types.NamedTuple([whole, types.boolean], Deferred) if deferred else signature.return_type
        return result(types.unliteral(left), types.unliteral(right))

    def lower(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        result_type = _value_type(signature.return_type)
        if result_type == whole and all(isinstance(_value_type(kind), WHOLE) for kind in signature.args):
            return on_ints(context, builder, signature, values)
        if isinstance(result_type, types.Float) and isinstance(signature.args[0], WHOLE):  # int / int
            values = [context.cast(builder, *pair, result_type) for pair in zip(values, signature.args, strict=True)]
            for value in values if whole == types.int64 else ():
                _require_below(context, builder, value, 2.0**53)  # Python would divide before it rounds.
            signature = result_type(result_type, result_type)
        result = emit_binary(context, builder, operation, signature, values)
        if operation is operator.pow:
            _require_below(context, builder, result, math.inf)
        return result

    def on_ints(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        operands = [_operand(context, builder, *pair, whole) for pair in zip(values, signature.args, strict=True)]
        (a, a_overflowed), (b, b_overflowed) = operands
        if operation in SHIFTS:
            raise_unless(
                context, builder, builder.not_(builder.or_(b_overflowed, _is_negative(builder, b))), ValueError
            )
        result = emit_binary(context, builder, operation, whole(whole, whole), (a, b))
        overflowed = builder.or_(builder.or_(a_overflowed, b_overflowed), _overflows(builder, operation, a, b, result))
        if operation is operator.and_:  # An operand that fits and is not negative clears the other's high bits.
            for value, own_overflow in operands:
                overflowed = builder.and_(overflowed, builder.or_(own_overflow, _is_negative(builder, value)))
        if deferred:
            return context.make_tuple(builder, signature.return_type, [result, overflowed])
        raise_unless(context, builder, builder.not_(overflowed), OverflowError)
        return result

    type_callable(primitive)(lambda typing: lambda left, right: typer(typing, left, right))
    lower_builtin(primitive, types.Any, types.Any)(lower)


def _teach_sign(primitive: Operator, whole: types.Type, *, absolute: bool) -> None:
    def typer(value: types.Type) -> types.Type | None:
        if isinstance(value, types.Float):
            return types.float32(types.float32) if whole == types.int32 else value
        return whole if isinstance(value, WHOLE) else None

    def lower(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        if signature.return_type != whole:
            return _magnitude(builder, values[0]) if absolute else builder.fneg(values[0])
        value = checked_int(context, builder, values[0], signature.args[0], whole)
        raise_unless(context, builder, builder.icmp_signed("!=", value, value.type(whole.minval)), OverflowError)
        negated = builder.neg(value)
        return builder.select(_is_negative(builder, value), negated, value) if absolute else negated

    type_callable(primitive)(lambda _: typer)
    lower_builtin(primitive, types.Any)(lower)


def _teach_to_int(primitive: Operator, whole: types.Type) -> None:
    def lower(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return checked_int(context, builder, values[0], signature.args[0], whole)

    type_callable(primitive)(lambda _: lambda value: whole if isinstance(value, NUMBERS) else None)
    lower_builtin(primitive, types.Any)(lower)


@lower_builtin(checked.low_bits, types.Any)
def _lower_low_bits(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    return builder.extract_value(values[0], 0) if _is_deferred(signature.args[0]) else values[0]


@lower_builtin(checked.finite, types.Any)
def _lower_finite(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    _require_below(context, builder, values[0], math.inf)
    return values[0]


type_callable(checked.low_bits)(lambda _: lambda value: _value_type(value))
type_callable(checked.finite)(lambda _: lambda value: value if isinstance(value, types.Float) else None)
teach_replace_field(checked.replace_field, checked=True)
for _own, _whole in ((checked.NARROW, types.int32), (checked.WIDE, types.int64)):
    for _operation, _primitive in _own.binary.items():
        _teach_binary(_operation, _primitive, _whole, deferred=False)
    for _operation, _primitive in _own.deferred.items():
        _teach_binary(_operation, _primitive, _whole, deferred=True)
    _teach_sign(_own.neg, _whole, absolute=False)
    _teach_sign(_own.absolute, _whole, absolute=True)
    _teach_to_int(_own.to_int, _whole)
