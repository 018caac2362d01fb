"""A game's records and Enums in machine code, and their way to and from flat numbers.

An IntEnum is its member's value. Another Enum that a game's fields hold is a record of its member's position, so
that whatever would treat it as a number fails to compile.
"""

import collections
import enum
import functools
from collections.abc import Callable, Iterator, Sequence

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic

from evo.jit.addresses import IR_FLOAT, IR_INT
from evo.jit.aliases import Compiled, Context, Overload, Signature, Typing, Values
from evo.jit.internals import raise_unless
from sims.controls import THRESHOLD, Control, Kind
from sims.float32 import records
from sims.float32.records import Annotation, RecordType
from sims.float32.scalars import INT_LIMIT, Value, to_int

WHOLE = (types.Integer, types.Boolean)
NUMBERS = (*WHOLE, types.Float)
OWN_REASON = "Cannot compile: "  # marks our own sentence within Numba's report

Enums = frozenset[type[enum.Enum]]  # those that are held as positions
_MACHINE_TYPES = {float: types.float32, int: types.int32, bool: types.boolean}


@functools.cache
def _member_record(kind: type[enum.Enum]) -> RecordType:
    make: Callable[[str, str], RecordType] = collections.namedtuple
    record = make(kind.__name__, "position_")
    record.enum_ = kind
    return record


def enum_of(kind: types.Type) -> type[enum.Enum] | None:
    """Return the Enum whose members have this machine type, if there is one."""
    return getattr(getattr(kind, "instance_class", None), "enum_", None)


def _is_positional(kind: type[enum.Enum], enums: Enums) -> bool:
    return kind in enums or not (issubclass(kind, str) or all(isinstance(each.value, int | float) for each in kind))


def machine_value(value: object, enums: Enums, *, in_record: bool = False) -> Value:
    """Return a constant with its Enum members as machine code holds them."""
    if isinstance(value, enum.Enum):
        if _is_positional(type(value), enums):
            return _member_record(type(value))(np.int32(tuple(type(value)).index(value)))
        plain = np.float32(value.value) if isinstance(value.value, float) else value.value
        return np.int32(to_int(value)) if in_record else plain
    if not isinstance(value, tuple):
        return value
    is_record = records.is_record(type(value))
    items = [machine_value(item, enums, in_record=in_record or is_record) for item in value]
    return type(value)(*items) if is_record else tuple(items)


def as_int(context: Context, builder: ir.IRBuilder, value: ir.Value, kind: types.Type) -> ir.Value:
    """Emit `sims.float32.scalars.to_int`."""
    if not isinstance(kind, types.Float):
        return context.cast(builder, value, kind, types.int32)
    # Converting a float that is out of range is undefined in LLVM.
    value, low, high = context.cast(builder, value, kind, types.float32), IR_FLOAT(-INT_LIMIT), IR_FLOAT(INT_LIMIT)
    value = builder.select(builder.fcmp_ordered(">", value, low), value, low)
    return builder.fptosi(builder.select(builder.fcmp_ordered("<", value, high), value, high), IR_INT)


def truncated(context: Context, builder: ir.IRBuilder, value: ir.Value, kind: types.Type, whole: types.Type) -> Values:
    """Emit an int or a bool as the type `whole`, and whether that changes its value."""
    result = context.cast(builder, value, kind, whole)
    if isinstance(kind, types.Boolean) or kind.bitwidth < whole.bitwidth:
        return result, cgutils.false_bit
    changed = builder.icmp_signed("!=", builder.sext(result, value.type), value)
    return result, changed if kind.signed else builder.or_(changed, builder.icmp_signed("<", value, value.type(0)))


def checked_int(
    context: Context, builder: ir.IRBuilder, value: ir.Value, kind: types.Type, whole: types.Type
) -> ir.Value:
    """Emit `int(value)`, which raises unless it fits the type `whole`."""
    if isinstance(kind, types.Float):
        size = builder.call(builder.module.declare_intrinsic("llvm.fabs", [value.type]), [value])
        raise_unless(context, builder, builder.fcmp_ordered("<", size, size.type(-whole.minval)), OverflowError)
        return builder.fptosi(value, context.get_value_type(whole))
    result, changed = truncated(context, builder, value, kind, whole)
    raise_unless(context, builder, builder.not_(changed), OverflowError)
    return result


def convert(
    context: Context,
    builder: ir.IRBuilder,
    value: ir.Value,
    kind: types.Type,
    wanted: types.Type,
    checked: bool = False,
) -> ir.Value:
    """Emit the cast of a number, or of each item of a tuple. With `checked`, an int that cannot hold it raises."""
    if isinstance(wanted, types.BaseTuple) and kind != wanted:
        items = zip(cgutils.unpack_tuple(builder, value), kind, wanted, strict=True)
        cast = [convert(context, builder, part, given, own, checked) for part, given, own in items]
        return context.make_tuple(builder, wanted, cast)
    if wanted == types.int32 and checked:
        result = checked_int(context, builder, value, kind, wanted)
        if isinstance(kind, types.Float):
            is_whole = builder.fcmp_ordered("==", builder.sitofp(result, value.type), value)
            raise_unless(context, builder, is_whole, ValueError)
        return result
    if wanted == types.int32:
        return as_int(context, builder, value, kind)
    return context.cast(builder, value, kind, wanted)


def leaf_types(kind: types.Type) -> list[types.Type]:
    """Return the type of each number and Enum member in a record."""
    is_branch = isinstance(kind, types.BaseTuple) and not enum_of(kind)
    return [leaf for item in kind for leaf in leaf_types(item)] if is_branch else [kind]


def leaves(builder: ir.IRBuilder, value: ir.Value, kind: types.Type) -> Iterator[tuple[ir.Value, types.Type]]:
    """Emit each number in a record, with its type. A member that is held as a position gives that."""
    if isinstance(kind, types.BaseTuple):
        for item in zip(cgutils.unpack_tuple(builder, value), kind, strict=True):
            yield from leaves(builder, *item)
    else:
        yield value, kind


def assembled(
    context: Context, builder: ir.IRBuilder, kind: types.Type, leaf: Callable[[types.Type], ir.Value]
) -> ir.Value:
    """Emit a record of this type, whose numbers `leaf` emits in their order."""
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [assembled(context, builder, item, leaf) for item in kind])
    return leaf(kind)


def chosen(builder: ir.IRBuilder, index: ir.Value, options: Sequence[ir.Value]) -> ir.Value:
    """Emit `options[index]` with no branch and no memory, so that it runs in lanes."""
    value = options[0]
    for at, option in enumerate(options[1:], 1):
        value = builder.select(builder.icmp_signed("==", index, index.type(at)), option, value)
    return value


def _refuse(reason: str) -> TypingError:
    return TypingError(OWN_REASON + reason)


def _field_type(annotation: Annotation, given: types.Type, enums: Enums, name: str) -> types.Type:
    """Return the machine type of a field that is given a value of this type."""
    if annotation in _MACHINE_TYPES or (records.is_enum(annotation) and not _is_positional(annotation, enums)):
        if isinstance(given, NUMBERS):
            return _MACHINE_TYPES.get(annotation, types.int32)
    elif records.is_enum(annotation):
        if enum_of(given) is annotation:
            return given
    elif isinstance(given, types.BaseTuple) and not enum_of(given):
        record = annotation if records.is_record(annotation) else None
        items = records.item_types(annotation, len(given))
        if len(items) != len(given):
            raise _refuse(f"{name} takes {len(items)} values, and is given {len(given)}")
        if record is None or getattr(given, "instance_class", record) is record:
            names = [f"{record.__name__}.{field}" for field in record._fields] if record else [name] * len(items)
            kinds = [_field_type(item, part, enums, own) for item, part, own in zip(items, given, names, strict=True)]
            return types.BaseTuple.from_types(kinds, record)
    raise _refuse(f"{name} must be {records.spelled(annotation)}, and is given {given}")


@functools.cache
def constructor(record: RecordType, enums: Enums, checked: bool = False) -> Compiled:
    """Return the machine version of `records.Constructor(record, checked)`."""

    @intrinsic
    def build(typing: Typing, items: types.Type) -> Overload:
        kind = _field_type(record, items, enums, record.__name__)
        return kind(items), lambda context, builder, _, values: convert(
            context, builder, values[0], items, kind, checked
        )

    return build


def _position(builder: ir.IRBuilder, value: ir.Value, kind: type[enum.Enum]) -> ir.Value:
    """Emit the position of the member that has this value, both as floats, or NaN."""
    position = IR_FLOAT(float("nan"))
    for at, member in enumerate(kind):
        position = builder.select(builder.fcmp_ordered("==", value, IR_FLOAT(member.value)), IR_FLOAT(at), position)
    return position


def _floats(width: int) -> types.Type:
    return types.UniTuple(types.float32, width)


def check_observation(seen: types.Type, fields: Sequence[type]) -> None:
    """Refuse a type that is not that of an observation with fields of these types."""
    kinds = leaf_types(seen)
    fits = (
        enum_of(kind) is field or (isinstance(kind, NUMBERS) and issubclass(field, int | float))
        for kind, field in zip(kinds, fields, strict=False)
    )
    if len(kinds) != len(fields) or not all(fits):
        raise _refuse("`observe` must return the game's observation, with the same lengths each time")


def observation_numbers(
    context: Context, builder: ir.IRBuilder, value: ir.Value, seen: types.Type, fields: Sequence[type]
) -> Iterator[ir.Value]:
    """Emit each of an observation's numbers, as a float."""
    for leaf, kind, field in zip(leaves(builder, value, seen), leaf_types(seen), fields, strict=True):
        number = context.cast(builder, *leaf, types.float32)
        yield _position(builder, number, field) if records.is_enum(field) and not enum_of(kind) else number


@functools.cache
def control_numbers(controls: tuple[Control, ...], width: int) -> Compiled:
    """Return the machine version of `Controls.numbers`, which gives NaN for what is no value of its control."""

    @intrinsic
    def numbers(typing: Typing, answer: types.Type) -> Overload:
        kinds = leaf_types(answer)
        fits = (
            isinstance(kind, NUMBERS) or (control.members and enum_of(kind) is type(control.members[0]))
            for kind, control in zip(kinds, controls, strict=False)
        )
        if len(kinds) != len(controls) or not all(fits):
            raise _refuse("a bot must return a value for each control, on every path")

        def number(
            context: Context, builder: ir.IRBuilder, control: Control, leaf: tuple[ir.Value, types.Type]
        ) -> ir.Value:
            if control.kind is Kind.BUTTON:
                return builder.uitofp(context.cast(builder, *leaf, types.boolean), IR_FLOAT)
            value = context.cast(builder, *leaf, types.float32)
            if control.kind is Kind.CHOICE:
                whole = as_int(context, builder, value, types.float32)
                exact = builder.fcmp_ordered("==", builder.sitofp(whole, IR_FLOAT), value)
                known = builder.and_(exact, builder.icmp_unsigned("<", whole, IR_INT(len(control.members))))
                return builder.select(known, value, IR_FLOAT(float("nan")))
            value = builder.select(builder.fcmp_ordered("<", value, IR_FLOAT(-1)), IR_FLOAT(-1), value)
            return builder.select(builder.fcmp_ordered(">", value, IR_FLOAT(1)), IR_FLOAT(1), value)

        def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
            pairs = zip(controls, leaves(builder, values[0], answer), strict=True)
            row = [number(context, builder, *pair) for pair in pairs]
            return context.make_tuple(builder, _floats(width), row + [IR_FLOAT(0)] * (width - len(row)))

        return _floats(width)(answer), emit

    return numbers


def from_numbers(like: Value, enums: Enums) -> Compiled:
    """Return the machine function from floats to a record or a member such as `like`. Further floats are ignored."""
    kind = numba.typeof(machine_value(records.for_machine(like), enums, in_record=True))

    @intrinsic
    def build(typing: Typing, numbers: types.Type) -> Overload:
        def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
            pairs = zip(cgutils.unpack_tuple(builder, values[0]), records.flatten(like).values(), strict=False)

            def leaf(wanted: types.Type) -> ir.Value:
                number, example = next(pairs)
                if wanted == types.boolean:
                    return builder.fcmp_ordered(">", number, IR_FLOAT(THRESHOLD))
                value = convert(context, builder, number, types.float32, wanted)
                if not isinstance(example, enum.Enum) or _is_positional(type(example), enums):
                    return value
                return chosen(builder, value, [IR_INT(to_int(member)) for member in type(example)])

            return assembled(context, builder, kind, leaf)

        return kind(numbers), emit

    return build
