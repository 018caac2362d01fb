-- When evoduel starts this, it serves the game. Otherwise you play an exported opponent, with the arrows and Space:
--
--     love . opponent.lua
--     love . opponent.lua 400    # random controls play 400 matches in your place, and it prints the opponent's score

-- The rules and the client are those of the Lua example. In your own game, put evoduel.lua beside main.lua.
package.path = love.filesystem.getSource() .. "/../lua/?.lua;" .. package.path
local evoduel, coins = require("evoduel"), require("coins")

if evoduel.serve(coins, arg) then os.exit() end

local COLORS = { { 0.22, 0.74, 0.97 }, { 0.98, 0.57, 0.24 } }
local opponent, agent, match, trial
local waited, played, score = 0, 0, 0

local function begin()
    agent, match = opponent.Agent(), coins.start()
end

local function held(key)
    return love.keyboard.isDown(key) and 1 or 0
end

local function step(mine)
    local _, _, is_over, winner = coins.step(match, mine, agent.act(coins.observe(match, 1), math.random()))
    if is_over then
        played, score = played + 1, score + (winner or 0.5)
        begin()
    end
end

function love.load(arguments)
    opponent, trial = dofile(arguments[1] or "opponent.lua"), tonumber(arguments[2])
    begin()
end

function love.update(dt)
    if trial then
        while played < trial do step({ 2 * math.random() - 1, 2 * math.random() - 1, math.random(0, 1) }) end
        print(("score against random: %.3f"):format(score / played))
        return love.event.quit()
    end
    -- The opponent decides as often as it did in training, whatever the frame rate is.
    waited = waited + dt * coins.steps_per_second
    while waited >= 1 do
        waited = waited - 1
        step({ held("right") - held("left"), held("down") - held("up"), held("space") })
    end
end

function love.draw()
    love.graphics.setColor(1, 1, 1)
    love.graphics.print(("Coins %d : %d"):format(match[1].coins, match[2].coins), 9, 9)
    love.graphics.print(("Matches %g : %g"):format(played - score, score), 9, 27)
    love.graphics.translate(300, 300)
    love.graphics.setColor(0.99, 0.88, 0.28)
    love.graphics.circle("fill", 280 * match.coin.x, 280 * match.coin.y, 11)
    for seat, color in ipairs(COLORS) do
        local skater, ahead = match[seat], 4 * waited  -- A step is four frames of motion.
        love.graphics.setColor(color)
        love.graphics.circle("fill", 280 * (skater.x + ahead * skater.vx), 280 * (skater.y + ahead * skater.vy), 22)
    end
end
