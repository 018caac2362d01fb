"""A Python module, which is also a bot file. It stays within the subset that the arena compiles where it can."""

from typing import ClassVar

from evo.exporting import arithmetic
from evo.exporting.expressions import ARITHMETIC, Formula
from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source
from sims.controls import Kind
from sims.observations import Field, Observation

SUFFIXES = (".py",)

_FILE = '''\
"""$header
"""

$imports

$settings


def f32(x):
    """Round to float32, as the network computes."""
    return array("f", (x,))[0]
$portable

def round_down(x):
    return float(math.floor(x)) if abs(x) < 8388608 else x


$definitions


$act
'''

_PORTABLE = """

def already_f32(x):
    return float(x)


# Evoduel compiles a bot in float32, and takes `portable` in a function's place. Nothing else reads it.
f32.portable = already_f32
"""
_MOST_COMPILED = 2000  # connections; each becomes code of its own, so that two layers of 128 take minutes

_REAL_TIME = Entry(
    usage="""\
    agent = Agent()  # a new one for each match
    buttons = agent.act(obs, noise$seat_argument)
    buttons = act(obs, noise$seat_argument)  # one decision by itself: no delay, hold or memory

Evoduel takes this file as a PLAYER.""",
    act='''\
def answer(numbers, seat):
$check_seat    return $answer


$stateless


act.evoduel_timing = DELAY, HOLD  # Evoduel applies these itself.


class Agent:
    """All that the player keeps during a match."""

    def __init__(self, delay=DELAY, hold=HOLD):
        self.hold, self.steps, self.seen, self.numbers = hold, 0, deque(maxlen=delay + 1), $start

    def act(self, obs, noise$seat_parameter):
        self.seen.append(tuple($obs))
        if self.steps % self.hold == 0:
            self.numbers = decide(self.seen[0], noise, $seat, self.numbers)
        self.steps += 1
        return answer(self.numbers, $seat)


Delayed = Agent''',
)

_ACT = """\
def act(obs, noise$seat_parameter):
    return answer(decide($obs, noise, $seat, $start), $seat)"""

_ACT_WITH_MEMORY = '''\
def act(obs, noise$seat_parameter, memory=None):
    """Evoduel gives a bot a list that lasts for a match, `memory`."""
    numbers = decide($obs, noise, $seat, [*(memory or ()), *$start])
    if memory is not None:
        memory[:] = numbers
    return answer(numbers, $seat)'''

_BOARD = Entry(
    usage="""\
    move = act(obs, legal)  # legal is a list of move numbers

Evoduel takes this file as a PLAYER.""",
    act="""\
def act(obs, legal):
    allowed = set(legal)
    return int(decide(obs, [move in allowed for move in range(MOVES)])[0])""",
)

_FLAT = '''\
def flat(obs):
    """Return the numbers of the game's own record, or of a list that is flat already."""
    if isinstance(obs, enum.Enum):
        return [list(type(obs)).index(obs)]
    if dataclasses.is_dataclass(obs):
        obs = [getattr(obs, field.name) for field in dataclasses.fields(obs)]
    return [number for part in obs for number in flat(part)] if hasattr(obs, "__iter__") else [obs]'''

# Compiled, a tuple is quick to walk through and slow to index.
_QUICK_SUM = '''\
def weighted_sum(total, values, weights, count):
    for value, weight in zip(values, weights):
        total = f32(total + f32(weight * value))
    return total


def quick_sum(total, values, weights, count):
    """The same as weighted_sum, and quicker: an array rounds all that is put into it."""
    cell = array("f", (total,))
    for term in array("f", filter(None, map(operator.mul, weights, values))):
        cell[0] += term
    return cell[0]


quick_sum.portable = weighted_sum'''


class Python(Source):
    REAL_TIME, BOARD, FILE = _REAL_TIME, _BOARD, _FILE
    COMMENT, GAP = "", "\n\n\n"
    OPERATORS: ClassVar = {"floor": "round_down($a)", "read": "f32($a)", "select": "($b if $a else $c)"} | {
        operator: f"f32($a {operator} $b)" for operator in ARITHMETIC
    }
    ANSWERS: ClassVar = {Kind.BUTTON: "$a > 0", Kind.AXIS: "$a", Kind.CHOICE: "int($a)"}
    INFINITY, NAN = "math.inf", "math.nan"
    LIST = "($items,)"
    CHECK_SEAT = 'assert seat in (0, 1), "seat must be 0 or 1"'
    ASSIGN = DECLARE = SETTING = "$name = $value"
    TABLE = '$name = tuple(array("f", $value))'
    LOOP = "for $counter in range($start, $stop):\n$body"
    FUNCTION = "def $name($parameters):\n$body    return $result"

    def define(self, formula: Formula) -> str:
        if formula.function is not arithmetic.weighted_sum:
            return super().define(formula)
        self.functions["quick_sum"] = _QUICK_SUM
        return "quick_sum"

    def fields(self) -> dict[str, object]:
        plan, records = self.plan, not all(_is_flat(seen) for seen, _ in self.plan.seats)
        if records:
            self.functions["flat"] = _FLAT
        modules = ["dataclasses", "enum"] * records + ["math"] + ["operator"] * ("quick_sum" in self.functions)
        imports = [*(f"import {module}" for module in modules), "from array import array"]
        imports += ["from collections import deque"] * (not plan.on_board)
        fields = super().fields() | {"imports": "\n".join(imports), "obs": "flat(obs)" if records else "obs"}
        fields["portable"] = _PORTABLE * (plan.network.topology.connections <= _MOST_COMPILED)
        return fields | {"stateless": self.fill(_ACT_WITH_MEMORY if plan.network.topology.memory else _ACT, **fields)}


def _is_flat(seen: Observation) -> bool:
    """Whether what the game gives a bot is a sequence of numbers."""
    return issubclass(seen.root.type, tuple) and all(isinstance(i, Field) and not i.members for i in seen.root.items)


def render(plan: Plan) -> bytes:
    return Python(plan).render()
