"""A GDScript file in the syntax that Godot 3 and Godot 4 share."""

import itertools
import re
from collections.abc import Iterable
from typing import ClassVar

from evo.exporting import arithmetic
from evo.exporting.expressions import Call, ConstantTable, Expression, Gathered
from evo.exporting.plan import ExportPlan
from evo.exporting.source import MASK_REMARK, BoardCall, SourceWriter
from sims.controls import Kind

SUFFIXES = (".gd",)

_FILE = """\
$header

$settings


# An inner class cannot call the functions of the file, so those that Agent needs are in a class too.
class EvoNetwork:
$definitions

$act
"""

_USAGE = """\
    var agent = Opponent.Agent.new()  # a new one for each match; Opponent is what preload gives for this file
    var $buttons = agent.act($arguments)  # obs is an Array
    var $buttons = Opponent.act($arguments)  # one decision by itself: no delay, hold or memory"""

_ACT = """\
    static func evo_answer(now, seat, decided):
$check_seat        var numbers = evo_keep_legal(now, seat, decided)
        return $answer


static func act($parameters):
$prepare1    return EvoNetwork.evo_answer(obs, $seat, EvoNetwork.evo_decide(obs, obs, noise, $seat, EvoNetwork.$start))


# All that the player keeps during a match.
class Agent:
    var delay = DELAY
    var hold = HOLD
    var _steps = 0
    var _seen = []
    var _numbers = EvoNetwork.$start

    func act($parameters):
$prepare2        _seen.append(Array(obs).duplicate())
        while _seen.size() > delay + 1:
            _seen.pop_front()
        if _steps % hold == 0:
            _numbers = EvoNetwork.evo_decide(_seen[0], obs, noise, $seat, _numbers)
        _steps += 1
        return EvoNetwork.evo_answer(obs, $seat, _numbers)"""

_LEVELS = """\

static func agent_at(level):
    var at = int(clamp(level, 1, 10) - 0.5)
    var agent = Agent.new()
    agent.delay = [$delays][at]
    agent.hold = [$holds][at]
    agent._numbers = EvoNetwork.$start.duplicate()
    agent._numbers[$level_cell] = at + 1.0 - $level
    return agent


static func next_level(level, score, share = 0.5):
    return clamp(level + 2.0 * (score - share), 1.0, 10.0)"""

_BOARD = BoardCall(
    parameters="obs, legal, noise = null",
    prepare="""\
noise = randf() if noise == null else noise
obs = Array(obs).duplicate()
for _move in range(MOVES):
    obs.append(0.0)
var is_mask = MOVES > 2 and len(legal) == MOVES
for item in legal:
    is_mask = typeof(item) == TYPE_BOOL or (is_mask and item <= 1)
for at in range(len(legal)):
    obs[OBSERVATIONS + (at if is_mask else int(legal[at]))] = float(legal[at]) if is_mask else 1.0
""",
    remark=f"legal is an Array of move numbers.\n{MASK_REMARK}",
)

_QUICK_SUM = """\
# A Color is four floats that one operation multiplies or adds, which makes this several times as quick.
static func evo_quick_sum(total, values, weights):
    var sums = Color(total, 0.0, 0.0, 0.0)
    for i in range(values.size()):
        sums += weights[i] * values[i]
    return sums.r + sums.g + sums.b + sums.a"""
_FEWEST_QUICK_TERMS = 8


class GDScript(SourceWriter):
    FILE, USAGE, ACT, LEVELS, BOARD = _FILE, _USAGE, _ACT, _LEVELS, _BOARD
    DOUBLES, COMMENT, INDENT = True, "# ", "    "
    FUNCTION_NAME = "evo_$name"  # clamp and tanh are taken
    OPERATORS: ClassVar = {
        "floor": "floor($a)", "exp": "exp($a)", "log": "log($a)", "read": "float($a)", "select": "($b if $a else $c)",
    }  # fmt: skip
    ANSWERS: ClassVar = {Kind.BUTTON: "$a > 0", Kind.AXIS: "$a", Kind.CHOICE: "int($a)"}
    INFINITY, NAN = "INF", "NAN"
    CHECK_SEAT = '    assert(seat == 0 or seat == 1, "seat must be 0 or 1")'
    ASSIGN, DECLARE = "$name = $value", "var $name = $value"
    TABLE = SETTING = "const $name = $value"
    LOOP = "for $counter in range($start, $stop):\n$body"
    FUNCTION = "static func $name($parameters):\n$body    return $result"

    def expression(self, expression: Expression) -> str:
        match expression:
            case Call(formula, (total, Gathered() as values, ConstantTable() as weights, int(count))) if (
                formula.function is arithmetic.weighted_sum and count >= _FEWEST_QUICK_TERMS
            ):
                self.functions["quick_sum"] = _QUICK_SUM
                packed = self.gather(_colors(map(self.expression, values.operands)))
                table = self.table(_colors(map(self.literal, weights.numbers)))
                return f"evo_quick_sum({self.bare(total)}, {packed}, {table})"
        return super().expression(expression)


def _colors(numbers: Iterable[str]) -> list[str]:
    fours = itertools.zip_longest(*[iter(numbers)] * 4, fillvalue="0.0")
    return [f"Color({', '.join(four)})" for four in fours]


def render(plan: ExportPlan) -> bytes:
    # Godot's editor indents with tabs, and its parser refuses a mixture.
    return re.sub(rb"(?m)^(?:    )+", lambda spaces: b"\t" * (len(spaces[0]) // 4), GDScript(plan).render())
