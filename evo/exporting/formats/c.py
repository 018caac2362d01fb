"""C99 that is also C++. It links with no library and allocates nothing."""

from typing import ClassVar

from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source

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

_REAL_TIME = Entry(
    usage="""\
Compile this file with your game, or include it in one of its source files.

    Agent agent = {0};  // at the start of each match
    agent_act(&agent, obs, noise$seat_argument, buttons);  // buttons is an array of $button
    act(obs, noise$seat_argument, buttons);  // one decision by itself: no delay, hold or memory""",
    act="""\
void act(const float *obs, float noise$seat_parameter, $button *buttons) {
    float numbers[$results];
    evo_decide(obs, noise, $seat, $start, numbers);
    for (int i = 0; i < $control_count; i++) buttons[i] = numbers[i]$pressed;
}

// All that the player keeps during a match.
typedef struct {
    long steps;
    float numbers[$results];
    float seen[EVO_DELAY + 1][EVO_OBSERVATIONS];
} Agent;

#if defined(act) && !defined(agent_act)
static inline  // so that it cannot clash with another player's
#endif
void agent_act(Agent *agent, const float *obs, float noise$seat_parameter, $button *buttons) {
    const long now = agent->steps++, then = now > EVO_DELAY ? now - EVO_DELAY : 0;
    memcpy(agent->seen[now % (EVO_DELAY + 1)], obs, sizeof(float) * $observation_count);
    if (now % EVO_HOLD == 0)
        evo_decide(agent->seen[then % (EVO_DELAY + 1)], noise, $seat, agent->numbers, agent->numbers);
    for (int i = 0; i < $control_count; i++) buttons[i] = agent->numbers[i]$pressed;
}

// Other names for the same.
typedef Agent Delayed;

#if defined(agent_act) && !defined(delayed_act)
static inline
#endif
void delayed_act(Delayed *player, const float *obs, float noise$seat_parameter, $button *buttons) {
    agent_act(player, obs, noise$seat_argument, buttons);
}""",
)

_BOARD = Entry(
    usage="""\
Compile this file with your game, or include it in one of its source files.

    int move = act(obs, legal);  // legal has a bool for each move; the answer is -1 if none is true""",
    act="""\
int act(const float obs[EVO_OBSERVATIONS], const bool legal[EVO_MOVES]) {
    float flags[EVO_MOVES], best;
    for (int move = 0; move < EVO_MOVES; move++) flags[move] = legal[move];
    evo_decide(obs, flags, &best);
    return (int)best;
}""",
)


class C(Source):
    REAL_TIME, BOARD, FILE = _REAL_TIME, _BOARD, _FILE
    FUNCTION_NAME, TABLE_NAME, SETTING_NAME = "evo_$name", "EVO_$name", "EVO_$name"
    TYPES: ClassVar = {"float": "float ", "bool": "bool ", "int": "int ", "list": "const float *"}
    OPERATORS: ClassVar = {"floor": "evo_floor($a)", "*": "evo_rounded($a * $b)", "/": "evo_rounded($a / $b)"}
    INFINITY, NAN = "INFINITY", "NAN"
    LIST = "{$items}"
    PARAMETER, SEAT = "$type$name", ", int seat"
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

    def __init__(self, plan: Plan):
        super().__init__(plan)
        unread = "(void)obs;" if plan.on_board else "(void)obs, (void)seat, (void)last;"
        self.lines.append(self.remarked(unread, "Not every network reads these."))

    def fields(self) -> dict[str, object]:
        seats = self.plan.seats
        return super().fields() | {
            "button": "bool" if self.plan.only_buttons else "float",
            "pressed": " > 0" * self.plan.only_buttons,
            "observation_count": self.by_seat([str(len(seen)) for seen, _ in seats]),
            "control_count": self.by_seat([str(len(controls)) for _, controls in seats]),
        }

    def literal(self, value: float) -> str:
        return super().literal(value) + "f"


def render(plan: Plan) -> bytes:
    return C(plan).render()
