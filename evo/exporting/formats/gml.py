"""A script for GameMaker 2.3 or later.

Every name in a script is global there, so all but those that the user calls start with the file's name. A local
variable starts with an underscore, as it may not hide a built-in one such as `x`.
"""

import re
from typing import ClassVar

import numpy as np

from evo.exporting.plan import ExportPlan
from evo.exporting.source import BoardCall, SourceWriter
from sims.controls import Kind

SUFFIXES = (".gml",)

_FILE = """\
$header

$settings

$definitions

$act
"""

_USAGE = """\
Paste this file into a script asset.

    agent = new Agent();  // a new one for each match
    var $buttons = agent.act($arguments);  // obs is an array
    var $buttons = act($arguments);  // one decision by itself: no delay, hold or memory"""

_ACT = """\
function ${prefix}_copy(_list, _length) {
    var _copy = array_create(_length, 0);
    for (var _i = 0; _i < array_length(_list); _i++) _copy[_i] = _list[_i];
    return _copy;
}

function ${prefix}_answer(_now, _seat, _decided) {
$check_seat    var _numbers = ${prefix}_keep_legal(_now, _seat, _decided);
    return $answer;
}

function act($parameters) {
$prepare1    return ${prefix}_answer(_obs, $seat, ${prefix}_decide(_obs, _obs, _noise, $seat, $start));
}

// All that the player keeps during a match.
function Agent() constructor {
    self.delay = global.${prefix}_DELAY;
    self.hold = global.${prefix}_HOLD;
    self.steps = 0;
    self.seen = [];
    self.numbers = $start;

    self.act = function($parameters) {
$prepare2        array_push(self.seen, ${prefix}_copy(_obs, array_length(_obs)));
        while (array_length(self.seen) > self.delay + 1) array_delete(self.seen, 0, 1);
        if (self.steps % self.hold == 0) {
            self.numbers = ${prefix}_decide(self.seen[0], _obs, _noise, $seat, self.numbers);
        }
        self.steps += 1;
        return ${prefix}_answer(_obs, $seat, self.numbers);
    };
}"""

_LEVELS = """\
function agent_at(_level) {
    var _at = floor(clamp(_level, 1, 10) - 0.5), _agent = new Agent();
    var _delays = [$delays], _holds = [$holds];
    _agent.delay = _delays[_at];
    _agent.hold = _holds[_at];
    _agent.numbers = ${prefix}_copy($start, $results);
    _agent.numbers[$level_cell] = _at + 1 - $level;
    return _agent;
}

function next_level(_level, _score, _share) {
    return clamp(_level + 2 * (_score - _share), 1, 10);
}"""

_BOARD = BoardCall(
    parameters="_obs, _legal, _noise",
    prepare="""\
if (is_undefined(_noise)) _noise = random(1);
_obs = ${prefix}_copy(_obs, global.${prefix}_OBSERVATIONS + global.${prefix}_MOVES);
for (var _i = 0; _i < array_length(_legal); _i++) _obs[global.${prefix}_OBSERVATIONS + _legal[_i]] = 1;
""",
    remark="legal is an array of move numbers.",
)


class GML(SourceWriter):
    FILE, USAGE, ACT, LEVELS, BOARD = _FILE, _USAGE, _ACT, _LEVELS, _BOARD
    DOUBLES = True
    FUNCTION_NAME = "${prefix}_$name"
    TABLE_NAME = SETTING_NAME = "global.${prefix}_$name"
    VARIABLE = LOCAL = "_$name"
    OPERATORS: ClassVar = {"floor": "floor($a)", "exp": "exp($a)", "log": "ln($a)"}
    ANSWERS: ClassVar = {Kind.BUTTON: "$a > 0", Kind.AXIS: "$a", Kind.CHOICE: "$a"}
    INFINITY, NAN = "infinity", "NaN"
    PARAMETERS, SEAT = "_obs, _noise", ", _seat"
    CHECK_SEAT = 'if (_seat != 0 && _seat != 1) throw ("seat must be 0 or 1");'
    DECLARE = "var $name = $value;"
    TABLE = SETTING = "$name = $value;"
    LOOP = "for (var $counter = $start; $counter < $stop; $counter++) {\n$body\n}"
    FUNCTION = "function $name($parameters) {\n$body    return $result;\n}"
    DECIDE = """\
function $name($parameters) {
    // By default, GameMaker compares numbers within 0.00001 of each other as equal.
    var _epsilon = math_get_epsilon();
    math_set_epsilon(0.00000000001);
$body    math_set_epsilon(_epsilon);
    return $result;
}"""

    def fill(self, template: str, /, **fields: object) -> str:
        # A name may have 64 characters.
        prefix = "_".join(["evo", *re.findall("[A-Za-z0-9]+", self.plan.stem)])[:36]
        return super().fill(template, prefix=prefix, **fields)

    def literal(self, value: float) -> str:
        """GML has no exponents."""
        return np.format_float_positional(float(super().literal(value)), trim="0")


def render(plan: ExportPlan) -> bytes:
    return GML(plan).render()
