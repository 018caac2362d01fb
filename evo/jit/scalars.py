"""Machine versions of the primitives in `sims.float32.scalars`. Importing this module teaches them to Numba."""

import operator
from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from evo.jit.addresses import IR_FLOAT, IR_INT
from evo.jit.aliases import Context, Signature, Typer, Typing, Values
from evo.jit.internals import borrowed
from evo.jit.records import NUMBERS, as_int, convert, enum_of
from sims.float32 import scalars
from sims.float32.scalars import Operator

_Emit = Callable[..., ir.Value]  # from a builder and operands to a result


def _as_float(context: Context, builder: ir.IRBuilder, value: ir.Value, kind: types.Type) -> ir.Value:
    return context.cast(builder, value, kind, types.float32)


def _llvm(name: str) -> _Emit:
    def emit(builder: ir.IRBuilder, *values: ir.Value) -> ir.Value:
        signature = ir.FunctionType(IR_FLOAT, [IR_FLOAT] * len(values))
        return builder.call(builder.module.declare_intrinsic(f"llvm.{name}", [IR_FLOAT], signature), values)

    return emit


def _power_of_two(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    return builder.bitcast(builder.shl(builder.add(exponent, IR_INT(127)), IR_INT(23)), IR_FLOAT)


def _exponent_of(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.sub(builder.ashr(builder.bitcast(value, IR_INT), IR_INT(23)), IR_INT(127))


def _teach(primitive: Operator, cast: _Emit, result: types.Type, emit: _Emit, arity: int = 1) -> None:
    def typer(*kinds: types.Type) -> types.Type | Signature | None:
        return result if all(isinstance(kind, NUMBERS) for kind in kinds) else None

    def lower(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return emit(builder, *(cast(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    type_callable(primitive)(lambda _: (lambda a: typer(a)) if arity == 1 else (lambda a, b: typer(a, b)))
    lower_builtin(primitive, *[types.Any] * arity)(lower)


def _teach_sign(primitive: Operator, on_int: _Emit, on_float: _Emit) -> None:
    def typer(value: types.Type) -> types.Type | Signature | None:
        kind = types.float32 if isinstance(value, types.Float) else types.int32
        return kind(kind) if isinstance(value, NUMBERS) else None

    def lower(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return (on_float if signature.return_type == types.float32 else on_int)(builder, values[0])

    type_callable(primitive)(lambda _: typer)
    lower_builtin(primitive, types.Any)(lower)


def _absolute(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return builder.select(builder.icmp_signed("<", value, IR_INT(0)), builder.neg(value), value)


def binary_signature(
    typing: Typing, operation: Operator, left: types.Type, right: types.Type, whole: types.Type, real: types.Type
) -> Signature | None:
    """Return the signature of an operator that computes ints as the type `whole`, and floats as `real`."""
    if (enum_of(left) or enum_of(right)) and (left != right or operation not in (operator.eq, operator.ne)):
        return None
    if not (isinstance(left, NUMBERS) and isinstance(right, NUMBERS)):
        return typing.resolve_function_type(operation, (left, right), {})
    kind = types.int64 if operation in scalars.COMPARISONS else whole
    if operation is operator.truediv or isinstance(left, types.Float) or isinstance(right, types.Float):
        kind = real
        if operation in (*scalars.LOGICAL, *scalars.SHIFTS):
            return None
    elif operation in scalars.LOGICAL and isinstance(left, types.Boolean) and isinstance(right, types.Boolean):
        kind = types.boolean
    return (types.boolean if operation in scalars.COMPARISONS else kind)(kind, kind)


def emit_binary(
    context: Context, builder: ir.IRBuilder, operation: Operator, signature: Signature, values: Values
) -> ir.Value:
    """Emit an operator whose ints wrap around."""
    (left, right), kind = values, signature.args[0]
    if operation in (min, max):
        # Python's rule: the first operand, unless the second is strictly beyond it.
        compare = builder.fcmp_ordered if kind == types.float32 else builder.icmp_signed
        return builder.select(compare("<" if operation is min else ">", right, left), right, left)
    on_ints = isinstance(kind, types.Integer) and kind == signature.args[1]
    if on_ints and operation in _WRAPPING:
        return _WRAPPING[operation](builder, left, right)
    result = context.get_function(operation, signature)(builder, values)
    if on_ints and operation is operator.floordiv:
        return builder.select(builder.icmp_signed("==", right, right.type(-1)), builder.neg(left), result)
    return result


def _teach_binary(operation: Operator, primitive: Operator) -> None:
    def typer(typing: Typing) -> Typer:
        return lambda left, right: binary_signature(typing, operation, left, right, types.int32, types.float32)

    def lower(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return emit_binary(context, builder, operation, signature, values)

    type_callable(primitive)(typer)
    lower_builtin(primitive, types.Any, types.Any)(lower)


def _shift_left(builder: ir.IRBuilder, value: ir.Value, count: ir.Value) -> ir.Value:
    in_range = builder.icmp_unsigned("<", count, count.type(count.type.width))
    return builder.select(in_range, builder.shl(value, count), count.type(0))


def _shift_right(builder: ir.IRBuilder, value: ir.Value, count: ir.Value) -> ir.Value:
    last = count.type(count.type.width - 1)
    return builder.ashr(value, builder.select(builder.icmp_unsigned("<", count, last), count, last))


# Numba's own operators leave an overflow, or a shift by the whole width or more, undefined.
_WRAPPING: dict[Operator, _Emit] = {
    operator.add: ir.IRBuilder.add, operator.sub: ir.IRBuilder.sub, operator.mul: ir.IRBuilder.mul,
    operator.lshift: _shift_left, operator.rshift: _shift_right,
}  # fmt: skip


def _converts(kind: types.Type, wanted: types.Type) -> bool:
    if not isinstance(wanted, types.BaseTuple):
        return isinstance(kind, NUMBERS)
    shaped = isinstance(kind, types.BaseTuple) and len(kind) == len(wanted) and all(map(_converts, kind, wanted))
    return shaped and getattr(kind, "instance_class", None) is getattr(wanted, "instance_class", None)


def _common(typing: Typing, kinds: list[types.Type]) -> types.Type | None:
    """One type for all of these, or None. Ints among float32s become float32s."""
    if len(set(kinds)) > 1 and all(isinstance(kind, types.BaseAnonymousTuple) for kind in kinds):
        columns = [_common(typing, list(column)) for column in zip(*kinds, strict=False)]
        return types.Tuple(columns) if len(set(map(len, kinds))) == 1 and None not in columns else None
    common = typing.unify_types(*map(types.unliteral, kinds))
    return types.float32 if common == types.float64 and types.float64 not in kinds else common


@type_callable(scalars.alike)
def _type_alike(typing: Typing) -> Typer:
    def typer(items: types.Type) -> types.Type | Signature | None:
        common = _common(typing, list(items)) if isinstance(items, types.BaseTuple) and len(items) else None
        return items if common is None else types.UniTuple(common, len(items))

    return typer


@type_callable(scalars.unnamed)
def _type_unnamed(_: Typing) -> Typer:
    return lambda items: types.Tuple(list(items)) if isinstance(items, types.BaseTuple) else items


@type_callable(scalars.joined)
def _type_joined(_: Typing) -> Typer:
    def typer(pieces: types.Type) -> types.Type | Signature | None:
        tuples = all(isinstance(piece, types.BaseTuple) for piece in pieces)
        return types.Tuple([types.unliteral(item) for piece in pieces for item in piece]) if tuples else None

    return typer


@lower_builtin(scalars.joined, types.Any)
def _lower_joined(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    items = [
        item for piece in cgutils.unpack_tuple(builder, values[0]) for item in cgutils.unpack_tuple(builder, piece)
    ]
    return borrowed(context, builder, signature.return_type, context.make_tuple(builder, signature.return_type, items))


def _calls(typing: Typing, function: types.Type, columns: types.Type, extras: types.Type) -> list[Signature]:
    """Return the signature of each call that `mapped` makes."""
    rows = ((types.int32, *row, *extras) for row in zip(*columns, strict=False))
    return [typing.resolve_function_type(function, tuple(map(types.unliteral, row)), {}) for row in rows]


@type_callable(scalars.mapped)
def _type_mapped(typing: Typing) -> Typer:
    def typer(function: types.Type, columns: types.Type, extras: types.Type) -> types.Type | Signature | None:
        if not all(isinstance(column, types.BaseTuple) for column in columns):
            return None
        return types.Tuple([call.return_type for call in _calls(typing, function, columns, extras)])

    return typer


@lower_builtin(scalars.mapped, types.Any, types.Any, types.Any)
def _lower_mapped(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    columns = [cgutils.unpack_tuple(builder, column) for column in cgutils.unpack_tuple(builder, values[1])]
    extras, results = cgutils.unpack_tuple(builder, values[2]), []
    for at, call in enumerate(_calls(context.typing_context, *signature.args)):
        arguments = IR_INT(at), *(column[at] for column in columns), *extras
        results.append(context.get_function(signature.args[0], call)(builder, arguments))
    return context.make_tuple(builder, signature.return_type, results)


@type_callable(scalars.same)
def _type_same(_: Typing) -> Typer:
    def typer(left: types.Type, right: types.Type) -> types.Type | Signature | None:
        if isinstance(left, NUMBERS) and isinstance(right, NUMBERS):
            kind = types.float32 if types.float32 in (left, right) else types.int64
            return types.boolean(kind, kind)
        return types.boolean if left == right else None

    return typer


@lower_builtin(scalars.same, types.Any, types.Any)
def _lower_same(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    if enum_of(signature.args[0]):
        return builder.icmp_signed("==", *(builder.extract_value(value, 0) for value in values))
    return context.get_function(operator.is_, signature)(builder, values)


@type_callable(scalars.as_outcome)
def _type_as_outcome(_: Typing) -> Typer:
    return lambda value: types.int32 if isinstance(value, types.Boolean) else value


@lower_builtin(scalars.as_outcome, types.Any)
def _lower_as_outcome(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    return IR_INT(scalars.NO_OUTCOME) if isinstance(signature.args[0], types.Boolean) else values[0]


@lower_builtin(scalars.alike, types.Any)
@lower_builtin(scalars.unnamed, types.Any)
def _lower_retyping(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    value = convert(context, builder, values[0], signature.args[0], signature.return_type)
    return borrowed(context, builder, signature.return_type, value)


def teach_replace_field(primitive: Operator, *, checked: bool) -> None:
    def typer(record: types.Type, name: types.Type, value: types.Type) -> types.Type | None:
        fields = getattr(record, "fields", ())
        known = getattr(name, "literal_value", None) in fields
        return record if known and _converts(value, record[fields.index(name.literal_value)]) else None

    def lower(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        record, name, kind = signature.args
        index = record.fields.index(name.literal_value)
        value = convert(context, builder, values[2], kind, record[index], checked)
        return builder.insert_value(values[0], value, index)

    type_callable(primitive)(lambda _: typer)
    lower_builtin(primitive, types.BaseNamedTuple, types.StringLiteral, types.Any)(lower)


teach_replace_field(scalars.replace_field, checked=False)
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
