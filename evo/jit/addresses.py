"""Intrinsics for plain addresses: reading the memory there, calling a routine, and atomic operations."""

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from evo.jit.aliases import Compiled, Context, Overload, Signature, Typing, Values

IR_FLOAT, IR_INT, IR_LONG = ir.FloatType(), ir.IntType(32), ir.IntType(64)
IR_ROUTINE = ir.FunctionType(IR_LONG, [IR_LONG] * 3)


def pointer_at(builder: ir.IRBuilder, address: ir.Value, kind: ir.Type, index: ir.Value | int = 0) -> ir.Value:
    """Emit a pointer to item `index` of an array of `kind` at an address."""
    index = IR_LONG(index) if isinstance(index, int) else index
    return builder.gep(builder.inttoptr(address, kind.as_pointer()), [index], inbounds=True)


def keep_apart(access: ir.Instruction, memory: str) -> ir.Instruction:
    """Tell LLVM that this load or store never aliases one of another `memory`, so that it can vectorise table reads."""
    module = access.module
    kind = module.add_metadata([memory, module.add_metadata(["evoduel"]), IR_LONG(0)])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, IR_LONG(0)]))
    return access


def _pointer_to(element: types.Type) -> Compiled:
    @intrinsic
    def pointer(typing: Typing, address: types.Type) -> Overload:
        def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
            return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(types.int64), emit

    return pointer


floats, ints, longs = _pointer_to(types.float32), _pointer_to(types.int32), _pointer_to(types.int64)


@intrinsic
def record_at(typing: Typing, address: types.Type, dtype: types.Type) -> Overload:
    """The record of this NumPy dtype at an address. Its fields are read and written in place."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.inttoptr(values[0], context.get_value_type(dtype.dtype))

    return dtype.dtype(types.int64, dtype), emit


@intrinsic
def records_at(typing: Typing, address: types.Type, count: types.Type, dtype: types.Type) -> Overload:
    """An array of such records, or of numbers. `numba.carray` would compile a function of its own for each dtype."""
    kind = types.Array(dtype.dtype, 1, "C")

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        array = context.make_array(kind)(context, builder)
        size = IR_LONG(context.get_abi_sizeof(context.get_data_type(dtype.dtype)))
        data = builder.inttoptr(values[0], array.data.type)
        context.populate_array(array, data=data, shape=[values[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(types.int64, types.int64, dtype), emit


@intrinsic
def call(typing: Typing, function: types.Type, a: types.Type, b: types.Type, c: types.Type) -> Overload:
    """Call the routine at an address. Every routine takes three 64-bit integers and returns one."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.call(builder.inttoptr(values[0], IR_ROUTINE.as_pointer()), values[1:])

    return types.int64(*[types.int64] * 4), emit


@intrinsic
def swap_if(typing: Typing, address: types.Type, expected: types.Type, new: types.Type) -> Overload:
    """Atomically replace the int64 at an address if it is as expected, and say whether it was."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.extract_value(
            builder.cmpxchg(pointer_at(builder, values[0], IR_LONG), *values[1:], "monotonic"), 1
        )

    return types.boolean(*[types.int64] * 3), emit


@intrinsic
def peek(typing: Typing, address: types.Type) -> Overload:
    """Read an int64 that another thread may write."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.load_atomic(pointer_at(builder, values[0], IR_LONG), "monotonic", 8)

    return types.int64(types.int64), emit
