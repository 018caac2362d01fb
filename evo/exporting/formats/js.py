"""A JavaScript ES module."""

from typing import ClassVar

from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source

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
    const buttons = act(obs, noise);  // obs is an array
    const buttons = player.act(obs, noise);  // DELAY steps late, with player = new Delayed()""",
    settings="""\
export const DELAY = $delay;  // in steps; only Delayed applies it
export const MISTAKES = $mistakes;  // the share of steps with random buttons""",
    act="""\
export function act(obs, noise = Math.random()) {
    const mistake = f32(noise) < MISTAKES, coins = f32(noise) * 16777216;
    return outputs(obs, noise).map((output, button) => mistake ? (coins >> button & 1) === 1 : output > 0.5);
}

// The player, seeing `delay` steps late. Make a new one for each match.
export class Delayed {
    constructor(delay = DELAY) {
        this.delay = delay;
        this.seen = [];
    }

    act(obs, noise) {
        if (this.seen.push(Array.from(obs)) > this.delay + 1) this.seen.shift();
        return act(this.seen[0], noise);
    }
}""",
)

_BOARD = Entry(
    usage="""    const move = act(obs, legal);  // legal is an array of move numbers""",
    settings="""export const MOVES = $answers;""",
    act="""\
export function act(obs, legal) {
    const ratings = outputs(obs, 0);
    return Array.from(legal).sort((a, b) => a - b).reduce((best, move) => ratings[move] > ratings[best] ? move : best);
}""",
)


class JavaScript(Source):
    REAL_TIME, BOARD = _REAL_TIME, _BOARD
    ROUNDED = "f32($value)"
    INFINITY, NAN = "Infinity", "NaN"
    PARAMETER = "$name"
    DECLARE = "let $name = $value;"
    FUNCTION = "function $name($parameters) {\n$body    return $result;\n}"
    TABLE = "const $name = new ${kind}32Array([$items]);"
    HELPERS: ClassVar = {
        "floor": "const $name = Math.floor;",
        "sum": """\
function $name(total, v, sources, weights) {
    for (let i = 0; i < sources.length; i++) total = f32(total + f32(weights[i] * v[sources[i]]));
    return total;
}""",
        "fold": """\
function $name(v, sources, weights) {
    return weights.map((weight, i) => weight * v[sources[i]]).reduce((result, term) => $combine(result, term));
}""",
        "median": """\
function $name(v, sources, weights) {
    const terms = weights.map((weight, i) => weight * v[sources[i]]).sort(), half = terms.length >> 1;
    return terms.length % 2 ? terms[half] : f32(f32(terms[half - 1] + terms[half]) * 0.5);
}""",
    }
    OUTPUTS = """\
function outputs(obs, noise) {
    const v = new Float32Array($values);
$body
    return [
$results
    ];
}"""
    FILE = _FILE

    def table(self, kind: str, name: str, items: list[str]) -> str:
        return super().table(kind.title(), name, items)


def render(plan: Plan) -> bytes:
    return JavaScript(plan).render()
