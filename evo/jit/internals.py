"""Every use of Numba's private parts. Check this file when the upper bound on Numba's version is raised.

Other modules use what Numba's manual on extending it does: `numba.extending`, `cgutils`, errors and events.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba.core import caching, codegen, compiler_lock, imputils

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
