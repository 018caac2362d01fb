"""A JavaScript ES module."""

from typing import ClassVar

from evo.exporting.expressions import ARITHMETIC
from evo.exporting.plan import ExportPlan
from evo.exporting.source import MASK_REMARK, BoardCall, SourceWriter
from sims.controls import Kind

SUFFIXES = (".mjs", ".js")

_FILE = """\
$header

const f32 = Math.fround;  // The network computes in float32.

$settings

$definitions

$act
"""

_USAGE = """\
    const agent = new Agent();  // a new one for each match
    const $buttons = agent.act($arguments);  // obs is an array
    const $buttons = act($arguments);  // one decision by itself: no delay, hold or memory"""

_ACT = """\
function answer(now, seat, decided) {
$check_seat    const numbers = keep_legal(now, seat, decided);
    return $answer;
}

export function act($parameters) {
$prepare1    return answer(obs, $seat, decide(obs, obs, noise, $seat, $start));
}

// All that the player keeps during a match.
export class Agent {
    constructor(delay = DELAY, hold = HOLD) {
        Object.assign(this, { delay, hold, steps: 0, seen: [], numbers: $start });
    }

    act($parameters) {
$prepare2        if (this.seen.push(Array.from(obs)) > this.delay + 1) this.seen.shift();
        if (this.steps++ % this.hold === 0) this.numbers = decide(this.seen[0], obs, noise, $seat, this.numbers);
        return answer(obs, $seat, this.numbers);
    }
}"""

_LEVELS = """\
export function agent_at(level) {
    const at = Math.floor(Math.min(Math.max(level, 1), 10) - 0.5);
    const agent = new Agent([$delays][at], [$holds][at]);
    agent.numbers = [...$start.slice(0, -1), at + 1 - $level];
    return agent;
}

export function next_level(level, score, share = 0.5) {
    return Math.min(Math.max(level + 2 * (score - share), 1), 10);
}"""

_BOARD = BoardCall(
    parameters="obs, legal, noise = Math.random()",
    prepare="""\
obs = [...obs, ...Array(MOVES).fill(0)];
legal = Array.from(legal);
const is_mask = typeof legal[0] === "boolean" || (MOVES > 2 && legal.length === MOVES && legal.every(x => x <= 1));
for (const move of is_mask ? [...legal.keys()].filter(at => legal[at]) : legal) obs[OBSERVATIONS + move] = 1;
""",
    remark=f"legal is an array of move numbers.\n{MASK_REMARK}",
)


class JavaScript(SourceWriter):
    FILE, USAGE, ACT, LEVELS, BOARD = _FILE, _USAGE, _ACT, _LEVELS, _BOARD
    OPERATORS: ClassVar = {"floor": "Math.floor($a)", "read": "f32($a)", "==": "($a === $b)", "!=": "($a !== $b)"} | {
        operator: f"f32($a {operator} $b)" for operator in ARITHMETIC
    }
    ANSWERS: ClassVar = {Kind.BUTTON: "$a > 0", Kind.AXIS: "$a", Kind.CHOICE: "$a"}
    INFINITY, NAN = "Infinity", "NaN"
    PARAMETERS = "obs, noise = Math.random()"
    CHECK_SEAT = 'if (seat !== 0 && seat !== 1) throw new RangeError("seat must be 0 or 1");'
    DECLARE, STEP = "let $name = $value;", "const $name = $value;"
    TABLE = "const $name = new Float32Array($value);"
    SETTING = "export const $name = $value;"
    LOOP = "for (let $counter = $start; $counter < $stop; $counter++) {\n$body\n}"
    FUNCTION = "function $name($parameters) {\n$body    return $result;\n}"


def render(plan: ExportPlan) -> bytes:
    return JavaScript(plan).render()
