"""A Lua module, for Lua 5.1 to 5.4 and LuaJIT."""

from typing import ClassVar

from evo.exporting.plan import ExportPlan
from evo.exporting.source import MASK_REMARK, BoardCall, SourceWriter
from sims.controls import Kind

SUFFIXES = (".lua",)

_FILE = """\
$header

local player = {}
$settings

-- A Lua function may have only 200 locals, so the weights are fields of `tables`, and the neurons of `v`.
-- It has a limit on constants too, so each list of weights is in a function of its own.
local tables = {}

local function number(x)
    return x == true and 1.0 or x == false and 0.0 or x + 0.0
end

$definitions

$act

return player
"""

_USAGE = """\
Lists start at 1. The numbers that stand for members and moves count from 0.

    local agent = player.Agent()  -- a new one for each match; player is what require gives for this file
    local $buttons = agent.act($arguments)  -- or agent:act
    local $buttons = player.act($arguments)  -- one decision by itself: no delay, hold or memory"""

_ACT = """\
local function copy(list)
    local copied = {}
    for i = 1, #list do copied[i] = list[i] end
    return copied
end

local function answer(now, seat, decided)
$check_seat    local numbers = keep_legal(now, seat, decided)
    return $answer
end

function player.act($parameters)
$prepare1    return answer(obs, $seat, decide(obs, obs, noise, $seat, $start))
end

-- All that the player keeps during a match.
function player.Agent(delay, hold, start)
    delay, hold = delay or player.DELAY, hold or player.HOLD
    local agent, steps, seen, numbers = {}, 0, {}, start or $start

    function agent.act(first, ...)
        if first == agent then return agent.act(...) end
        local $parameters = first, ...
$prepare2        seen[#seen + 1] = copy(obs)
        if #seen > delay + 1 then table.remove(seen, 1) end
        if steps % hold == 0 then numbers = decide(seen[1], obs, noise, $seat, numbers) end
        steps = steps + 1
        return answer(obs, $seat, numbers)
    end

    return agent
end"""

_LEVELS = """\
function player.agent_at(level)
    local at, numbers = math.floor(math.min(math.max(level, 1), 10) + 0.5), copy($start)
    numbers[$level_cell] = at - $level
    return player.Agent(({$delays})[at], ({$holds})[at], numbers)
end

function player.next_level(level, score, share)
    return math.min(math.max(level + 2 * (score - (share or 0.5)), 1), 10)
end"""

_BOARD = BoardCall(
    parameters="obs, legal, noise",
    prepare="""\
obs, noise = copy(obs), noise or math.random()
for move = 1, player.MOVES do obs[player.OBSERVATIONS + move] = 0 end
local is_mask = player.MOVES > 2 and #legal == player.MOVES
for _, item in ipairs(legal) do is_mask = type(item) == "boolean" or (is_mask and item <= 1) end
for at, item in ipairs(legal) do
    if not is_mask then obs[player.OBSERVATIONS + item + 1] = 1
    elseif item and item ~= 0 then obs[player.OBSERVATIONS + at] = 1 end
end
""",
    remark=f"legal is a list of move numbers.\n{MASK_REMARK}",
)


class Lua(SourceWriter):
    FILE, USAGE, ACT, LEVELS, BOARD = _FILE, _USAGE, _ACT, _LEVELS, _BOARD
    DOUBLES, FIRST, COMMENT = True, 1, "-- "
    TABLE_NAME, SETTING_NAME, VARIABLE = "tables.$name", "player.$name", "v.$name"
    OPERATORS: ClassVar = {
        "floor": "math.floor($a)", "exp": "math.exp($a)", "log": "math.log($a)", "read": "number($a)",
        "select": "($a and $b or $c)", "!=": "($a ~= $b)",
    }  # fmt: skip
    ANSWERS: ClassVar = {Kind.BUTTON: "$a > 0", Kind.AXIS: "$a", Kind.CHOICE: "math.floor($a)"}
    INFINITY, NAN = "math.huge", "(0.0 / 0.0)"
    LIST = "{$items}"
    CHECK_SEAT = 'assert(seat == 0 or seat == 1, "seat must be 0 or 1")'
    DECLARE = "local $name = $value"
    ASSIGN = STEP = SETTING = "$name = $value"
    TABLE = "$name = (function() return $value end)()"
    LOOP = "for $counter = $start, $stop do\n$body\nend"
    FUNCTION = "local function $name($parameters)\n$body    return $result\nend"
    DECIDE = "local function $name($parameters)\n    local v = {}\n$body    return $result\nend"


def render(plan: ExportPlan) -> bytes:
    return Lua(plan).render()
