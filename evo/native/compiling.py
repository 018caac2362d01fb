"""Compiling, with a disk cache that can never serve stale code.

Numba's cache misses when a function is passed as an argument, and does not notice when a callee in another file
changes. So a kernel is a *template*: the functions that it calls are injected as its globals, and it is renamed
with a hash of them and of the machinery itself.
"""

import ctypes
import functools
import hashlib
import importlib
import re
import threading
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np

import evo.native.scalars  # noqa: F401  (teaches Numba the primitives)
from evo.native.lanes import ROW
from sims.rewrite import NotCompilable, Rewriter

ROUTINE_TYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_MACHINERY = (
    "evo.native.compiling", "evo.native.lanes", "evo.native.scalars", "evo.arena.layout", "evo.nets.program",
    "sims.game", "sims.scalars",
)  # fmt: skip
_lock = threading.RLock()
_compiled: dict[str, Any] = {}


def inlined(function: Any, *, checked: bool = False) -> Any:
    """A function for other compiled code to absorb. With `checked`, a bad index or a division by zero raises."""
    errors = "python" if checked else "numpy"
    return numba.njit(
        function, forceinline=True, error_model=errors, boundscheck=checked, no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )  # fmt: skip


def rewriter(*, narrow: bool = True, lists: bool = True, checked: bool = False) -> Rewriter:
    """A float32 pass whose copies are ready to be injected into a template."""
    return Rewriter(functools.partial(inlined, checked=checked), narrow=narrow, lists=lists)


class Templates:
    """Makes kernels from one module's templates. `key` must identify everything in `injected`."""

    def __init__(self, module: str, key: str = "", **injected: Any):
        self.namespace = vars(importlib.import_module(module)) | injected
        sources = "".join(_source_hash(name) for name in (module, *_MACHINERY))
        self.key = hashlib.sha256(f"{sources}{key}".encode()).hexdigest()[:20]

    def _copy(self, template: Any) -> Any:
        copy = FunctionType(template.__code__, self.namespace, template.__name__, template.__defaults__)
        copy.__qualname__ = f"{template.__name__}_{self.key}"
        return copy

    def helper(self, template: Any) -> Any:
        return inlined(self._copy(template))

    def helpers(self, *templates: Any) -> None:
        """Make these templates callable, inlined, from the others."""
        for template in templates:
            self.namespace[template.__name__] = self.helper(template)

    def routine(self, template: Any) -> "Routine":
        """A C function of three 64-bit integers that returns one."""
        signature = numba.int64(numba.int64, numba.int64, numba.int64)
        return Routine(self._compile(template, functools.partial(numba.cfunc, signature)))

    def function(self, template: Any, signature: Any) -> Any:
        """A function that Python calls with arrays. It releases the GIL."""
        return self._compile(template, functools.partial(numba.njit, signature, nogil=True))

    def _compile(self, template: Any, decorator: Callable[..., Any]) -> Any:
        copy = self._copy(template)
        with _lock:
            if copy.__qualname__ not in _compiled:
                try:
                    kernel = decorator(cache=True, error_model="numpy")(copy)
                except numba.core.errors.NumbaError as error:
                    raise NotCompilable(_summary(error)) from error
                except Exception:  # No folder is writable, the disk is full, or a cache file is damaged.
                    kernel = decorator(cache=False, error_model="numpy")(copy)
                _compiled[copy.__qualname__] = kernel
            return _compiled[copy.__qualname__]


class Routine:
    """Machine code that both Python and other machine code can call."""

    def __init__(self, compiled: Any):
        self.compiled = compiled
        self.address: int = compiled.address
        self._function = ROUTINE_TYPE(self.address)

    def __call__(self, a: int, b: int, c: int) -> int:
        return int(self._function(a, b, c))


def aligned_rows(rows: int) -> np.ndarray:
    """Zeroed rows that start on a row boundary, as vector loads need. Shape (rows, LANES)."""
    raw = np.zeros((rows + 1) * ROW, np.uint8)
    skip = -raw.ctypes.data % ROW
    return raw[skip : skip + rows * ROW].view(np.float32).reshape(rows, ROW // 4)


@functools.cache
def _source_hash(module: str) -> str:
    return hashlib.sha256(Path(importlib.import_module(module).__file__ or "").read_bytes()).hexdigest()


def _summary(error: Exception) -> str:
    """One line from Numba's long report: the innermost place outside evoduel, and the cause."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    own = (str(Path(__file__).parents[1]), str(Path(numba.__file__).parent), "<")
    places = [place for place in re.findall(r'File "(.+?)", line (\d+)', text) if not _is_within(place[0], own)]
    cause = next((line.strip() for line in text.splitlines() if line.strip() and "Failed in" not in line), "")
    cause = re.sub(r" at 0x[0-9a-fA-F]+", "", cause).rstrip(":")[:200]
    return f"{places[0][0]}, line {places[0][1]}: {cause}" if places else cause


def _is_within(path: str, prefixes: tuple[str, ...]) -> bool:
    return path.startswith("<") or any(Path(path).resolve().is_relative_to(prefix) for prefix in prefixes)
