"""The lane loop leans on Numba's and LLVM's internals. This notices when an upgrade makes it narrow or scalar."""

import os
import platform
import subprocess
import sys

import pytest

# Compiles without running, so the CPU need not have AVX-512. On this one LLVM would choose 256 bits by itself.
SCRIPT = """
import numba
from evo.jit.compiling import inlined
from evo.jit.lanes import each_lane
from evo.jit.addresses import floats

@inlined
def square(lane, row):
    floats(row)[lane] *= floats(row)[lane]

@numba.njit("int64(int64)")
def squares(row):
    return each_lane(square, (row,))

print(squares.inspect_asm(squares.signatures[0]))
"""


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="AVX-512 is x86 only")
def test_a_row_is_one_512_bit_instruction():
    target = {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": ""}
    run = subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | target, capture_output=True, text=True)
    multiplies = [line for line in run.stdout.splitlines() if "vmul" in line]
    assert multiplies, run.stderr
    assert all("vmulps" in line and "zmm" in line for line in multiplies)
