"""C99 that is also C++. It links with no library and allocates nothing."""

from collections.abc import Iterable
from typing import ClassVar

from evo.exporting.plan import ExportPlan
from evo.exporting.source import BoardCall, SourceWriter

SUFFIXES = (".c", ".h")

_FILE = """\
$header

#include <math.h>  // for its constants only
#include <stdbool.h>
#include <string.h>

$settings

// A fused multiply-add rounds differently. Some compiler flags overrule the pragmas against it, but none a volatile.
static inline float evo_rounded(float x) {
    volatile float stored = x;
    return stored;
}

static inline float evo_floor(float x) {
    const float whole = x > -8388608.0f && x < 8388608.0f ? (float)(long)x : x;
    return whole > x ? whole - 1 : whole;
}

$definitions

$act
"""

_USAGE = """\
Compile this file with your game, or include it in one of its source files.

    Agent agent = {0};  // at the start of each match
    ${result}agent_act(&agent, $arguments);$note
    ${result}act($arguments);  // one decision by itself: no delay, hold or memory"""

_ACT = """\
$declare_act($parameters) {
$prepare1    float numbers[$results];
    evo_decide(obs, obs, noise, $seat, $start, numbers);
    evo_keep_legal(obs, $seat, numbers, numbers);
    $give
}

// All that the player keeps during a match.
typedef struct {
    long steps;
    float numbers[$results];
    float seen[$longest_delay + 1][EVO_OBSERVATIONS];
} Agent;

#if defined(act) && !defined(agent_act)
static inline  // so that it cannot clash with another player's
#endif
$returns agent_act(Agent *agent, $parameters) {
$prepare1$timing
    const long now = agent->steps++, then = now > delay ? now - delay : 0;
    float numbers[$results];
    memcpy(agent->seen[now % (delay + 1)], obs, sizeof(float) * $observation_count);
    if (now % hold == 0)
        evo_decide(agent->seen[then % (delay + 1)], obs, noise, $seat, agent->numbers, agent->numbers);
    evo_keep_legal(obs, $seat, agent->numbers, numbers);
    $give
}$optional_noise"""

_TIMING = "    const long delay = EVO_DELAY, hold = EVO_HOLD;"
_TIMING_BY_LEVEL = """\
    static const long delays[] = {$delays}, holds[] = {$holds};
    const long at = (long)agent->numbers[$level_cell] + $level - 1, delay = delays[at], hold = holds[at];"""

_LEVELS = """\
static inline float next_level(float level, float score, float share) {
    level += 2 * (score - share);
    return level < 1 ? 1 : level > 10 ? 10 : level;
}

static inline Agent agent_at(float level) {
    Agent agent;
    memset(&agent, 0, sizeof agent);
    agent.numbers[$level_cell] = (float)((int)(next_level(level, 0, 0) + 0.5f) - $level);
    return agent;
}"""

_BOARD = BoardCall(
    parameters="const float *obs, const bool *legal, float noise",
    prepare="""\
float joined[EVO_OBSERVATIONS + EVO_MOVES];
memcpy(joined, obs, sizeof(float) * EVO_OBSERVATIONS);
for (int move = 0; move < EVO_MOVES; move++) joined[EVO_OBSERVATIONS + move] = legal[move];
obs = joined;
""",
    remark="""\
legal has a bool for each move. The answer is -1 if none is true. act without noise draws the same numbers in every
run of your program. From another source file, or once act is renamed, act with noise is called act_with_noise.""",
)

_DECLARE_ACT_WITH_NOISE = """\
#if defined(act) && !defined(act_with_noise)
static inline
#endif
int act_with_noise"""

_OPTIONAL_NOISE = """

int act(const float *obs, const bool *legal) {
    static unsigned long state;
    state = (state * 1664525 + 1013904223) & 0xffffffff;
    return act_with_noise(obs, legal, (float)(state >> 8) / 16777216.0f);
}

// C has no optional parameters, so the number of arguments picks the function.
#ifndef act
#define EVO_FOURTH(a, b, c, d, ...) d
#define act(...) EVO_FOURTH(__VA_ARGS__, act_with_noise, act, 0)(__VA_ARGS__)
#endif"""


class C(SourceWriter):
    FILE, USAGE, ACT, LEVELS, BOARD = _FILE, _USAGE, _ACT, _LEVELS, _BOARD
    FUNCTION_NAME, TABLE_NAME, SETTING_NAME = "evo_$name", "EVO_$name", "EVO_$name"
    TYPES: ClassVar = {"float": "float ", "bool": "bool ", "int": "int ", "list": "const float *"}
    OPERATORS: ClassVar = {"floor": "evo_floor($a)", "*": "evo_rounded($a * $b)", "/": "evo_rounded($a / $b)"}
    INFINITY, NAN = "INFINITY", "NAN"
    LIST = "{$items}"
    PARAMETER, PARAMETERS, SEAT = "$type$name", "const float *obs, float noise", ", int seat"
    DECLARE = "$type$name = $value;"
    GATHER = "const float $name[] = $value;"
    TABLE = "static const float $name[] = $value;"
    SETTING = "#define $name $value"
    LOOP = "for (int $counter = $start; $counter < $stop; $counter++) {\n$body\n}"
    FUNCTION = "static float $name($parameters) {\n$body    return $result;\n}"
    DECIDE = """\
static void $name($parameters, float *out) {
$body    const float results[] = $result;
    memcpy(out, results, sizeof results);
}"""

    def opening(self, parameters: Iterable[str]) -> list[str]:
        return [self.remarked(", ".join(f"(void){name}" for name in parameters) + ";", "Not every player reads these.")]

    def fields(self) -> dict[str, object]:
        plan, fields = self.plan, super().fields()
        fields["observation_count"] = self.by_seat([str(len(seen)) for seen, _ in plan.seats])
        fields["timing"] = self.fill(_TIMING_BY_LEVEL if plan.levels else _TIMING, **fields)
        fields["longest_delay"] = max(each.delay for each in plan.levels) if plan.levels else "EVO_DELAY"
        if plan.on_board:
            return fields | {
                "returns": "int", "declare_act": _DECLARE_ACT_WITH_NOISE, "give": "return (int)numbers[0];",
                "result": "int move = ", "note": "", "optional_noise": _OPTIONAL_NOISE,
            }  # fmt: skip
        button, count = "bool" if plan.only_buttons else "float", self.by_seat([str(len(c)) for _, c in plan.seats])
        return fields | {
            "returns": "void", "declare_act": "void act", "result": "", "optional_noise": "",
            "parameters": f"{fields['parameters']}, {button} *buttons", "arguments": f"{fields['arguments']}, buttons",
            "give": f"for (int i = 0; i < {count}; i++) buttons[i] = numbers[i]{' > 0' * plan.only_buttons};",
            "note": f"  // buttons is an array of {button}",
        }  # fmt: skip

    def literal(self, value: float) -> str:
        return super().literal(value) + "f"


def render(plan: ExportPlan) -> bytes:
    return C(plan).render()
