"""A JavaScript ES module."""

from typing import ClassVar

from evo.exporting.expressions import ARITHMETIC
from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source
from sims.controls import Kind

SUFFIXES = (".mjs", ".js")

_FILE = """\
$header

const f32 = Math.fround;  // The network computes in float32.

$settings

$definitions

$act
"""

_REAL_TIME = Entry(
    usage="""\
    const agent = new Agent();  // a new one for each match
    const buttons = agent.act(obs, noise$seat_argument);  // obs is an array
    const buttons = act(obs, noise$seat_argument);  // one decision by itself: no delay, hold or memory""",
    act="""\
function answer(numbers, seat) {
$check_seat    return $answer;
}

export function act(obs, noise = Math.random()$seat_parameter) {
    return answer(decide(obs, noise, $seat, $start), $seat);
}

// All that the player keeps during a match.
export class Agent {
    constructor(delay = DELAY, hold = HOLD) {
        Object.assign(this, { delay, hold, steps: 0, seen: [], numbers: $start });
    }

    act(obs, noise = Math.random()$seat_parameter) {
        if (this.seen.push(Array.from(obs)) > this.delay + 1) this.seen.shift();
        if (this.steps++ % this.hold === 0) this.numbers = decide(this.seen[0], noise, $seat, this.numbers);
        return answer(this.numbers, $seat);
    }
}

export const Delayed = Agent;""",
)

_BOARD = Entry(
    usage="""    const move = act(obs, legal);  // legal is an array of move numbers""",
    act="""\
export function act(obs, legal) {
    const flags = new Float32Array(MOVES);
    for (const move of Array.from(legal)) flags[move] = 1;
    return decide(obs, flags)[0];
}""",
)


class JavaScript(Source):
    REAL_TIME, BOARD, FILE = _REAL_TIME, _BOARD, _FILE
    OPERATORS: ClassVar = {"floor": "Math.floor($a)", "read": "f32($a)", "==": "($a === $b)", "!=": "($a !== $b)"} | {
        operator: f"f32($a {operator} $b)" for operator in ARITHMETIC
    }
    ANSWERS: ClassVar = {Kind.BUTTON: "$a > 0", Kind.AXIS: "$a", Kind.CHOICE: "$a"}
    INFINITY, NAN = "Infinity", "NaN"
    CHECK_SEAT = 'if (seat !== 0 && seat !== 1) throw new RangeError("seat must be 0 or 1");'
    DECLARE, STEP = "let $name = $value;", "const $name = $value;"
    TABLE = "const $name = new Float32Array($value);"
    SETTING = "export const $name = $value;"
    LOOP = "for (let $counter = $start; $counter < $stop; $counter++) {\n$body\n}"
    FUNCTION = "function $name($parameters) {\n$body    return $result;\n}"


def render(plan: Plan) -> bytes:
    return JavaScript(plan).render()
