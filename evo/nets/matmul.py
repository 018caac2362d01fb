"""Matrix products as machine code, made for one shape at a time.

Each element is one chain of fused multiply-adds in the order of k. IEEE 754 specifies that exactly, so the bits do
not depend on the CPU or on the tiling, as a BLAS's would.
"""

import enum
import functools
from collections.abc import Callable
from typing import NamedTuple

from llvmlite import ir

from evo.jit.addresses import IR_FLOAT, IR_INT, IR_LONG, IR_ROUTINE, pointer_at
from evo.jit.assembling import machine_code
from evo.jit.internals import HAS_AVX512

_WIDTH = 16 if HAS_AVX512 else 8  # floats in a register
_VECTOR = ir.VectorType(IR_FLOAT, _WIDTH)
# Rows of C by vectors of C that are summed together. They must fit in the registers.
_TILES = ((4, 4), (8, 3), (8, 2), (8, 1)) if HAS_AVX512 else ((6, 2), (8, 1))

Values = list[ir.Value]


class Start(enum.Enum):
    """What the product is added to."""

    ZERO = enum.auto()
    BIAS = enum.auto()  # the row after B's last
    C = enum.auto()


class Product(NamedTuple):
    """C (m, n) = A (m, k) times B (k, n). Strides count floats. The lines of B and C are padded to multiples of 16."""

    m: int
    n: int
    k: int
    a_strides: tuple[int, int]  # from row to row, and from column to column
    b_stride: int
    c_stride: int
    start: Start = Start.ZERO
    ceiling: float | None = None  # C is then held within 0 and this; infinity makes that a ReLU
    gate: int | None = None  # or else it is zeroed wherever the value this many floats further on is at those limits


@functools.lru_cache(maxsize=1024)
def matmul(product: Product) -> int:
    """Return the address of a routine `(c, a, b)`."""
    function = ir.Function(ir.Module(), IR_ROUTINE, "matmul")
    builder = ir.IRBuilder(function.append_basic_block())
    vectors, first_vector = -(-product.n // _WIDTH), 0
    for height, width in _TILES:
        columns, whole = (vectors - first_vector) // width, product.m // height
        for first_row, rows, count in ((0, height, whole), (whole * height, product.m % height, 1)):
            if columns and rows and count:
                _tiles(builder, product, (first_row, rows, count), (first_vector, width, columns))
        first_vector += columns * width
    builder.ret(IR_LONG(0))
    return machine_code(function)


def _loop(builder: ir.IRBuilder, count: int, carried: Values, body: Callable[[ir.Value, Values], Values]) -> Values:
    """Emit `carried = body(index, carried)` for each index below `count`, which is 1 or more."""
    before, inside = builder.block, builder.append_basic_block()
    builder.branch(inside)
    builder.position_at_end(inside)
    phis = [builder.phi(value.type) for value in (IR_LONG(0), *carried)]
    following = [builder.add(phis[0], IR_LONG(1)), *body(phis[0], phis[1:])]
    for phi, first, later in zip(phis, (IR_LONG(0), *carried), following, strict=True):
        phi.add_incoming(first, before)
        phi.add_incoming(later, builder.block)
    after = builder.append_basic_block()
    builder.cbranch(builder.icmp_signed("<", following[0], IR_LONG(count)), inside, after)
    builder.position_at_end(after)
    return following[1:]


def _tiles(builder: ir.IRBuilder, product: Product, down: tuple[int, int, int], across: tuple[int, int, int]) -> None:
    """`down` and `across` are each where the first tile begins, a tile's size, and how many there are."""
    c, a, b = builder.function.args

    def moved(address: ir.Value, index: ir.Value, first: int, size: int, stride: int) -> ir.Value:
        return builder.add(
            address, builder.add(builder.mul(index, IR_LONG(4 * size * stride)), IR_LONG(4 * first * stride))
        )

    def column(j: ir.Value, _: Values) -> Values:
        def tile(i: ir.Value, _: Values) -> Values:
            corner = moved(moved(c, j, *across[:2], _WIDTH), i, *down[:2], product.c_stride)
            operands = moved(a, i, *down[:2], product.a_strides[0]), moved(b, j, *across[:2], _WIDTH)
            _tile(builder, product, down[1], across[1], corner, *operands)
            return []

        return _loop(builder, down[2], [], tile)

    _loop(builder, across[2], [], column)


def _tile(
    builder: ir.IRBuilder, product: Product, height: int, width: int, c: ir.Value, a: ir.Value, b: ir.Value
) -> None:
    name, cells = f"llvm.fma.v{_WIDTH}f32", [(i, j) for i in range(height) for j in range(width)]
    fma = builder.module.globals.get(name) or ir.Function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), name)

    def at(address: ir.Value, floats: int) -> ir.Value:
        return pointer_at(builder, address, _VECTOR, floats // _WIDTH)

    def start(i: int, j: int) -> ir.Value:
        if product.start is Start.ZERO:
            return _VECTOR(None)
        where = at(c, i * product.c_stride + j * _WIDTH)
        return builder.load(at(b, product.k * product.b_stride + j * _WIDTH) if product.start is Start.BIAS else where)

    def accumulate(k: ir.Value, sums: Values) -> Values:
        a_k = builder.add(a, builder.mul(k, IR_LONG(4 * product.a_strides[1])))
        b_k = builder.add(b, builder.mul(k, IR_LONG(4 * product.b_stride)))
        vectors, added = [builder.load(at(b_k, j * _WIDTH), align=4 * _WIDTH) for j in range(width)], []
        for i in range(height):
            single = builder.load(pointer_at(builder, a_k, IR_FLOAT, i * product.a_strides[0]))
            spread = builder.insert_element(_VECTOR(ir.Undefined), single, IR_INT(0))
            spread = builder.shuffle_vector(spread, spread, ir.VectorType(IR_INT, _WIDTH)(None))
            added += [builder.call(fma, [spread, vectors[j], sums[i * width + j]]) for j in range(width)]
        return added

    zero = _VECTOR(None)
    for (i, j), total in zip(
        cells, _loop(builder, product.k, [start(*cell) for cell in cells], accumulate), strict=True
    ):
        offset = i * product.c_stride + j * _WIDTH
        if product.ceiling is not None:
            top = _VECTOR([product.ceiling] * _WIDTH)
            if product.gate is None:  # A NaN passes, so that it is noticed.
                total = builder.select(builder.fcmp_ordered("<", total, zero), zero, total)
                total = builder.select(builder.fcmp_ordered(">", total, top), top, total)
            else:
                value = builder.load(at(c, offset + product.gate), align=4 * _WIDTH)
                within = builder.and_(builder.fcmp_ordered(">", value, zero), builder.fcmp_ordered("<", value, top))
                total = builder.select(within, total, zero)
        builder.store(total, at(c, offset), align=4 * _WIDTH)
