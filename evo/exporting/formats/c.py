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

// A fused multiply-add rounds differently, and so does -ffast-math.
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif

$definitions

$act

#if defined(__clang__)
#pragma STDC FP_CONTRACT DEFAULT
#elif defined(__GNUC__)
#pragma GCC pop_options
#endif
"""

_REAL_TIME = Entry(
    usage="""\
Compile this file with your game, or include it in one of its source files.

    act(obs, noise, buttons);
    delayed_act(&player, obs, noise, buttons);  // EVO_DELAY steps late, with Delayed player = {0}""",
    settings="""\
#define EVO_OBSERVATIONS $observations
#define EVO_BUTTONS $answers
#define EVO_DELAY $delay  // in steps; only delayed_act applies it
#define EVO_MISTAKES $mistakes  // the share of steps with random buttons""",
    act="""\
void act(const float obs[EVO_OBSERVATIONS], float noise, bool buttons[EVO_BUTTONS]) {
    float out[EVO_BUTTONS];
    evo_outputs(obs, noise, out);
    for (int i = 0; i < EVO_BUTTONS; i++)
        buttons[i] = noise < EVO_MISTAKES ? ((long)(noise * 16777216.0f) >> i & 1) == 1 : out[i] > 0.5f;
}

// What the player remembers when it sees EVO_DELAY steps late. Zero it at the start of each match.
typedef struct {
    float seen[EVO_DELAY + 1][EVO_OBSERVATIONS];
    long steps;
} Delayed;

void delayed_act(Delayed *player, const float obs[EVO_OBSERVATIONS], float noise, bool buttons[EVO_BUTTONS]) {
    const long now = player->steps++, then = now > EVO_DELAY ? now - EVO_DELAY : 0;
    memcpy(player->seen[now % (EVO_DELAY + 1)], obs, sizeof player->seen[0]);
    act(player->seen[then % (EVO_DELAY + 1)], noise, buttons);
}""",
)

_BOARD = Entry(
    usage="""\
Compile this file with your game, or include it in one of its source files.

    int move = act(obs, legal);  // legal has a bool for each move; the answer is -1 if none is true""",
    settings="""\
#define EVO_OBSERVATIONS $observations
#define EVO_MOVES $answers""",
    act="""\
int act(const float obs[EVO_OBSERVATIONS], const bool legal[EVO_MOVES]) {
    float ratings[EVO_MOVES];
    int best = -1;
    evo_outputs(obs, 0.0f, ratings);
    for (int move = 0; move < EVO_MOVES; move++)
        if (legal[move] && (best < 0 || ratings[move] > ratings[best])) best = move;
    return best;
}""",
)


class C(Source):
    REAL_TIME, BOARD = _REAL_TIME, _BOARD
    PREFIX = "evo_"
    TERMS = "v, $count, $sources, $weights"
    INFINITY, NAN = "INFINITY", "NAN"
    PARAMETER = "float $name"
    DECLARE = "$kind $name = $value;"
    FUNCTION = "static float $name($parameters) {\n$body    return $result;\n}"
    TABLE = "static const $kind $name[] = {$items};"
    HELPERS: ClassVar = {
        "floor": """\
static float $name(float x) {
    const float whole = x > -8388608.0f && x < 8388608.0f ? (float)(long)x : x;
    return whole > x ? whole - 1 : whole;
}""",
        "sum": """\
static float $name(float total, const float *v, int count, const int *sources, const float *weights) {
    for (int i = 0; i < count; i++) total += weights[i] * v[sources[i]];
    return total;
}""",
        "fold": """\
static float $name(const float *v, int count, const int *sources, const float *weights) {
    float result = weights[0] * v[sources[0]];
    for (int i = 1; i < count; i++) result = $combine(result, weights[i] * v[sources[i]]);
    return result;
}""",
        "median": """\
static float $name(const float *v, int count, const int *sources, const float *weights) {
    float low = -INFINITY, high = INFINITY;
    for (int i = 0; i < count; i++) {
        const float term = weights[i] * v[sources[i]];
        int below = 0, above = 0;
        for (int j = 0; j < count; j++) {
            below += weights[j] * v[sources[j]] < term;
            above += weights[j] * v[sources[j]] > term;
        }
        if (below <= (count - 1) / 2 && term > low) low = term;
        if (above <= (count - 1) / 2 && term < high) high = term;
    }
    return count % 2 ? low : (low + high) * 0.5f;
}""",
    }
    OUTPUTS = """\
static void evo_outputs(const float *obs, float noise, float *out) {
    float v[$values];
    (void)noise;  // Not every network reads it.
$body
    const float results[] = {
$results
    };
    memcpy(out, results, sizeof results);
}"""
    FILE = _FILE

    def literal(self, value: float) -> str:
        return super().literal(value) + "f"


def render(plan: Plan) -> bytes:
    return C(plan).render()
