"""Every use of Numba's private parts. Check this file when the upper bound on Numba's version is raised.

Other modules use what Numba's manual on extending it does: `numba.extending`, `cgutils`, errors and events.
"""

import contextlib
import dis
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType, SimpleNamespace

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import (
    caching,
    codegen,
    compiler,
    compiler_lock,
    compiler_machinery,
    imputils,
    registry,
    typed_passes,
    untyped_passes,
)
from numba.core.errors import NumbaError

from evo.jit.aliases import Context, Kernel, Signature, Template, Typing, Values
from evo.jit.loops import unroll_fully, with_independent_lanes

host_cpu_features = codegen.get_host_cpu_features
llvm_lock = compiler_lock.global_compiler_lock
borrowed = imputils.impl_ret_borrowed
HAS_AVX512 = not numba.config.CPU_NAME and bool(binding.get_host_cpu_features().get("avx512f"))

# For AMD's CPUs, LLVM orders the instructions a second time. That gains nothing, and takes quadratic time.
binding.set_option("evoduel", "-disable-post-ra")


def cache_folder(function: Template) -> Path:
    """Return the folder in which Numba caches this function."""
    return Path(caching.FunctionCache(function).cache_path)


def call_catching(
    context: Context, builder: ir.IRBuilder, body: types.Dispatcher, signature: Signature, arguments: Values
) -> ir.Value:
    """Emit a call of a compiled function, and return whether it raised."""
    compiled = body.dispatcher.get_compile_result(signature)
    context.add_linking_libs([compiled.library])
    return context.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, arguments)[0].is_error


def prefer_wide_vectors(function: ir.Function) -> None:
    """LLVM settles for 256-bit vectors on many AVX-512 CPUs, and llvmlite refuses the attribute that says otherwise."""
    set.add(function.attributes, '"prefer-vector-width"="512"')
    function.attributes.add("noinline")  # Inlining would lose it.


def raise_unless(context: Context, builder: ir.IRBuilder, holds: ir.Value, error: type[Exception]) -> None:
    """Emit a test that raises `error` from the function that is being compiled."""
    with builder.if_then(builder.not_(holds), likely=False):
        context.call_conv.return_user_exc(builder, error, ())


def optimised_ir(kernel: Kernel) -> str:
    """Return a cfunc's LLVM IR. `inspect_llvm` has none for code from the disk cache."""
    return str(kernel._library._get_module_for_linking())


class _Library(codegen.JITCodeLibrary):
    _final_module: binding.ModuleRef

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        """Only turn variables into registers. The rest is done once, when all has been linked."""
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())


class _CompactLibrary(_Library):
    def _optimize_final_module(self) -> None:
        self._final_module = binding.parse_assembly(str(self._final_module).replace("alwaysinline", "inlinehint"))
        super()._optimize_final_module()


class _LanesLibrary(_Library):
    def _optimize_final_module(self) -> None:
        # Without AVX-512, LLVM would not vectorise a game that reads a table, though that doubles its speed.
        listing = with_independent_lanes(str(self._final_module), width=0 if HAS_AVX512 else 8)
        self._final_module = binding.parse_assembly(listing)
        super()._optimize_final_module()


class _InlinedLibrary(_Library):
    """Holds a function that only ever runs inlined, for which Numba would emit machine code that nobody calls."""

    @property
    def codegen(self) -> codegen.Codegen | SimpleNamespace:
        return SimpleNamespace(set_env=lambda name, environment: None) if self._finalized else self._codegen

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _UnrolledLibrary(_InlinedLibrary):
    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            unroll_fully(function)
        super().add_ir_module(module)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _FreeWhatIsCounted(typed_passes.IRLegalization):
    """Numba ends each variable's life with a `del`, which doubles the code. Few functions have anything to free."""

    _name = "free_what_is_counted"

    def run_pass(self, state: compiler.StateDict) -> bool:
        models = (state.targetctx.data_model_manager[kind] for kind in set(state.typemap.values()))
        if state.flags.nrt and any(model.contains_nrt_meminfo() for model in models):
            super().run_pass(state)
        return True


_SCALARS = types.Number, types.Boolean, types.CPointer
_signatures: dict[tuple[object, ...], Signature] = {}


@contextlib.contextmanager
def _signatures_remembered(context: Typing) -> Iterator[None]:
    """For each `a + b` of scalars, Numba would try every overload again, those for arrays and dates too."""
    resolve = context.resolve_function_type

    def remembered(function: object, arguments: Sequence[types.Type], named: dict[str, types.Type]) -> Signature:
        if named or isinstance(function, types.Dispatcher) or not all(isinstance(a, _SCALARS) for a in arguments):
            return resolve(function, arguments, named)
        if not _signatures.get(key := (function, *arguments)):
            _signatures[key] = resolve(function, arguments, named)
        return _signatures[key]

    is_outermost = "resolve_function_type" not in vars(context)
    vars(context).setdefault("resolve_function_type", remembered)
    try:
        yield
    finally:
        if is_outermost:
            del context.resolve_function_type


class KernelCompiler(compiler.Compiler):
    """A `pipeline_class` without the passes for what no kernel has, such as array expressions."""

    library: type[_Library] = _Library

    def compile_extra(self, function: Template) -> compiler.CompileResult:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        if not issubclass(self.library, _InlinedLibrary):
            self.state.library.enable_object_caching()
        with _signatures_remembered(self.state.typingctx):
            return super().compile_extra(function)

    def define_pipelines(self) -> list[compiler_machinery.PassManager]:
        (pipeline,) = super().define_pipelines()
        unused = {typed_passes.NopythonRewrites, untyped_passes.WithLifting, untyped_passes.FindLiterallyCalls}
        code = self.state.func_id.code
        has_comprehension = any(each.opname == "LIST_APPEND" for each in dis.get_instructions(code))
        if not (has_comprehension or any(isinstance(each, CodeType) for each in code.co_consts)):
            unused |= {untyped_passes.InlineClosureLikes, untyped_passes.MakeFunctionToJitFunction}
        pipeline.passes = [
            (_FreeWhatIsCounted if each is typed_passes.IRLegalization else each, title)
            for each, title in pipeline.passes
            if each not in unused
        ]
        return [pipeline]


class CompactCompiler(KernelCompiler):
    """For a kernel that needs no SIMD lanes: LLVM inlines only what is small, which is far quicker to compile."""

    library = _CompactLibrary


class LanesCompiler(KernelCompiler):
    """For a kernel that is one `each_lane`, in which each lane keeps to its own words."""

    library = _LanesLibrary


class InlinedCompiler(KernelCompiler):
    """For a function that only ever runs inlined."""

    library = _InlinedLibrary


class UnrollingCompiler(KernelCompiler):
    """The same, and it has LLVM write out every loop of a known length."""

    library = _UnrolledLibrary


class Inlined(registry.CPUDispatcher):
    """A function that is compiled once for each type of argument. Numba would do so for each literal, too."""

    def get_call_template(self, arguments: Sequence[types.Type], named: dict[str, types.Type]) -> object:
        def general(kind: types.Type) -> types.Type:
            return kind if isinstance(kind, types.StringLiteral) else types.unliteral(kind)

        try:
            return super().get_call_template(tuple(map(general, arguments)), {k: general(v) for k, v in named.items()})
        except (NumbaError, AttributeError):  # Something in it needs the literal.
            return super().get_call_template(arguments, named)
