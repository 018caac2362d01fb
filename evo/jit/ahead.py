"""Compiling on a second core. Numba holds a lock while it compiles, so that takes a second process.

The process only fills the cache on disk. If it fails, this one finds nothing there and compiles for itself.
"""

import atexit
import contextlib
import os
import pkgutil
import subprocess
import sys
from collections.abc import Callable, Sequence

_PROGRAM = "from evo.jit.ahead import main; main()"
_processes: dict[str, subprocess.Popen[bytes]] = {}  # by the module whose kernels each is compiling


def start(makers: Sequence[Callable[[], object]]) -> None:
    """Have another process call these functions, each of which compiles kernels of its own module."""
    if names := [f"{each.__module__}:{each.__name__}" for each in makers if each.__module__ not in _processes]:
        with contextlib.suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, *names],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            )
            _processes.update(dict.fromkeys((name.partition(":")[0] for name in names), process))
            atexit.register(_end, process)


def is_compiling(module: str) -> bool:
    return module in _processes and _processes[module].poll() is None


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def main() -> None:
    for name in sys.argv[1:]:
        pkgutil.resolve_name(name)()
    os._exit(0)  # To free the compiler's objects would keep the other process waiting.
