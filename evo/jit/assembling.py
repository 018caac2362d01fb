"""Machine code straight from LLVM IR that we wrote out in full. It takes milliseconds, so nothing is cached on disk."""

import numba
from llvmlite import binding, ir

from evo.jit.internals import host_cpu_features, llvm_lock
from evo.jit.interrupts import signals_deferred

_engines: list[binding.ExecutionEngine] = []  # An engine frees its code when it is collected, so they are kept.


def target_machine(opt: int = 2) -> binding.TargetMachine:
    """Return the CPU that Numba compiles for, which NUMBA_CPU_NAME may narrow."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    name, features = numba.config.CPU_NAME, numba.config.CPU_FEATURES
    return binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu=binding.get_host_cpu_name() if name is None else name,
        features=host_cpu_features() if features is None else features,
        jit=True,
        opt=opt,
    )


def engine_for(module: binding.ModuleRef) -> binding.ExecutionEngine:
    module.triple = binding.get_process_triple()
    return binding.create_mcjit_compiler(module, target_machine(), use_lmm=numba.config.USE_LLVMLITE_MEMORY_MANAGER)


@signals_deferred()
@llvm_lock
def machine_code(function: ir.Function) -> int:
    """Compile a function and return its address, which stays valid for good."""
    engine = engine_for(binding.parse_assembly(str(function.module)))
    engine.finalize_object()
    _engines.append(engine)
    return int(engine.get_function_address(function.name))
