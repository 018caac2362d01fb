-- Lets evoduel train in a Lua game. For Lua 5.1 to 5.4 and LuaJIT, with LuaSocket, which LÖVE includes.
--
--     require("evoduel").serve({
--         arenas = 64,  -- matches that are played side by side
--         steps_per_second = 15,  -- in the real game
--         actions = { { name = "steer", axes = 2 }, { name = "brake", choices = 2 } },
--         start = function() return match end,
--         observe = function(match, seat) return { x, y } end,  -- seat is 0 or 1
--         step = function(match, first, second) return first_reward, second_reward, is_over, winner end,
--     }, arg)
--
-- `first` and `second` are lists such as an exported player's `act` gives: a number from -1 to 1 for each axis, and
-- one from 0 up for each choice. Where the seats differ, `second_actions` describes the second seat, and may be the same.
-- `winner` is the seat that won, or false for a draw. It may be left out where the total rewards are the score.
-- Optional: `names`, a name for each observed number, and `legal(match, seat)`, a flag for each value of each choice.

local evoduel = {}

local function option(arguments, name)
    for _, argument in ipairs(arguments or {}) do
        local value = argument:match("^%-%-" .. name .. "=(%d+)$")
        if value then return tonumber(value) end
    end
end

-- LÖVE would show an error screen, and wait.
if love and option(arg, "port") then
    function love.errorhandler(message)
        print(debug.traceback("Error: " .. tostring(message), 2))
        os.exit(1)
    end
end

local function send(connection, message)
    local n = #message
    local length = string.char(n % 256, math.floor(n / 256) % 256, math.floor(n / 65536) % 256, math.floor(n / 16777216))
    assert(connection:send(length .. message))
end

-- Returns nothing once evoduel has gone.
local function receive(connection)
    local length = connection:receive(4)
    if not length then return nil end
    local a, b, c, d = length:byte(1, 4)
    return connection:receive(a + 256 * (b + 256 * (c + 256 * d)))
end

-- Returns the actions as JSON, and how many numbers they take.
local function action_space(actions)
    local parts, count = {}, 0
    for i, action in ipairs(actions) do
        assert(tostring(action.name):match("^[%a_][%w_]*$"), "an action's name must be letters, digits and underscores")
        local size = assert(action.axes or action.choices, "an action needs `axes` or `choices`")
        local kind = action.axes and "continuous" or "discrete"
        parts[i] = ('"%s":{"size":%d,"action_type":"%s"}'):format(action.name, size, kind)
        count = count + (action.axes or 1)
    end
    return "{" .. table.concat(parts, ",") .. "}", count
end

local function number_text(value)
    return ("%.7g"):format(value == true and 1 or value or 0)
end

local function list_text(values)
    local numbers = {}
    for i, value in ipairs(values) do numbers[i] = number_text(value) end
    return "[" .. table.concat(numbers, ",") .. "]"
end

local function observations(game, matches)
    local agents = {}
    for _, match in ipairs(matches) do
        for seat = 0, 1 do
            local mask = game.legal and ',"action_mask":' .. list_text(game.legal(match, seat)) or ""
            agents[#agents + 1] = '{"obs":' .. list_text(game.observe(match, seat)) .. mask .. "}"
        end
    end
    return "[" .. table.concat(agents, ",") .. "]"
end

local function env_info(game, arenas, spaces)
    local match = game.start()
    local names = {}
    for i, name in ipairs(game.names or {}) do names[i] = '"' .. name:gsub("[^%w_]", "_") .. '"' end
    local seen = '{"obs":{"size":[%d],"space":"box","names":[' .. table.concat(names, ",") .. "]}}"
    local function for_each_arena(first, second)
        return "[" .. (first .. "," .. second .. ","):rep(arenas):sub(1, -2) .. "]"
    end
    local form = '{"type":"env_info","n_agents":%d,"steps_per_second":%s,'
        .. '"observation_space":%s,"action_space":%s,"agent_policy_names":%s}'
    return form:format(
        2 * arenas,
        tostring(game.steps_per_second or "null"),
        for_each_arena(seen:format(#game.observe(match, 0)), seen:format(#game.observe(match, 1))),
        for_each_arena(spaces[1], spaces[2]),
        for_each_arena('"first"', game.second_actions and '"second"' or '"first"')
    )
end

local function step(game, matches, counts, message)
    -- evoduel writes the actions in the order in which they were declared, so only their numbers are read.
    local following, rewards, done, infos = message:gmatch("[:%[,](%-?%d[%d.]*)"), {}, {}, {}
    for arena, match in ipairs(matches) do
        local first, second = {}, {}
        for i = 1, counts[1] do first[i] = tonumber(following()) end
        for i = 1, counts[2] do second[i] = tonumber(following()) end
        local first_reward, second_reward, is_over, winner = game.step(match, first, second)
        rewards[arena] = number_text(first_reward) .. "," .. number_text(second_reward)
        done[arena] = is_over and "true,true" or "false,false"
        local told = ('{"won":%s},{"won":%s}'):format(tostring(winner == 0), tostring(winner == 1))
        infos[arena] = is_over and winner ~= nil and told or "{},{}"
        if is_over then matches[arena] = game.start() end
    end
    return '{"type":"step","obs":' .. observations(game, matches) .. ',"info":[' .. table.concat(infos, ",")
        .. '],"reward":[' .. table.concat(rewards, ",") .. '],"done":[' .. table.concat(done, ",") .. "]}"
end

-- Plays for evoduel until it has finished, and returns true. Returns false at once if neither `arguments`, which is
-- the command line, has a --port=N, nor `game` has a `port`.
function evoduel.serve(game, arguments)
    local port = option(arguments, "port") or game.port
    if not port then return false end
    local seed, arenas, matches, spaces, counts = option(arguments, "env_seed") or 1, game.arenas or 64, {}, {}, {}
    math.randomseed(seed)
    if love and love.math then love.math.setRandomSeed(seed) end
    spaces[1], counts[1] = action_space(game.actions)
    spaces[2], counts[2] = action_space(game.second_actions or game.actions)
    local connection = assert(require("socket").connect("127.0.0.1", port))
    connection:setoption("tcp-nodelay", true)
    for message in receive, connection do
        local kind = message:match('"type":"([%w_]+)"')
        if kind == "action" then
            send(connection, step(game, matches, counts, message))
        elseif kind == "reset" then
            for arena = 1, arenas do matches[arena] = game.start() end
            send(connection, '{"type":"reset","obs":' .. observations(game, matches) .. "}")
        elseif kind == "env_info" then
            send(connection, env_info(game, arenas, spaces))
        elseif kind == "close" then
            break
        end
    end
    connection:close()
    return true
end

return evoduel
