"""The arithmetic limit of one core: without fused multiply-add as in the arena, and with it as in the learner."""

import time

import arrays
import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils

CHAINS = 12  # enough to hide the latency, and few enough for 16 registers
_HOST = binding.get_host_cpu_features()
LANES = 16 if _HOST.get("avx512f") and numba.config.CPU_NAME is None else 8 if _HOST.get("avx2") else 4


@numba.extending.intrinsic(prefer_literal=True)
def _chains(typing, rounds, data, fused):
    def emit(context, builder, signature, arguments):
        vector = ir.VectorType(ir.FloatType(), LANES)
        first = builder.bitcast(context.make_array(data)(context, builder, arguments[1]).data, vector.as_pointer())
        rows = [builder.gep(first, [ir.IntType(32)(row)]) for row in range(CHAINS + 2)]
        factor, term, *starts = (builder.load(row, align=4) for row in rows)
        chains = [cgutils.alloca_once_value(builder, start) for start in starts]
        fma = ir.Function(builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fma.v{LANES}f32")
        with cgutils.for_range(builder, arguments[0]):
            for chain in chains:
                if fused.literal_value:
                    builder.store(builder.call(fma, [builder.load(chain), factor, term]), chain)
                else:
                    builder.store(builder.fadd(builder.fmul(builder.load(chain), factor), term), chain)
        for chain, row in zip(chains, rows[2:], strict=True):
            builder.store(builder.load(chain), row, align=4)
        return context.get_dummy_value()

    return numba.none(numba.intp, data, fused), emit


@numba.njit("void(intp, float32[:, ::1])")
def _multiply_and_add(rounds, data):
    _chains(rounds, data, False)


@numba.njit("void(intp, float32[:, ::1])")
def _fused(rounds, data):
    _chains(rounds, data, True)


def operations_per_second(rounds: int = 20_000_000, *, fused: bool = False) -> float:
    """Multiplications and additions of float32, counted one by one, in a loop that touches no memory."""
    data, began = np.full((CHAINS + 2, LANES), 0.5, np.float32), time.process_time()
    (_fused if fused else _multiply_and_add)(rounds, data)
    return 2 * CHAINS * LANES * rounds / (time.process_time() - began)


def operations_per_step(widths: tuple[int, ...]) -> tuple[int, int]:
    """Those of the two networks' connections, and those of everything else. A division or a root counts as one."""
    operations = []

    class Counted(np.ndarray):
        def __array_ufunc__(self, function, method, *operands, **options):
            operations.append(function)
            return function(*map(np.asarray, operands)).view(Counted)

    class CountedNumPy:
        def __getattr__(self, name):
            return (lambda *arguments: np.where(*arguments).view(Counted)) if name == "where" else getattr(np, name)

    xp, one = CountedNumPy(), np.ones(1, np.float32).view(Counted)
    ball, width = (one,) * 5, arrays.half_width(xp, one)
    for _ in range(2):
        arrays.inputs(xp, ball, ball, width)
    arrays.step(xp, ball, ball, ball[:4], ball[:4], width)
    clamps = 2 * 2 * sum(widths[1:])
    return 2 * 2 * int(np.dot(widths[:-1], widths[1:])), len(operations) + clamps
