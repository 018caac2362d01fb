"""Names for the types that kernels and intrinsics pass around. Python never runs either, so these are for readers."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import base, typing

Address: TypeAlias = int
Compiled: TypeAlias = Callable[..., Any]  # a function that machine code can call: an inlined one, or an intrinsic
Kernel: TypeAlias = Any  # machine code that Python can call, as Numba's `cfunc` or `njit` returns it
Template: TypeAlias = Callable[..., Any]  # a Python function that `Templates` makes a kernel of

# An intrinsic runs twice. It is first given a Typing and its arguments' Numba types, and returns an Overload.
# The Emitter in that is later given the arguments' LLVM values, and emits the instructions.
Typing: TypeAlias = typing.Context
Context: TypeAlias = base.BaseContext
Signature: TypeAlias = typing.Signature
Values: TypeAlias = Sequence[ir.Value]
Emitter: TypeAlias = Callable[[Context, ir.IRBuilder, Signature, Values], ir.Value]
Overload: TypeAlias = tuple[Signature, Emitter] | None  # None refuses these argument types
Typer: TypeAlias = Callable[..., object]  # from argument types to a result type, a Signature or None
