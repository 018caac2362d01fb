"""A Lua module, for Lua 5.4 and LuaJIT."""

from typing import ClassVar

from evo.exporting.plan import Plan
from evo.exporting.source import Entry, Source
from sims.controls import Kind

SUFFIXES = (".lua",)

_FILE = """\
$header

local player = {}
$settings

-- A Lua function may have only 200 locals, so the weights are fields of `tables`, and the neurons of `v`.
local tables = {}

local function number(x)
    return x == true and 1.0 or x == false and 0.0 or x + 0.0
end

$definitions

$act

return player
"""

_REAL_TIME = Entry(
    usage="""\
obs and buttons are lists, from 1. The numbers in brackets above count from 0.

    local agent = player.Agent()  -- a new one for each match; player is what require gives for this file
    local buttons = agent.act(obs, noise$seat_argument)  -- or agent:act
    local buttons = player.act(obs, noise$seat_argument)  -- one decision by itself: no delay, hold or memory""",
    act="""\
local function answer(numbers, seat)
$check_seat    return $answer
end

function player.act(obs, noise$seat_parameter)
    return answer(decide(obs, noise, $seat, $start), $seat)
end

-- All that the player keeps during a match.
function player.Agent(delay, hold)
    delay, hold = delay or player.DELAY, hold or player.HOLD
    local agent, steps, seen, numbers = {}, 0, {}, $start

    function agent.act(obs, ...)
        if obs == agent then return agent.act(...) end
        local noise$seat_parameter = ...
        local copy = {}
        for i = 1, #obs do copy[i] = obs[i] end
        seen[#seen + 1] = copy
        if #seen > delay + 1 then table.remove(seen, 1) end
        if steps % hold == 0 then numbers = decide(seen[1], noise, $seat, numbers) end
        steps = steps + 1
        return answer(numbers, $seat)
    end

    return agent
end""",
)

_BOARD = Entry(
    usage="""\
    local move = player.act(obs, legal)  -- legal is a list of move numbers; player is what require gives""",
    act="""\
function player.act(obs, legal)
    local flags = {}
    for move = 1, player.MOVES do flags[move] = 0 end
    for _, move in ipairs(legal) do flags[move + 1] = 1 end
    return math.floor(decide(obs, flags)[1])
end""",
)


class Lua(Source):
    REAL_TIME, BOARD, FILE = _REAL_TIME, _BOARD, _FILE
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
    ASSIGN = STEP = TABLE = SETTING = "$name = $value"
    LOOP = "for $counter = $start, $stop do\n$body\nend"
    FUNCTION = "local function $name($parameters)\n$body    return $result\nend"
    DECIDE = "local function $name($parameters)\n    local v = {}\n$body    return $result\nend"


def render(plan: Plan) -> bytes:
    return Lua(plan).render()
