"""The variables in which a bot may keep state between its calls, so that matches side by side can each have theirs."""

import copy
import dis
import enum
import functools
import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import NamedTuple

import numpy as np

_LARGEST_STATE = 10_000  # items
_IMMUTABLE_TYPE = 1 << 8  # the flag of classes that are written in C
_CODE = (ModuleType, FunctionType, MethodType, type, enum.Enum, property, classmethod, staticmethod)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)  # Each match has a state for these already.
_DATA_PACKAGES = ("builtins", "collections", "types", "array", "numpy", "pygame")
_UNSET = object()


class Variable(NamedTuple):
    """An entry of a module's globals, or an attribute."""

    owner: object
    name: str

    def get(self) -> object:
        if isinstance(self.owner, dict):
            return self.owner.get(self.name, _UNSET)
        try:
            return getattr(self.owner, self.name)
        except ValueError:  # a closure's cell that is still empty
            return _UNSET

    def set(self, value: object) -> None:
        if isinstance(self.owner, dict):
            self.owner[self.name] = value
            if value is _UNSET:
                del self.owner[self.name]
        elif value is not _UNSET:
            setattr(self.owner, self.name, value)


class OwnVariables:
    """A copy of a bot's variables, which the bot sees inside `with`."""

    def __init__(self, variables: list[Variable]):
        self._variables, copies = variables, dict[int, object]()
        self._values = [_copied(variable.get(), copies) for variable in variables]

    def __enter__(self) -> None:
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()

    def _swap(self) -> None:
        values, self._values = self._values, [variable.get() for variable in self._variables]
        for variable, value in zip(self._variables, values, strict=True):
            variable.set(value)


def variables_of(bot: Callable[..., object], file: str) -> list[Variable]:
    """Return the globals, attributes, defaults and closures that a bot's code reaches, in `file` and beside it."""
    found: dict[tuple[int, str], Variable] = {}
    pending: list[object] = [bot]
    folder = Path(file).parent
    visited: dict[int, object] = {}
    if not isinstance(holder := getattr(bot, "__self__", bot), _CODE) and hasattr(holder, "__dict__"):
        found[id(holder), "__dict__"] = Variable(holder, "__dict__")
    for value in pending:
        if id(value) in visited:
            continue
        visited[id(value)] = value
        for part in _parts(value, folder):
            pending.append(held := part.get() if isinstance(part, Variable) else part)
            if isinstance(part, Variable) and not isinstance(held, _CODE + _GENERATORS) and _is_data(held, folder):
                found[id(part.owner), part.name] = part
    return list(found.values())


def _parts(value: object, folder: Path) -> Iterator[object]:
    """Yield the variables of a piece of the user's code, and the values that may lead to more of it."""
    match value:
        case FunctionType() if Path(value.__code__.co_filename).parent == folder:
            yield from (Variable(value.__globals__, name) for name in _global_names(value.__code__))
            yield from (Variable(value, name) for name in ("__dict__", "__defaults__", "__kwdefaults__"))
            yield from (Variable(cell, "cell_contents") for cell in value.__closure__ or ())
        case ModuleType() if (file := vars(value).get("__file__")) and Path(file).parent == folder:
            yield from (Variable(vars(value), name) for name in vars(value) if not name.startswith("__"))
        case MethodType():
            yield from (value.__func__, value.__self__)
        case classmethod() | staticmethod():
            yield value.__func__
        case functools.partial():
            yield value.func
        case type() if _is_users(value, folder) and not issubclass(value, enum.Enum):
            yield from value.__bases__
            for name, member in vars(value).items():
                yield member if name.startswith("__") or hasattr(member, "__get__") else Variable(value, name)
        case _ if _is_users(type(value), folder):
            yield type(value)


def _is_data(value: object, folder: Path) -> bool:
    """An object of any other library is taken to be a model or a service, which all matches share."""
    return type(value).__module__.partition(".")[0] in _DATA_PACKAGES or _is_users(type(value), folder)


def _is_users(kind: type, folder: Path) -> bool:
    """A helper's module is forgotten once it has loaded, so a class without a file counts unless it is built in."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return Path(file).parent == folder if file else not kind.__flags__ & _IMMUTABLE_TYPE


def _copied(value: object, copies: dict[int, object]) -> object:
    """Large tables, and what cannot be copied, such as a file or a lock, are shared."""
    size = value.size if isinstance(value, np.ndarray) else len(value) if isinstance(value, dict | tuple) else 0
    try:
        return value if value is _UNSET or size > _LARGEST_STATE else copy.deepcopy(value, copies)
    except Exception:
        return value


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "STORE_GLOBAL"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
