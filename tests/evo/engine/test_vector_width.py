"""The lane loop leans on Numba's and LLVM's internals. This notices when an upgrade makes it narrow or scalar."""

import os
import platform
import subprocess
import sys
from pathlib import Path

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


TABLE_SCRIPT = """
from test_compiled_games import GAME
from evo.authoring.simd import runs_in_lanes
from evo.engine.backends.lanes import LanesBackend

print(runs_in_lanes(LanesBackend(GAME)))
"""


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="AVX2 is x86 only")
def test_a_game_with_tables_stays_in_lanes_without_avx512():
    target = os.environ | {"NUMBA_CPU_NAME": "znver3", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-c", TABLE_SCRIPT]
    run = subprocess.run(command, cwd=Path(__file__).parent, env=target, capture_output=True, text=True)
    assert run.stdout == "True\n", run.stderr
    assert "warning" not in run.stderr
