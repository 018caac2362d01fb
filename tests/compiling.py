"""Calls a function of one int in CPython and as machine code, and writes down what each returns in the same way."""

import enum
import random
import struct

import numpy as np

from evo.compiler.build import Compiled
from evo.compiler.runtime import memory
from evo.compiler.runtime.primitives import bits_of, call_in, peek, poke, set_root
from sims import load_game

ROOM = 100_000
NONE, BOOL, INT, FLOAT, STRING, MEMBER, LIST, TUPLE, DICT, END = range(10)


def write(value, words, bits):
    if value is None:
        words.append(NONE)
    elif isinstance(value, enum.Enum):
        words.append(MEMBER)
        write(value.name, words, bits)
    elif isinstance(value, (int, np.bool_)):
        words += [BOOL if isinstance(value, (bool, np.bool_)) else INT, int(value)]
    elif isinstance(value, (float, np.float32)):
        words += [FLOAT, bits(value) if value == value else 0]
    elif isinstance(value, str):
        words += [STRING, len(value), *map(ord, value)]
    else:
        words.append(DICT if isinstance(value, dict) else TUPLE if isinstance(value, tuple) else LIST)
        for each in list(value.items()) if isinstance(value, dict) else list(value):
            write(each, words, bits)
        words.append(END)


def in_cpython(function, seed):
    random.seed(seed)
    write(function(seed), words := [], lambda number: struct.unpack("q", struct.pack("d", number))[0])
    return words


def _entry(function):
    def inside(seed, out):
        set_root(memory.RANDOM, seed)
        words = []
        write(function(seed), words, bits_of)
        poke(out, 0, len(words))
        for at, word in enumerate(words[:ROOM]):
            poke(out, 1 + at, word)

    def entry(arena, seed, out):
        memory.ready(arena)
        finished = call_in(arena, inside, seed, out)
        memory.clear(arena)
        return peek(out, 0) if finished else -1

    return entry


class Machine:
    """`run` gives None where the code leaves the work to CPython, and `compiled.obstacle()` then says why."""

    def __init__(self, *functions, explains=False):
        self.compiled = Compiled({f"f{at}": _entry(each) for at, each in enumerate(functions)}, explains=explains)
        self._entries = {each: self.compiled.function(f"f{at}") for at, each in enumerate(functions)}

    def run(self, function, seed):
        arena, out = np.zeros(memory.ARENA_WORDS, np.int64), np.zeros(ROOM + 1, np.int64)
        count = self._entries[function](arena.ctypes.data, seed, out.ctypes.data)
        return None if count < 0 else out[1 : 1 + count].tolist()


def match_of(source, path):
    """Return a function that plays a match of one of `generated_games`, and returns all that it showed."""
    path.write_text(source, encoding="utf-8")
    game = load_game(path)
    start, step, outcome, stick = game.start, game.step, game.outcome, game.buttons

    def match(seed):
        state, shown = start(None, seed), []
        while not outcome(None, state):
            state = step(None, state, stick(random.random()), stick(-0.25))
            shown.append((state.shown.count, state.shown.values, state.shown.low_bits, state.shown.floats))
        return shown

    return match
