"""A Python module, which is also a bot file. It stays within the subset that the arena compiles."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source

SUFFIXES = (".py",)

_FILE = '''\
"""$header
"""

${imports}from array import array
$settings


def f32(x):
    """Round to float32, as the network computes."""
    return array("f", (x,))[0]


def already_f32(x):
    return float(x)


# Evoduel compiles a bot in float32, and takes this in place of f32. Nothing else reads it.
f32.portable = already_f32


$definitions


$act
'''

_REAL_TIME = Entry(
    usage="""\
    buttons = act(obs, noise)
    buttons = player.act(obs, noise)  # DELAY steps late, with player = Delayed()

Evoduel takes this file as a PLAYER. There, give the delay as FILE.py:delay=N.""",
    settings="""\
from collections import deque

DELAY = $delay  # in steps; only Delayed applies it
MISTAKES = $mistakes  # the share of steps with random buttons""",
    act='''\
def pressed(output, noise, button):
    if f32(noise) < f32(MISTAKES):
        return (int(f32(noise) * 16777216) >> button) & 1 == 1
    return output > 0.5


def act(obs, noise):
    out = outputs(obs, noise)
    return (
$presses
    )


class Delayed:
    """The player, seeing `delay` steps late. Make a new one for each match."""

    def __init__(self, delay=DELAY):
        self.seen = deque(maxlen=delay + 1)

    def act(self, obs, noise):
        self.seen.append(tuple(obs))
        return act(self.seen[0], noise)''',
)

_BOARD = Entry(
    usage="""\
    move = act(obs, legal)  # legal is a list of move numbers

Evoduel takes this file as a PLAYER.""",
    settings="\nMOVES = $answers",
    act="""\
def act(obs, legal):
    return max(sorted(legal), key=outputs(obs, 0.0).__getitem__)""",
)


class Python(Source):
    COMMENT = ""
    REAL_TIME, BOARD = _REAL_TIME, _BOARD
    VALUE = "v$index"
    ROUNDED = "f32($value)"
    SELECT = "$then if $condition else $otherwise"
    ASSIGN = DECLARE = "$name = $value"
    TERMS = "$sources, $weights"
    INFINITY, NAN = "math.inf", "math.nan"
    PARAMETER = "$name"
    FUNCTION = "def $name($parameters):\n$body    return $result"
    TABLE = '$name = tuple(array("f", [$items]))'
    HELPERS: ClassVar = {
        "floor": """\
def $name(x):
    return float(math.floor(x)) if abs(x) < 8388608 else x""",
        "sum": """\
def $name(total, values, weights):
    for value, weight in zip(values, weights):
        total = f32(total + f32(weight * value))
    return total""",
        "fold": """\
def $name(values, weights):
    result = f32(weights[0] * values[0])
    for i in range(1, len(values)):
        result = $combine(result, f32(weights[i] * values[i]))
    return result""",
        "median": """\
def $name(values, weights):
    low, high = -math.inf, math.inf
    for value, weight in zip(values, weights):
        term, below, above = f32(weight * value), 0, 0
        for other, other_weight in zip(values, weights):
            below += int(f32(other_weight * other) < term)
            above += int(f32(other_weight * other) > term)
        low = max(low, term) if below <= (len(values) - 1) // 2 else low
        high = min(high, term) if above <= (len(values) - 1) // 2 else high
    return low if len(values) % 2 else f32(f32(low + high) * 0.5)""",
    }
    OUTPUTS = "def outputs(obs, noise):\n$body\n    return (\n$results\n    )"
    FILE = _FILE

    def fields(self, definitions: str) -> dict[str, Any]:
        return super().fields(definitions) | {
            "imports": "import math\n" * ("math." in definitions),
            "mistakes": self.literal(self.plan.mistakes),
            "presses": "\n".join(
                f"        pressed(out[{index}], noise, {index}),  # {name}"
                for index, name in enumerate(self.plan.answers)
            ),
        }

    def joined(self, definitions: Iterable[str]) -> str:
        return "\n\n\n".join(definitions)

    def sources(self, name: str, sources: Sequence[int]) -> str:
        self._body.append(f"{name} = ({', '.join(map(self.value, sources))}{',' * (len(sources) == 1)})")
        return name


def render(plan: Plan) -> bytes:
    return Python(plan).render()
