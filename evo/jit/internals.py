"""Every use of Numba's private parts. Check this file when the upper bound on Numba's version is raised.

Other modules use what Numba's manual on extending it does: `numba.extending`, `cgutils`, errors and events.
"""

import types
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba.core import caching, codegen, compiler, compiler_lock, imputils

from evo.jit.loops import unroll_fully

host_cpu_features = codegen.get_host_cpu_features
llvm_lock = compiler_lock.global_compiler_lock
borrowed = imputils.impl_ret_borrowed


def cache_folder(function: Any) -> Path:
    """Return the folder in which Numba caches this function."""
    return Path(caching.FunctionCache(function).cache_path)


def call_catching(context: Any, builder: ir.IRBuilder, body: Any, signature: Any, arguments: Sequence[Any]) -> ir.Value:
    """Emit a call of a compiled function, and return whether it raised."""
    compiled = body.dispatcher.get_compile_result(signature)
    context.add_linking_libs([compiled.library])
    return context.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, arguments)[0].is_error


def prefer_wide_vectors(function: ir.Function) -> None:
    """LLVM settles for 256-bit vectors on many AVX-512 CPUs, and llvmlite refuses the attribute that says otherwise."""
    set.add(function.attributes, '"prefer-vector-width"="512"')
    function.attributes.add("noinline")  # Inlining would lose it.


def raise_unless(context: Any, builder: ir.IRBuilder, holds: ir.Value, error: type[Exception]) -> None:
    """Emit a raise of `error` from the function that is being compiled."""
    with builder.if_then(builder.not_(holds)):
        context.call_conv.return_user_exc(builder, error, ())


def optimised_ir(kernel: Any) -> str:
    """Return a cfunc's LLVM IR. `inspect_llvm` has none for code from the disk cache."""
    return str(kernel._library._get_module_for_linking())


class _InlinedLibrary(codegen.JITCodeLibrary):
    """Holds a function that only ever runs inlined, for which Numba would emit machine code that nobody calls."""

    unrolls = False

    @property
    def codegen(self) -> Any:
        return types.SimpleNamespace(set_env=lambda name, environment: None) if self._finalized else self._codegen

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions if self.unrolls else ():
            unroll_fully(function)
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class InlinedCompiler(compiler.Compiler):
    """The `pipeline_class` for a function that only ever runs inlined."""

    unrolls = False

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _InlinedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.unrolls = self.unrolls
        return super().compile_extra(function)


class UnrollingCompiler(InlinedCompiler):
    """The same, and it has LLVM write out every loop of a known length."""

    unrolls = True
