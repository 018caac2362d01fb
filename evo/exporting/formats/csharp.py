"""One static C# class, named after the file, for Unity, Godot or plain .NET."""

import re
import textwrap
from typing import ClassVar

from evo.exporting.expressions import ARITHMETIC, Setting
from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source

SUFFIXES = (".cs",)
_TAKEN = (
    "Act", "Agent", "Buttons", "Delay", "Delayed", "Hold", "Mistakes", "Moves", "Observations", "START", "System",
    "Temperature",
)  # fmt: skip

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
    var agent = new $name.Agent();  // a new one for each match
    $button[] buttons = agent.Act(obs, noise$seat_argument);
    $button[] buttons = $name.Act(obs, noise$seat_argument);  // one decision by itself: no delay, hold or memory""",
    act="""\
    static $button[] answer(float[] numbers, int seat) {
$check_seat        var buttons = new $button[$control_count];
        for (int i = 0; i < buttons.Length; i++) buttons[i] = numbers[i]$pressed;
        return buttons;
    }

    public static $button[] Act(float[] obs, float noise$seat_parameter) {
        return answer(decide(obs, noise, $seat, $start), $seat);
    }

    // All that the player keeps during a match.
    public class Agent {
        readonly System.Collections.Generic.Queue<float[]> seen = new System.Collections.Generic.Queue<float[]>();
        readonly int delay, hold;
        long steps;
        float[] numbers = $start;

        public Agent(int delay = Delay, int hold = Hold) {
            this.delay = delay;
            this.hold = hold;
        }

        public $button[] Act(float[] obs, float noise$seat_parameter) {
            seen.Enqueue((float[])obs.Clone());
            if (seen.Count > delay + 1) seen.Dequeue();
            if (steps++ % hold == 0) numbers = decide(seen.Peek(), noise, $seat, numbers);
            return answer(numbers, $seat);
        }
    }

    // Another name for the same.
    public sealed class Delayed : Agent {
        public Delayed(int delay = Delay) : base(delay) {}
    }""",
)

_BOARD = Entry(
    usage="""\
    int move = $name.Act(obs, legal);  // legal has a bool for each move; the answer is -1 if none is true""",
    act="""\
    public static int Act(float[] obs, bool[] legal) {
        return (int)decide(obs, System.Array.ConvertAll(legal, flag => flag ? 1f : 0f))[0];
    }""",
)


class CSharp(Source):
    REAL_TIME, BOARD, FILE = _REAL_TIME, _BOARD, _FILE
    INDENT = "    "
    SETTING_NAME = "$Name"
    TYPES: ClassVar = {"float": "float", "bool": "bool", "int": "int", "list": "float[]"}
    OPERATORS: ClassVar = {"floor": "(float)System.Math.Floor($a)"} | {
        operator: f"(float)($a {operator} $b)" for operator in ARITHMETIC
    }
    INFINITY, NAN = "float.PositiveInfinity", "float.NaN"
    LIST = "new float[] {$items}"
    PARAMETER, SEAT = "$type $name", ", int seat"
    CHECK_SEAT = '    if (seat != 0 && seat != 1) throw new System.ArgumentException("seat must be 0 or 1");'
    DECLARE = "$type $name = $value;"
    TABLE = "static readonly float[] $name = $value;"
    SETTING = "public const $type $name = $value;"
    LOOP = "for (int $counter = $start; $counter < $stop; $counter++) {\n$body\n}"
    FUNCTION = "static float $name($parameters) {\n$body    return $result;\n}"
    DECIDE = "static float[] $name($parameters) {\n$body    return $result;\n}"

    def fields(self) -> dict[str, object]:
        return super().fields() | {
            "name": class_name(self.plan.stem),
            "button": "bool" if self.plan.only_buttons else "float",
            "pressed": " > 0" * self.plan.only_buttons,
            "control_count": self.by_seat([str(len(controls)) for _, controls in self.plan.seats]),
        }

    def setting(self, setting: Setting) -> str:
        # The game may change these while it runs.
        return textwrap.indent(super().setting(setting).replace("const float", "static float"), self.INDENT)

    def literal(self, value: float) -> str:
        return super().literal(value) + "f"


def class_name(stem: str) -> str:
    """Return 'EasyBot' for 'easy-bot'. The capital keeps it from being a keyword."""
    name = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", stem))
    return name if name[:1].isalpha() and name not in _TAKEN else f"Player{name}"


def render(plan: Plan) -> bytes:
    return CSharp(plan).render()
