"""A Python module, which is also a bot file. It stays within the subset that the arena compiles where it can."""

from typing import ClassVar

from evo.exporting import arithmetic
from evo.exporting.expressions import ARITHMETIC, Formula
from evo.exporting.plan import ExportPlan
from evo.exporting.source import MASK_REMARK, BoardCall, SourceWriter
from sims.controls import Kind
from sims.flattening import standalone_source
from sims.observations import Field, Observation

SUFFIXES = (".py",)

_FILE = '''\
"""$header
"""

$imports
from array import array
from collections import deque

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

_USAGE = """\
    agent = Agent()  # a new one for each match
    $buttons = agent.act($arguments)
    $buttons = act($arguments)  # one decision by itself: no delay, hold or memory

Evoduel takes this file as a PLAYER."""

_ACT = '''\
def answer(now, seat, decided):
$check_seat    numbers = keep_legal(now, seat, decided)
    return $answer


$stateless


act.evoduel_timing = DELAY, HOLD  # Evoduel applies these itself.


class Agent:
    """All that the player keeps during a match."""

    def __init__(self, delay=DELAY, hold=HOLD):
        self.hold, self.steps, self.seen, self.numbers = hold, 0, deque(maxlen=delay + 1), $start

    def act(self, $parameters):
$flatten2$check_length$prepare2        self.seen.append(tuple(obs))
        if self.steps % self.hold == 0:
            self.numbers = decide(self.seen[0], obs, noise, $seat, self.numbers)
        self.steps += 1
        return answer(obs, $seat, self.numbers)'''

_CHECK_LENGTH = '        assert len(obs) == OBSERVATIONS, f"obs needs {OBSERVATIONS} numbers, and has {len(obs)}"\n'

_STATELESS = """\
def act($parameters):
$flatten1$prepare1    return answer(obs, $seat, decide(obs, obs, noise, $seat, $start))"""

_WITH_MEMORY = '''\
def act($parameters, memory=None):
    """Evoduel gives a bot a list that lasts for a match, `memory`."""
$flatten1$prepare1    numbers = decide(obs, obs, noise, $seat, [*(memory or ()), *$start])
    if memory is not None:
        memory[:] = numbers
    return answer(obs, $seat, numbers)'''

_LEVELS = """\
def agent_at(level):
    at = int(min(max(level, 1), 10) - 0.5)
    agent = Agent(($delays)[at], ($holds)[at])
    agent.numbers = [*$start[:-1], at + 1.0 - $level]
    return agent


def next_level(level, score, share=0.5):
    return min(max(level + 2 * (score - share), 1), 10)"""

_BOARD = BoardCall(
    parameters="obs, legal, noise=None",
    prepare="""\
noise = random.random() if noise is None else noise
legal = [list(type(move)).index(move) if isinstance(move, enum.Enum) else move for move in legal]
if any(type(flag).__name__ in ("bool", "bool_") for flag in legal) or (len(legal) == MOVES > 2 and max(legal) <= 1):
    assert len(legal) == MOVES, "legal must list move numbers, or have a flag for each move"
    legal = [move for move, flag in enumerate(legal) if flag]
allowed = set(legal)
obs = [*obs, *(move in allowed for move in range(MOVES))]
""",
    remark=f"legal is a list of move numbers.\n{MASK_REMARK}",
)

_FLAT = '''\
def flat(obs, seat):
    """Return the numbers of the game's own record, or of a list that is flat already."""
    length, flatten = ($seats,)[seat]
    is_flat = hasattr(obs, "__len__") and len(obs) == length and all(map(is_number, obs))
    return obs if is_flat else flatten(obs)


def is_number(value):
    return hasattr(value, "__float__") and getattr(value, "ndim", 0) == 0 and not isinstance(value, enum.Enum)'''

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


class Python(SourceWriter):
    FILE, USAGE, ACT, LEVELS, BOARD = _FILE, _USAGE, _ACT, _LEVELS, _BOARD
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
        plan, fields = self.plan, super().fields()
        records = not all(_is_flat(seen) for seen, _ in plan.seats)
        if records:
            sources = (standalone_source(seen.root).strip() for seen, _ in plan.seats)
            own = [source.replace("def flatten", f"def flatten_{seat}", 1) for seat, source in enumerate(sources)]
            seats = ", ".join(f"({len(seen)}, flatten_{seat})" for seat, (seen, _) in enumerate(plan.seats))
            self.functions["flat"] = self.GAP.join([*own, self.fill(_FLAT, seats=seats)])
        needed = {
            "enum": records or plan.on_board, "math": True, "operator": "quick_sum" in self.functions,
            "random": plan.on_board,
        }  # fmt: skip
        fields["imports"] = "\n".join(f"import {module}" for module, is_needed in needed.items() if is_needed)
        fields |= {f"flatten{n}": f"{'    ' * n}obs = flat(obs, {fields['seat']})\n" * records for n in (1, 2)}
        fields["check_length"] = _CHECK_LENGTH * (len(plan.seats) == 1)
        fields["portable"] = _PORTABLE * (plan.network.topology.connections <= _MOST_COMPILED)
        return fields | {"stateless": self.fill(_WITH_MEMORY if plan.cells else _STATELESS, **fields)}


def _is_flat(seen: Observation) -> bool:
    """Whether what the game gives a bot is a sequence of numbers."""
    return issubclass(seen.root.type, tuple) and all(isinstance(i, Field) and not i.members for i in seen.root.items)


def render(plan: ExportPlan) -> bytes:
    return Python(plan).render()
