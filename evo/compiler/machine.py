"""From LLVM's text to machine code in this process, by way of a cache on disk."""

import contextlib
import ctypes
import hashlib
import os
import re
import sys

import llvmlite
import numba
from llvmlite import binding

from evo.compiler.link import LINKED_LATE
from evo.jit.assembling import engine_for, target_machine
from evo.jit.cachefiles import read_sealed, write_sealed
from evo.jit.internals import cache_folder, host_cpu_features, llvm_lock
from evo.jit.interrupts import signals_deferred

_engines: dict[str, binding.ExecutionEngine] = {}  # Each owns its code, for as long as the process lasts.
_provided: dict[str, int] = {}


def provide(name: str, address: int) -> None:
    """Name an address for `address_of`. It differs from process to process, so it cannot be in the cached code."""
    _provided[name] = address


@signals_deferred()
@llvm_lock
def load(text: str, optimised: bool) -> binding.ExecutionEngine:
    cpu = numba.config.CPU_NAME, numba.config.CPU_FEATURES, binding.get_host_cpu_name(), host_cpu_features()
    key = hashlib.sha256(f"{llvmlite.__version__}{cpu}{optimised}{LINKED_LATE}{text}".encode()).hexdigest()[:20]
    if key not in _engines:
        library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
        for name in set(re.findall(r"^declare \w+ @c\.(\w+)", text + LINKED_LATE, re.MULTILINE)):
            binding.add_symbol(f"c.{name}", _provided.get(name) or ctypes.cast(library[name], ctypes.c_void_p).value)
        engine = engine_for(binding.parse_assembly(""))
        engine.add_object_file(binding.ObjectFileRef.from_data(_cached(key, text, optimised)))
        engine.finalize_object()
        _engines[key] = engine
    return _engines[key]


def _cached(key: str, text: str, optimised: bool) -> bytes:
    """The file's name is of the form that Numba's own files here have, so that they are pruned together."""
    path = None
    with contextlib.suppress(OSError, RuntimeError):
        path = cache_folder(_compiled) / f"game_{key}-0.py.nbc"
        if code := read_sealed(path):
            os.utime(path)
            return code
    code = _compiled(text, optimised)
    if path:
        with contextlib.suppress(OSError):
            write_sealed(path, code)
    return code


def _compiled(text: str, optimised: bool) -> bytes:
    machine = target_machine(2 if optimised else 0)
    module, late = binding.parse_assembly(text), binding.parse_assembly(LINKED_LATE)
    for each in (module, late):
        each.triple, each.data_layout = binding.get_process_triple(), str(machine.target_data)
    module.verify()
    options = binding.create_pipeline_tuning_options(speed_level=2 if optimised else 0)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    builder = binding.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    module.link_in(late)
    inliner = binding.create_new_module_pass_manager()
    inliner.add_always_inliner_pass()
    inliner.run(module, binding.create_pass_builder(machine, options))
    return bytes(machine.emit_object(module))
