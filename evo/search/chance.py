"""Keeping a match's dice from its searches: each draws from generators of its own."""

import gc
import random
from collections.abc import Callable
from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType

import numpy as np

from sims import generators
from sims.board import BoardGame
from sims.contract import GAME_STREAM, State
from sims.global_random import OwnRandom

_SHARED = (type, ModuleType, FunctionType, BuiltinFunctionType, Enum)  # A copy of a state has the very same.


def search_seed(seed: int, ply: int) -> int:
    """Return a seed for `random` that is above those of all matches."""
    return ply + 1 << 34 | seed % 2**32


def enter_search_stream(chance: OwnRandom, seed: int, ply: int) -> None:
    """Seed the global generators, and those of the game's files, for the search at this ply of a match."""
    chance.enter_seeded(seed, GAME_STREAM + 1 + ply)
    random.seed(search_seed(seed, ply))


def generators_in(state: State) -> list[generators.Generator]:
    """Return the random generators that a state holds."""
    pending, visited, found = [state], set[int](), list[generators.Generator]()
    for value in pending:
        if id(value) in visited or isinstance(value, _SHARED):
            continue
        visited.add(id(value))
        if isinstance(value, random.Random | np.random.BitGenerator):
            found.append(value)
        else:
            pending += gc.get_referents(value)
    return found


def copier(game: BoardGame, root: State) -> Callable[[State], State]:
    """Return what copies this state for a simulation. A plain copy of a generator would roll the match's next dice."""

    def reseeded(state: State) -> State:
        twin, own = game.copy_of(state), set(map(id, generators_in(state)))
        for generator in generators_in(twin):
            if id(generator) not in own:
                generators.seed(generator, [random.getrandbits(62)])
        return twin

    return reseeded if generators_in(root) else game.copy_of
