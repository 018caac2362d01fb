"""The generators that a user's code makes for itself, so that a match's seed decides those too.

One that a file keeps at its top level gets a state for each match, as `random` does. One that is made without a seed
during a match takes its seed from that match's `random`.
"""

import functools
import random
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

Generator = random.Random | np.random.BitGenerator
GeneratorState = Any

_GLOBAL = random.random.__self__  # type: ignore[attr-defined]


def top_level_generators(functions: Iterable[object]) -> tuple[Generator, ...]:
    """Return the generators that the files of these functions, and those beside them, keep in globals or classes."""
    roots = [function for function in functions if isinstance(function, FunctionType) and _is_users(function)]
    folders = {Path(function.__code__.co_filename).parent for function in roots}
    modules = {function.__module__ for function in roots}
    pending: list[object] = [*roots]
    visited: dict[int, object] = {}
    found: list[Generator] = []
    for value in pending:
        if id(value) in visited:
            continue
        visited[id(value)] = value
        match value:
            case random.SystemRandom():
                pass
            case random.Random() | np.random.BitGenerator() if value is not _GLOBAL:
                found.append(value)
            case np.random.Generator():
                pending.append(value.bit_generator)
            case np.random.RandomState() if value is not np.random.mtrand._rand:
                pending.append(value._bit_generator)
            case MethodType():
                pending.append(value.__self__)
            case FunctionType() if Path(value.__code__.co_filename).parent in folders:
                modules.add(value.__module__)
                pending += [*value.__globals__.values(), *(value.__defaults__ or ())]
            case ModuleType() if Path(vars(value).get("__file__") or "").parent in folders and value is not random:
                modules.add(value.__name__)
                pending += vars(value).values()
            case type() if value.__module__ in modules:
                pending += vars(value).values()
    return tuple(found)


def _is_users(function: FunctionType) -> bool:
    return not str(function.__module__).startswith(("sims.", "evo."))


def state_of(generator: Generator) -> GeneratorState:
    return generator.getstate() if isinstance(generator, random.Random) else generator.state


def set_state(generator: Generator, state: GeneratorState) -> None:
    if isinstance(generator, random.Random):
        generator.setstate(state)
    else:
        generator.state = state


def seed(generator: Generator, words: list[int]) -> None:
    if isinstance(generator, random.Random):
        generator.seed(str(words))
    else:
        generator.state = type(generator)(words).state


def seed_new_generators(is_in_match: Callable[[], bool]) -> None:
    """From now on, a generator that is given no seed takes one from `random`, whenever `is_in_match` says so."""
    unpatched_seed, unpatched_bits = random.Random.seed, vars(np.random.bit_generator)["randbits"]

    @functools.wraps(unpatched_seed)
    def seed_random(self: random.Random, a: Any = None, version: int = 2) -> None:
        unpatched_seed(self, _GLOBAL.getrandbits(62) if a is None and is_in_match() else a, version)

    def entropy(bits: int) -> int:
        return int(_GLOBAL.getrandbits(bits) if is_in_match() else unpatched_bits(bits))

    random.Random.seed = seed_random  # type: ignore[method-assign]
    random.seed = _GLOBAL.seed
    vars(np.random.bit_generator)["randbits"] = entropy
