"""Tiny games for comparing the compiler with CPython: one for each snippet in snippets.txt, and random programs.

`SNIPPETS[name]` and `generate(seed)` are the source of a game file. A match has STEPS steps, and its observation
shows the value, the low bits and the type of each number that the last step passed to `show`.
"""

import random
import re
import textwrap
from pathlib import Path

STEPS = 12
TEMPLATE = """\
import bisect, copy, functools, heapq, itertools, math, operator, random
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, replace
from enum import Enum, Flag, IntEnum, auto
from types import SimpleNamespace
from typing import NamedTuple

from sims import DRAW, PLAYING, RealTimeGame

SLOTS = 16

@dataclass
class Shown:
    count: int
    values: list[float]
    middle_bits: list[float]  # an observation may be rounded to 32 bits
    low_bits: list[float]
    floats: list[int]

@dataclass
class Stick:
    axis: float

class State:
    def clear(self):
        self.shown = Shown(0, [0.0] * SLOTS, [0.0] * SLOTS, [0.0] * SLOTS, [0] * SLOTS)

    def show(self, *numbers):
        shown = self.shown
        for number in numbers:
            at, weight = shown.count % SLOTS, 1 + shown.count // SLOTS
            shown.values[at] += weight * float(number)
            shown.middle_bits[at] += math.fmod(number * 2.0**18, 1.0)
            shown.low_bits[at] += math.fmod(number * 2.0**38, 1.0)
            shown.floats[at] += weight * isinstance(number, float)
            shown.count += 1

{top}

def start(rules, seed):
    s = State()
    s.t = 0
    s.clear()
{start}
    return s

def step(rules, s, first, second):
    s.t += 1
    s.clear()
    n, x = random.randint(-9, 9), random.uniform(-8, 8) + (first.axis - second.axis) / 2
    xs = [random.randint(-9, 9) for _ in range(5)]
{step}
    return s

def observe(rules, s, seat):
    return s.shown

def outcome(rules, s):
    return PLAYING if s.t < {steps} else DRAW

GAME = RealTimeGame(
    name="generated", state=State, observation=Shown, buttons=Stick,
    start=start, observe=observe, step=step, outcome=outcome,
)
"""


def game_source(top, start, step):
    start, step = (textwrap.indent(re.sub(r"\bshow\(", "s.show(", code), "    ") for code in (start, step))
    return TEMPLATE.format(top=top, start=start, step=step, steps=STEPS)


def _read_snippets():
    for entry in Path(__file__).with_name("snippets.txt").read_text(encoding="utf-8").split("\n## ")[1:]:
        name, _, code = entry.partition("\n")
        before, _, step = code.rpartition("@step\n")
        top, _, start = before.partition("@start\n")
        yield name, game_source(top, start, step)


SNIPPETS = dict(_read_snippets())

TOP = """\
class Mode(Enum):
    CALM = 1
    ANGRY = 2.5
    LOST = -3

def each(s, numbers):
    for number in numbers:
        s.show(number)

def whole(v):
    return (v + 500) % 1001 - 500

def bounded(v):
    return max(-500, min(500, v))

class Thing:
    weight = 2

    def __init__(self, count, size):
        self.count, self.size, self.friend = count, size, None

    @property
    def bulk(self):
        return self.size * self.weight

    def poke(self, by):
        self.count = whole(self.count + by)
        return self.count

class Heavy(Thing):
    weight = 3.5

    def poke(self, by):
        self.size = bounded(self.size + by / 4)
        return super().poke(-by)
"""
START = """\
s.i, s.f, s.m, s.mode = seed % 7, 0.5, 0, Mode.CALM
s.ints, s.numbers, s.things = [1], [0], [Thing(1, 2)]
s.table, s.cells, s.recent = {}, set(), deque(maxlen=4)
"""
FINISH = """\
del s.ints[8:], s.numbers[8:], s.things[6:]
show(s.i, s.f, s.m, s.mode.value)
each(s, [*s.ints, *s.numbers, *s.recent, *s.table, *s.table.values()])
each(s, (a * 5 + b for a, b in s.cells))
each(s, (t.bulk + t.count for t in s.things))
"""

# A grammar. <I> is an int, <F> a float, <N> either, <B> a bool, <L> a list of ints, <T> a Thing, <S> a block.
# Each kind has leaves, and then forms that nest. <I:v> is an int that may use a new int variable, which <v> names.
# No form raises, and every stored number is bounded, so that a match seldom leaves compiled code.
EXPRESSIONS = {
    "I": (
        "n; s.i; s.t; 0; 1; 3; (-7); len(s.ints); len(s.cells); xs[2]; random.randint(-3, 3)",
        """(<I> + <I>); (<I> - <I>); whole(<I> * <I>); (<I> // (<I> or 2)); (<I> % (<I> or -3)); (<I> & <I>)
        (<I> ^ <I>); (<I> >> 1); (-<I>); abs(<I>); int(<N>); round(<N>); math.floor(<N>); (<B> + <B>); min(<I>, <I>)
        (<I> if <B> else <I>); (<I> or <I>); sum(<L>); len(<L>); xs[<I> % 5]; <T>.count; <T>.poke(<I>)
        max(<L>, key=lambda <v>: <N:v>, default=0); next((<v> for <v> in <L> if <B:v>), -1); <L>.count(<I>)
        (lambda <v>: <I:v>)(<I>); random.choice(<L> or [0]); (<I>, <I>, <I>)[<I> % 3]""",
    ),
    "F": (
        "x; s.f; 0.1; 2.0; (-1.5); random.random()",
        """(<F> + <N>); (<N> - <F>); math.fmod(<F> * <N>, 97); (<N> / (abs(<N>) + 1)); (<F> % 2.5); (<N> // 0.75)
        math.sin(<N>); math.atan2(<N>, <N>); math.hypot(<N>, <N>); (abs(<N>) ** 0.5); float(<I>); round(<F>, 2)
        (<F> if <B> else <F>); random.uniform(<N>, <N>); random.gauss(<N>, 1); math.copysign(<N>, <N>)""",
    ),
    "N": (
        "s.m; n; x; s.mode.value",
        """<I>; <F>; <I>; <F>; (<N> + <N>); bounded(<N> * <N>); (<N> % 3); (<N> // 2); max(<N>, <N>); min(<N>, <N>)
        abs(<N>); (<N> if <B> else <N>); (<N> and <N>); <T>.bulk; sum(s.numbers); sum(<N:v> for <v> in <L>)
        s.table.get(<I> % 6, <N>); min(s.numbers, default=<N>)""",
    ),
    "B": (
        "(n > 0); (x < 1); (s.t % 2 == 0); (s.mode is Mode.CALM); bool(s.recent)",
        """(<N> < <N>); (<I> == <N>); (<N> <= <N> < <N>); (not <N>); (<B> and <B>); (<B> or <B>); (<I> in <L>)
        (<I> % 6 in s.table); ((<I> % 5, 1) in s.cells); any(<B:v> for <v> in <L>); all(<B:v> for <v> in <L>)
        isinstance(<T>, Heavy); isinstance(<N>, int); (<T> is <T>); (<L> < <L>); ((<I>, <N>) >= (<I>, <N>))""",
    ),
    "L": (
        "xs[:]; s.ints[:6]; list(range(n % 4)); list(s.table)",
        """[<I>, <I>]; (<L> + <L>)[:6]; <L>[<I> % 3:]; <L>[::-1]; <L>[:<I>]; [<I:v> for <v> in <L>]
        [<v> for <v> in <L> if <B:v>]; sorted(<L>); sorted(<L>, key=lambda <v>: <N:v>, reverse=<B>); list(set(<L>))
        [a - b for a, b in zip(<L>, <L>)]; [*<L>[:3], <I>]; [t.count for t in s.things[:6]]""",
    ),
    "T": (
        "s.things[0]; s.things[-1]",
        """Thing(whole(<I>), bounded(<N>)); Heavy(whole(<I>), bounded(<F>)); (<T>.friend or <T>); (<T> if <B> else <T>)
        random.choice(s.things); min(s.things, key=lambda t: t.bulk)""",
    ),
}
SIMPLE_STATEMENTS = """s.i = whole(<I>); s.f = float(bounded(<F>)); s.m = bounded(<N>); n = whole(<I>); show(<N>, <B>)
    each(s, <L>); s.ints.append(whole(<I>)); s.ints = [whole(v) for v in <L>]; s.numbers.insert(<I>, bounded(<N>))
    s.numbers.sort(); s.ints and s.ints.pop(); s.table[<I> % 6] = bounded(<N>); s.table.pop(<I> % 6, None)
    s.cells.add((<I> % 5, <I> % 3)); s.cells.discard((<I> % 5, <I> % 3)); s.recent.append(bounded(<N>))
    s.recent and s.recent.popleft(); s.things.insert(<I>, <T>); s.things = s.things[1:] or s.things; <T>.friend = <T>
    <T>.size = bounded(<N>); s.mode = list(Mode)[<I> % 3]; xs[<I> % 5], s.i = s.i, whole(<I>); random.shuffle(s.ints)"""
COMPOUND_STATEMENTS = [
    "if <B>:\n<S>",
    "if <B>:\n<S>\nelif <N>:\n<S>\nelse:\n<S>",
    "for <v> in <L>[:3]:\n<S:v>",
    "for <v> in range(<I> % 4):\n    if <B:v>:\n        break\n<S:v>\nelse:\n<S>",
    "<v> = <I> % 4\nwhile <v> > 0:\n    <v> -= 1\n    if <B:v>:\n        continue\n<S:v>",
    "match <I> % 4, s.mode:\n  case 0, _:\n<S>\n  case (1 | 2) as <v>, Mode.CALM if <B:v>:\n<S:v>\n  case _:\n<S>",
    "def f<v>(<v>, by=2):\n    if <B:v>:\n        return <N:v>\n    return <N:v> * by\nshow(f<v>(<I>), f<v>(1, by=x))",
    "def r<v>(<v>):\n    return <N:v> if <v> <= 0 else r<v>(<v> - 1) + <N:v>\nshow(r<v>(<I> % 4))",
    "try:\n    show(<L>[<I>] // (<I> % 3))\nexcept (IndexError, ZeroDivisionError):\n<S>",
]


def _forms(text):
    return re.split(r"; |\n\s*", text)


class _Writer:
    def __init__(self, seed):
        self.draws, self.variables = random.Random(seed), 0

    def fill(self, form, depth, scope):
        self.variables += 1
        variable = f"v{self.variables}"

        def part(hole):
            kind, inner = hole[1], [*scope, variable] if hole[2] else scope
            if kind == "S":
                return textwrap.indent(self.block(self.draws.randint(1, 2), depth - 1, inner), "    ")
            return variable if kind == "v" else self.expression(kind, depth - 1, inner)

        return re.sub(r"<([IFNBLTSv])(:v)?>", part, form)

    def expression(self, kind, depth, scope):
        leaves, nested = map(_forms, EXPRESSIONS[kind])
        if depth > 0 and self.draws.random() < 0.8:
            return self.fill(self.draws.choice(nested), depth, scope)
        return self.draws.choice(scope if scope and kind in "IN" and self.draws.random() < 0.6 else leaves)

    def block(self, length, depth, scope):
        return "\n".join(
            self.fill(self.draws.choice(COMPOUND_STATEMENTS), depth, scope)
            if depth > 1 and self.draws.random() < 0.35
            else self.fill(self.draws.choice(_forms(SIMPLE_STATEMENTS)), 3, scope)
            for _ in range(length)
        )


def generate(seed, statements=8):
    """With fewer statements, the same seed gives the first of them: that shortens a failing program."""
    return game_source(TOP, START, _Writer(seed).block(statements, 3, []) + "\n" + FINISH)
