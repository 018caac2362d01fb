"""A script for GameMaker 2.3 or later.

Every name in a script is global there, so all but `act` and `Agent` start with the file's name. A local variable
starts with an underscore, as it may not hide a built-in one such as `x`.
"""

import re
from typing import ClassVar

import numpy as np

from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source
from sims.controls import Kind

SUFFIXES = (".gml",)

_FILE = """\
$header

$settings

$definitions

$act
"""

_REAL_TIME = Entry(
    usage="""\
Paste this file into a script asset.

    agent = new Agent();  // a new one for each match
    var buttons = agent.act(obs, noise$seat_argument);  // obs is an array
    var buttons = act(obs, noise$seat_argument);  // one decision by itself: no delay, hold or memory""",
    act="""\
function ${prefix}_answer(_numbers, _seat) {
$check_seat    return $answer;
}

function act(_obs, _noise$seat_parameter) {
    return ${prefix}_answer(${prefix}_decide(_obs, _noise, $seat, $start), $seat);
}

// All that the player keeps during a match.
function Agent() constructor {
    self.delay = global.${prefix}_DELAY;
    self.hold = global.${prefix}_HOLD;
    self.steps = 0;
    self.seen = [];
    self.numbers = $start;

    self.act = function(_obs, _noise$seat_parameter) {
        var _copy = array_create(array_length(_obs), 0);
        for (var _i = 0; _i < array_length(_obs); _i++) _copy[_i] = _obs[_i];
        array_push(self.seen, _copy);
        while (array_length(self.seen) > self.delay + 1) array_delete(self.seen, 0, 1);
        if (self.steps % self.hold == 0) self.numbers = ${prefix}_decide(self.seen[0], _noise, $seat, self.numbers);
        self.steps += 1;
        return ${prefix}_answer(self.numbers, $seat);
    };
}""",
)

_BOARD = Entry(
    usage="""\
Paste this file into a script asset.

    var move = act(obs, legal);  // legal is an array of move numbers""",
    act="""\
function act(_obs, _legal) {
    var _flags = array_create(global.${prefix}_MOVES, 0);
    for (var _i = 0; _i < array_length(_legal); _i++) _flags[_legal[_i]] = 1;
    var _numbers = ${prefix}_decide(_obs, _flags);
    return _numbers[0];
}""",
)


class GML(Source):
    REAL_TIME, BOARD, FILE = _REAL_TIME, _BOARD, _FILE
    DOUBLES = True
    FUNCTION_NAME = "${prefix}_$name"
    TABLE_NAME = SETTING_NAME = "global.${prefix}_$name"
    VARIABLE = LOCAL = "_$name"
    OPERATORS: ClassVar = {"floor": "floor($a)", "exp": "exp($a)", "log": "ln($a)"}
    ANSWERS: ClassVar = {Kind.BUTTON: "$a > 0", Kind.AXIS: "$a", Kind.CHOICE: "$a"}
    INFINITY, NAN = "infinity", "NaN"
    SEAT = ", _seat"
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


def render(plan: Plan) -> bytes:
    return GML(plan).render()
