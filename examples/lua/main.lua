-- When evoduel starts this, it serves the game. Otherwise it plays an exported opponent against random controls:
--
--     lua main.lua opponent.lua

package.path = arg[0]:gsub("[^/\\]*$", "?.lua;", 1) .. package.path
local coins = require("coins")

if require("evoduel").serve(coins, arg) then return end

local opponent = dofile((assert(arg[1], "name the exported opponent's file")))
local matches, score = tonumber(arg[2]) or 1000, 0
math.randomseed(1)
for number = 1, matches do
    local match, agent, seat, total, is_over = coins.start(), opponent.Agent(), number % 2, 0, false
    while not is_over do
        local controls, rewards = {}, {}
        controls[seat] = agent.act(coins.observe(match, seat), math.random())
        controls[1 - seat] = { 2 * math.random() - 1, 2 * math.random() - 1, math.random(0, 1) }
        rewards[0], rewards[1], is_over = coins.step(match, controls[0], controls[1])
        total = total + rewards[seat]
    end
    score = score + (total > 0 and 1 or total == 0 and 0.5 or 0)
end
print(("score against random: %.3f"):format(score / matches))
