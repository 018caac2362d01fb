"""Whether a bot's code shows that it keeps nothing between calls. When in doubt, the answer is no."""

import dis
import enum
from collections.abc import Iterator
from inspect import isdatadescriptor
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType

_WRITES = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "IMPORT_NAME")
_BACK_DOORS = ("setattr", "getattr", "globals", "vars", "open", "exec", "eval", "print", "input")
_LIBRARIES = ("math", "random", "numpy", "sims")  # Each match has generators of its own.


def is_stateless(value: object, seen: set[int] | None = None) -> bool:
    """Return whether the value cannot change, and reaches nothing that can."""
    seen = set() if seen is None else seen
    if id(value) in seen or isinstance(value, int | float | str | range | enum.Enum | None):
        return True
    seen.add(id(value))
    if isinstance(value, ModuleType | BuiltinFunctionType):
        library = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        return library.partition(".")[0] in _LIBRARIES
    if isinstance(value, tuple | frozenset):
        parts = list(value)
    elif isinstance(value, type):
        kinds = [kind for kind in value.__mro__ if kind.__module__ not in ("builtins", "enum")]
        members = [item for kind in kinds for item in vars(kind).items() if not item[0].startswith("__")]
        made = issubclass(value, enum.Enum | tuple)  # Python gives these classes members of its own.
        parts = [member for name, member in members if not made or (name[0] != "_" and not isdatadescriptor(member))]
    elif isinstance(value, FunctionType) and not vars(value) and not value.__closure__:
        steps = list(_instructions(value.__code__))
        names = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
        if any(step.opname in _WRITES for step in steps) or any(name in _BACK_DOORS for name in names):
            return False
        parts = [*map(value.__globals__.get, names), value.__defaults__, *(value.__kwdefaults__ or {}).values()]
    else:
        return False
    return all(is_stateless(part, seen) for part in parts)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
