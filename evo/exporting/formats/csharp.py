"""One static C# class, named after the file, for Unity, Godot or plain .NET."""

import re
from typing import Any, ClassVar

from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source

SUFFIXES = (".cs",)
_TAKEN = ("Act", "Buttons", "Delay", "Delayed", "Mistakes", "Moves", "Observations", "System")

_FILE = """\
$header

// The casts to float are not idle: without them a runtime may compute in more bits, and round differently.
public static class $name {
$settings

$definitions

$act
}
"""

_REAL_TIME = Entry(
    usage="""\
    bool[] buttons = $name.Act(obs, noise);
    bool[] buttons = player.Act(obs, noise);  // Delay steps late, with player = new $name.Delayed()""",
    settings="""\
public const int Observations = $observations;
public const int Buttons = $answers;
public const int Delay = $delay;  // in steps; only Delayed applies it
public static float Mistakes = $mistakes;  // the share of steps with random buttons""",
    act="""\
public static bool[] Act(float[] obs, float noise) {
    float[] results = outputs(obs, noise);
    var buttons = new bool[Buttons];
    for (int i = 0; i < Buttons; i++)
        buttons[i] = noise < Mistakes ? ((int)(noise * 16777216f) >> i & 1) == 1 : results[i] > 0.5f;
    return buttons;
}

// The player, seeing `delay` steps late. Make a new one for each match.
public sealed class Delayed {
    readonly System.Collections.Generic.Queue<float[]> seen = new System.Collections.Generic.Queue<float[]>();
    readonly int delay;

    public Delayed(int delay = Delay) {
        this.delay = delay;
    }

    public bool[] Act(float[] obs, float noise) {
        seen.Enqueue((float[])obs.Clone());
        if (seen.Count > delay + 1) seen.Dequeue();
        return $name.Act(seen.Peek(), noise);
    }
}""",
)

_BOARD = Entry(
    usage="""\
    int move = $name.Act(obs, legal);  // legal has a bool for each move; the answer is -1 if none is true""",
    settings="""\
public const int Observations = $observations;
public const int Moves = $answers;""",
    act="""\
public static int Act(float[] obs, bool[] legal) {
    float[] ratings = outputs(obs, 0f);
    int best = -1;
    for (int move = 0; move < Moves; move++)
        if (legal[move] && (best < 0 || ratings[move] > ratings[best])) best = move;
    return best;
}""",
)


class CSharp(Source):
    REAL_TIME, BOARD = _REAL_TIME, _BOARD
    INDENT = "    "
    ROUNDED = "(float)($value)"
    INFINITY, NAN = "float.PositiveInfinity", "float.NaN"
    PARAMETER = "float $name"
    DECLARE = "$kind $name = $value;"
    FUNCTION = "static float $name($parameters) {\n$body    return $result;\n}"
    TABLE = "static readonly $kind[] $name = {$items};"
    HELPERS: ClassVar = {
        "floor": "static float $name(float x) {\n    return (float)System.Math.Floor(x);\n}",
        "sum": """\
static float $name(float total, float[] v, int[] sources, float[] weights) {
    for (int i = 0; i < sources.Length; i++) total = (float)(total + (float)(weights[i] * v[sources[i]]));
    return total;
}""",
        "fold": """\
static float $name(float[] v, int[] sources, float[] weights) {
    float result = (float)(weights[0] * v[sources[0]]);
    for (int i = 1; i < sources.Length; i++) result = $combine(result, (float)(weights[i] * v[sources[i]]));
    return result;
}""",
        "median": """\
static float $name(float[] v, int[] sources, float[] weights) {
    var terms = new float[sources.Length];
    for (int i = 0; i < terms.Length; i++) terms[i] = weights[i] * v[sources[i]];
    System.Array.Sort(terms);
    int half = terms.Length / 2;
    return terms.Length % 2 == 1 ? terms[half] : (float)((float)(terms[half - 1] + terms[half]) * 0.5f);
}""",
    }
    OUTPUTS = """\
static float[] outputs(float[] obs, float noise) {
    var v = new float[$values];
$body
    return new float[] {
$results
    };
}"""
    FILE = _FILE

    def fields(self, definitions: str) -> dict[str, Any]:
        return super().fields(definitions) | {"name": class_name(self.plan.stem)}

    def literal(self, value: float) -> str:
        return super().literal(value) + "f"


def class_name(stem: str) -> str:
    """'easy-bot' -> 'EasyBot'. The capital keeps it from being a keyword."""
    name = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", stem))
    return name if name[:1].isalpha() and name not in _TAKEN else f"Player{name}"


def render(plan: Plan) -> bytes:
    return CSharp(plan).render()
