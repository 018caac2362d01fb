"""The compiler's entry point."""

import ctypes
import gc
import sys
import threading
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import NamedTuple

from evo.compiler import machine
from evo.compiler.errors import CompilerError, TooComplex
from evo.compiler.library import sets
from evo.compiler.link import link
from evo.compiler.lower import lower
from evo.compiler.lower.builtins import SEES_HASHES
from evo.compiler.program import Place, Program
from evo.compiler.types import INT

_RECURSION_LIMIT = 20_000  # Lowering a call lowers its callee first, some forty frames further down.
_lock = threading.Lock()


class Obstacle(NamedTuple):
    """What makes machine code leave the work to CPython."""

    place: Place | None
    reason: str  # as in "uses `with`"

    def __str__(self) -> str:
        return f"{self.place.file}, line {self.place.line} {self.reason}" if self.place else f"it {self.reason}"


class Refused(Exception):
    """Nothing of the program can run as machine code."""

    def __init__(self, obstacle: Obstacle):
        super().__init__(obstacle)
        self.obstacle = obstacle


class Compiled:
    """Python functions as C functions, each of 64-bit ints and returning one, which is -1 if it gave up.

    All that the functions reach by name is taken as it is now, and never changes. What must last from call to call
    goes in an arena: see `runtime/memory.py`, and `call_in` and `root` in `runtime/primitives.py`.
    Objects of the `fixed` classes are not copied: their attributes and properties are read while compiling.
    With `explains`, the code is slow and serves one thread, and `obstacle` says why a call gave up.
    """

    def __init__(
        self, functions: Mapping[str, Callable[..., int]], fixed: tuple[type, ...] = (), explains: bool = False
    ):
        self._counts = {name: function.__code__.co_argcount for name, function in functions.items()}
        with _lock:
            limit, collects = sys.getrecursionlimit(), gc.isenabled()
            sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
            gc.disable()
            try:
                self._engine = machine.load(self._text(functions, Program(lower, fixed, explains)), not explains)
            except TooComplex as error:
                raise Refused(Obstacle(None, str(error))) from None
            except RecursionError:
                raise Refused(Obstacle(None, "nests its calls or its constants too deeply")) from None
            except (Refused, MemoryError):
                raise
            except Exception as error:
                raise CompilerError(f"{type(error).__name__}: {error}") from error
            finally:
                sys.setrecursionlimit(limit)
                if collects:
                    gc.enable()
            self._addresses = {name: self._engine.get_function_address(f"entry.{name}") for name in functions}
        self._functions = {
            name: ctypes.CFUNCTYPE(*[ctypes.c_int64] * (1 + self._counts[name]))(address)
            for name, address in self._addresses.items()
        }

    def _text(self, functions: Mapping[str, Callable[..., int]], program: Program) -> str:
        entries = {}
        for name, function in functions.items():
            assert isinstance(function, FunctionType)
            entries[name] = program.specialise(program.classes.function(function), ((INT,),) * self._counts[name])
        order = program.settle(list(entries.values()))
        for each in order:
            if each.refusal:
                raise Refused(Obstacle(*each.refusal))
        text = link(program, order, entries)
        self.watch = program.classes.watch
        # Strings and objects hash otherwise than in CPython, where that differs from process to process too.
        has_sets = any(each.function.file == sets.__file__ for each in order)
        self.may_see_hashes = has_sets or bool(program.cell(SEES_HASHES).type)
        self._notes = {number: note for note, number in program.notes.items()}
        return text

    def address(self, name: str) -> int:
        return self._addresses[name]

    def function(self, name: str) -> Callable[..., int]:
        """Return the function for Python to call. It releases the GIL."""
        return self._functions[name]

    def obstacle(self) -> Obstacle:
        """Return where and why the latest `call_in` that gave up did so."""
        place, reason = (
            self._notes.get(ctypes.c_int64.from_address(self._engine.get_global_value_address(name)).value)
            for name in ("place.kept", "reason.kept")
        )
        return Obstacle(place if isinstance(place, Place) else None, str(reason))
