"""One static C# class, named after the file, for Unity, Godot or plain .NET."""

import re
import textwrap
from typing import ClassVar

from evo.exporting.expressions import ARITHMETIC, Setting
from evo.exporting.plan import ExportPlan
from evo.exporting.source import BoardCall, SourceWriter

SUFFIXES = (".cs",)
_TAKEN = (
    "Act", "Agent", "AgentAt", "Buttons", "Delay", "Hold", "Lapses", "Mistakes", "Moves", "NextLevel", "Observations",
    "START", "System", "Temperature",
)  # fmt: skip

_FILE = """\
$header

// The casts to float are needed: without them a runtime may compute in more bits, and round differently.
public static class $name {
$settings

$definitions

$act
}
"""

_USAGE = """\
    var agent = new $name.Agent();  // a new one for each match
    $returns $buttons = agent.Act($arguments);
    $returns $buttons = $name.Act($arguments);  // one decision by itself: no delay, hold or memory"""

_ACT = """\
$chance    static $returns answer(float[] now, int seat, float[] decided) {
$check_seat        float[] numbers = keep_legal(now, seat, decided);
$give
    }

    public static $returns Act($parameters) {
$prepare2        return answer(obs, $seat, decide(obs, obs, noise, $seat, $start));
    }

    // All that the player keeps during a match.
    public class Agent {
        readonly System.Collections.Generic.Queue<float[]> seen = new System.Collections.Generic.Queue<float[]>();
        readonly int delay, hold;
        long steps;
        internal float[] numbers = $start;

        public Agent(int delay = Delay, int hold = Hold) {
            this.delay = delay;
            this.hold = hold;
        }

        public $returns Act($parameters) {
$prepare3            seen.Enqueue((float[])obs.Clone());
            if (seen.Count > delay + 1) seen.Dequeue();
            if (steps++ % hold == 0) numbers = decide(seen.Peek(), obs, noise, $seat, numbers);
            return answer(obs, $seat, numbers);
        }
    }"""

_GIVE_BUTTONS = """\
        var buttons = new $button[$control_count];
        for (int i = 0; i < buttons.Length; i++) buttons[i] = numbers[i]$pressed;
        return buttons;"""

_LEVELS = """\
    public static Agent AgentAt(float level) {
        int at = (int)(System.Math.Min(System.Math.Max(level, 1f), 10f) - 0.5f);
        var agent = new Agent(new[] {$delays}[at], new[] {$holds}[at]);
        agent.numbers = (float[])$start.Clone();
        agent.numbers[$level_cell] = at + 1 - $level;
        return agent;
    }

    public static float NextLevel(float level, float score, float share = 0.5f) {
        return System.Math.Min(System.Math.Max(level + 2 * (score - share), 1f), 10f);
    }"""

_BOARD = BoardCall(
    parameters="float[] obs, bool[] legal, float noise = -1",
    prepare="""\
if (noise < 0) lock (chance) noise = chance.Next(1 << 24) / 16777216f;
System.Array.Resize(ref obs, Observations + Moves);
for (int move = 0; move < Moves; move++) obs[Observations + move] = legal[move] ? 1f : 0f;
""",
    remark="legal has a bool for each move. The answer is -1 if none is true.",
)


class CSharp(SourceWriter):
    FILE, USAGE, ACT, LEVELS, BOARD = _FILE, _USAGE, _ACT, _LEVELS, _BOARD
    LEVELS_USAGE = SourceWriter.LEVELS_USAGE.replace("agent_at", "AgentAt").replace("next_level", "NextLevel")
    INDENT = "    "
    SETTING_NAME = "$Name"
    TYPES: ClassVar = {"float": "float", "bool": "bool", "int": "int", "list": "float[]"}
    OPERATORS: ClassVar = {"floor": "(float)System.Math.Floor($a)"} | {
        operator: f"(float)($a {operator} $b)" for operator in ARITHMETIC
    }
    INFINITY, NAN = "float.PositiveInfinity", "float.NaN"
    LIST = "new float[] {$items}"
    PARAMETER, PARAMETERS, SEAT = "$type $name", "float[] obs, float noise", ", int seat"
    CHECK_SEAT = '    if (seat != 0 && seat != 1) throw new System.ArgumentException("seat must be 0 or 1");'
    DECLARE = "$type $name = $value;"
    TABLE = "static readonly float[] $name = $value;"
    SETTING = "public const $type $name = $value;"
    LOOP = "for (int $counter = $start; $counter < $stop; $counter++) {\n$body\n}"
    FUNCTION = "static float $name($parameters) {\n$body    return $result;\n}"
    DECIDE = "static float[] $name($parameters) {\n$body    return $result;\n}"

    def fields(self) -> dict[str, object]:
        plan, button = self.plan, "bool" if self.plan.only_buttons else "float"
        count = self.by_seat([str(len(controls)) for _, controls in plan.seats])
        buttons = self.fill(_GIVE_BUTTONS, button=button, control_count=count, pressed=" > 0" * plan.only_buttons)
        return super().fields() | {
            "name": class_name(plan.stem),
            "returns": "int" if plan.on_board else f"{button}[]",
            "give": "        return (int)numbers[0];" if plan.on_board else buttons,
            "chance": "    static readonly System.Random chance = new System.Random();\n\n" * plan.on_board,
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


def render(plan: ExportPlan) -> bytes:
    return CSharp(plan).render()
