"""Machine code straight from LLVM IR that we wrote out in full. It takes milliseconds, so nothing is cached on disk."""

from typing import Any

import numba
from llvmlite import binding
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock

HAS_AVX512 = not numba.config.CPU_NAME and bool(binding.get_host_cpu_features().get("avx512f"))

_engines: list[Any] = []  # Each owns its code.


def target_machine() -> Any:
    """The CPU that Numba compiles for, which NUMBA_CPU_NAME may narrow."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name, features = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    return binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu=binding.get_host_cpu_name() if name is None else name,
        features=get_host_cpu_features() if features is None else features,
        jit=True,
    )


@global_compiler_lock
def machine_code(function: Any) -> int:
    """The address of an `llvmlite.ir.Function`, which stays valid for good."""
    function.module.triple = binding.get_process_triple()
    module = binding.parse_assembly(str(function.module))
    engine = binding.create_mcjit_compiler(module, target_machine(), use_lmm=numba.config.USE_LLVMLITE_MEMORY_MANAGER)
    engine.finalize_object()
    _engines.append(engine)
    return int(engine.get_function_address(function.name))
