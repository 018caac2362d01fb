"""Compiling, with a disk cache that can never serve stale code.

Numba's cache misses when a function is passed as an argument, and does not notice when a callee in another file
changes. So a kernel is a *template*: the functions that it calls are injected as its globals, and it is renamed
with a hash of them and of the machinery itself.
"""

import contextlib
import contextvars
import ctypes
import functools
import gc
import hashlib
import importlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import FunctionType

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

import evo.jit.checked  # noqa: F401  (teaches Numba the primitives)
from evo.jit import ahead, tables
from evo.jit.aliases import Compiled, Kernel, Signature, Template
from evo.jit.cachefiles import is_cached, verified
from evo.jit.failures import summary
from evo.jit.internals import Inlined, InlinedCompiler, KernelCompiler, UnrollingCompiler, llvm_lock, optimised_ir
from evo.jit.interrupts import between_passes, signals_deferred
from evo.jit.lanes import ROW
from evo.jit.records import Enums, constructor, machine_value
from evo.progress import Progress
from sims.float32.records import Constructor
from sims.float32.refusals import NotCompilable
from sims.float32.rewrite import Rewriter, described
from sims.float32.tables import LookupTable

ROUTINE_TYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_MACHINERY = (
    *(f"evo.jit.{name}" for name in ("addresses", "compiling", "internals", "lanes", "loops", "records", "rows")),
    "evo.jit.checked", "evo.jit.scalars", "evo.jit.tables", "evo.engine.layout", "evo.nets.program",
    "sims.float32.checked", "sims.float32.scalars",
)  # fmt: skip
# Kernels own no memory, so they count no references. A game's own functions may make lists, and do.
_as_routine = functools.partial(numba.cfunc, numba.int64(*[numba.int64] * 3), error_model="numpy", _nrt=False)
_as_function = functools.partial(
    numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, pipeline_class=KernelCompiler
)
_LINKED = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
_PAUSE_SECONDS = 2.0
_lock = threading.RLock()
_compiled: dict[str, Kernel] = {}
_only_loading = contextvars.ContextVar("only_loading", default=False)


def inlined(function: Template, *, checked: bool = False, unrolled: bool = False) -> Inlined:
    """Return a function for compiled code to inline. With `checked`, a bad index or a division by zero raises."""
    errors = {"error_model": "python" if checked else "numpy", "boundscheck": checked}
    options = _LINKED | errors | {"forceinline": True, "_nrt": True}
    return Inlined(function, {}, options, UnrollingCompiler if unrolled else InlinedCompiler)


class MachineRewriter(Rewriter):
    """A float32 pass whose copies are ready to be injected into a template. `enums` are held as positions."""

    def __init__(self, *, narrow: bool = True, lists: bool = True, checked: bool = False, enums: Enums = frozenset()):
        super().__init__(narrow=narrow, lists=lists, checked=checked)
        self.enums = enums
        self._hash.update(repr(sorted(described(tuple(kind)) for kind in enums)).encode())

    def finish(self, copy: FunctionType, short_loops: bool) -> Compiled:
        return inlined(copy, checked=self.checked, unrolled=short_loops)

    def constant(self, value: object) -> object:
        if isinstance(value, Constructor):
            return constructor(value.record, self.enums, value.checked)
        return tables.reader(value, self.enums) if isinstance(value, LookupTable) else machine_value(value, self.enums)


rewriter = MachineRewriter


class Templates:
    """Makes kernels from one module's templates. `key` must identify everything in `injected`."""

    def __init__(self, module: str, key: str = "", **injected: object):
        self.namespace = vars(importlib.import_module(module)) | injected
        sources = "".join(_source_hash(name) for name in (module, *_MACHINERY))
        # Numba freezes the constants that a template reads, and they may come from any module.
        frozen = int | float | np.generic | np.dtype
        constants = sorted(item for item in self.namespace.items() if isinstance(item[1], frozen))
        self.key = hashlib.sha256(f"{sources}{constants}{key}".encode()).hexdigest()[:20]

    def _copy(self, template: Template) -> Template:
        copy = FunctionType(template.__code__, self.namespace, template.__name__, template.__defaults__)
        copy.__qualname__ = f"{template.__name__}_{self.key}"
        return copy

    def helper(self, template: Template, *, inline: bool = True) -> Inlined:
        return Inlined(self._copy(template), {}, _LINKED | {"forceinline": inline, "_nrt": False}, InlinedCompiler)

    def helpers(self, *templates: Template) -> None:
        """Make these templates callable, inlined, from the others."""
        self.namespace |= {template.__name__: self.helper(template) for template in templates}

    def subroutines(self, *templates: Template) -> None:
        """The same, but LLVM need not inline them. A function that uses `each_lane` cannot be inlined."""
        self.namespace |= {template.__name__: self.helper(template, inline=False) for template in templates}

    def routine(self, template: Template, pipeline: type[KernelCompiler] = KernelCompiler) -> "Routine":
        """Return a C function of three 64-bit integers that returns one."""
        return Routine(_compile(self._copy(template), functools.partial(_as_routine, pipeline_class=pipeline)))

    def function(self, template: Template, signature: Signature) -> Kernel:
        """Return a function that Python calls with arrays. It releases the GIL."""
        return _compile(self._copy(template), functools.partial(_as_function, signature))


class _NotCached(Exception):
    pass


def compile_ahead(makers: Sequence[Callable[[], object]]) -> None:
    """Begin to compile, on another core, the kernels that these functions return and that are not in the cache."""
    missing, token = [], _only_loading.set(True)
    try:
        for maker in makers:
            try:
                maker()
            except _NotCached:
                missing.append(maker)
    finally:
        _only_loading.reset(token)
    ahead.start(missing)


def _compile(function: Template, decorator: Callable[..., Kernel]) -> Kernel:
    with _lock:
        if function.__qualname__ not in _compiled:
            if _only_loading.get() and not is_cached(function):
                raise _NotCached
            with llvm_lock, _progress.shown() as update:  # A budget's clock stops while the lock is held.
                while ahead.is_compiling(function.__module__) and not is_cached(function):
                    update()
                    time.sleep(0.02)
            try:
                with signals_deferred(), _no_garbage_collection(), _progress.shown():
                    try:
                        with verified(function):
                            kernel = decorator(cache=True)(function)
                    except (OSError, RuntimeError):  # The disk is full, or no folder is writable.
                        kernel = decorator(cache=False)(function)
            except (NumbaError, UnsupportedBytecodeError) as error:
                raise NotCompilable(summary(error)) from error
            _compiled[function.__qualname__] = kernel
        return _compiled[function.__qualname__]


class _CompileProgress:
    """One display for all the kernels that are compiled one after another."""

    def __init__(self) -> None:
        self._progress, self._ended = Progress(""), -math.inf

    @contextlib.contextmanager
    def shown(self) -> Iterator[Callable[[], None]]:
        if time.monotonic() - self._ended > _PAUSE_SECONDS:
            self._progress, self._began = Progress("Compiling"), time.monotonic()

        def update() -> None:
            self._progress.update(None, f"{time.monotonic() - self._began:.0f} s; the result is kept for next time")

        with self._progress, between_passes(update):
            yield update
        self._ended = time.monotonic()


_progress = _CompileProgress()


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """The compiler makes millions of objects that live on, and each collection would visit them all."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Routine:
    """Machine code that both Python and other machine code can call."""

    def __init__(self, compiled: Kernel):
        self.compiled = compiled
        self.address: int = compiled.address
        self._function = ROUTINE_TYPE(self.address)

    def __call__(self, a: int, b: int, c: int) -> int:
        return int(self._function(a, b, c))

    def listing(self) -> str:
        """Return the optimised LLVM IR."""
        return optimised_ir(self.compiled)


class Callback:
    """A Python function of three integers that machine code can call.

    An exception cannot cross compiled frames, so it goes to `failed`, which gives the value to return.
    """

    def __init__(self, function: Callable[[int, int, int], int], failed: Callable[[BaseException], int]):
        self._function, self._failed = function, failed
        self._pointer = ROUTINE_TYPE(self.__call__)
        self.address = ctypes.cast(self._pointer, ctypes.c_void_p).value or 0

    def __call__(self, a: int, b: int, c: int) -> int:
        try:
            return self._function(a, b, c)
        except BaseException as error:
            return self._failed(error)


@functools.lru_cache(maxsize=1024)
def rows_at(address: int, rows: int) -> np.ndarray:
    """Return the rows at an address as an array, which does not keep them alive. Shape (rows, LANES)."""
    memory = memoryview((ctypes.c_char * (rows * ROW)).from_address(address))
    return np.frombuffer(memory, np.float32).reshape(rows, ROW // 4)


def aligned_rows(rows: int) -> np.ndarray:
    """Return zeroed rows that start on a row boundary, as vector loads need. Shape (rows, LANES)."""
    raw = np.zeros((rows + 1) * ROW, np.uint8)
    skip = -raw.ctypes.data % ROW
    return raw[skip : skip + rows * ROW].view(np.float32).reshape(rows, ROW // 4)


@functools.cache
def _source_hash(module: str) -> str:
    return hashlib.sha256(Path(importlib.import_module(module).__file__ or "").read_bytes()).hexdigest()
