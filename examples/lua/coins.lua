-- Two skaters race for one coin after another, and may shove each other. The first to three coins wins.

local coins = {
    arenas = 64,
    steps_per_second = 15,
    actions = { { name = "steer", axes = 2 }, { name = "brake", choices = 2 } },
    names = { "coin_x", "coin_y", "vx", "vy", "foe_x", "foe_y", "foe_vx", "foe_vy" },
}

local FRAMES_PER_STEP, MAX_STEPS, COINS_TO_WIN = 4, 120, 3
local RADIUS, REACH, PUSH, DRAG, BRAKE = 0.08, 0.12, 0.002, 0.97, 0.85

local function anywhere()
    return { x = 1.8 * math.random() - 0.9, y = 1.8 * math.random() - 0.9, vx = 0, vy = 0, coins = 0 }
end

function coins.start()
    return { anywhere(), anywhere(), coin = anywhere(), steps = 0 }
end

function coins.observe(match, seat)
    local me, foe, coin = match[1 + seat], match[2 - seat], match.coin
    return { coin.x - me.x, coin.y - me.y, me.vx, me.vy, foe.x - me.x, foe.y - me.y, foe.vx, foe.vy }
end

local function skate(skater, controls)
    local drag = controls[3] == 1 and BRAKE or DRAG
    skater.vx, skater.vy = (skater.vx + PUSH * controls[1]) * drag, (skater.vy + PUSH * controls[2]) * drag
    skater.x, skater.y = skater.x + skater.vx, skater.y + skater.vy
    if math.abs(skater.x) > 1 and skater.x * skater.vx > 0 then skater.vx = -skater.vx end
    if math.abs(skater.y) > 1 and skater.y * skater.vy > 0 then skater.vy = -skater.vy end
end

local function distance(a, b)
    return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2)
end

local function frame(match, first, second)
    local a, b = match[1], match[2]
    skate(a, first)
    skate(b, second)
    if distance(a, b) < 2 * RADIUS and (a.x - b.x) * (a.vx - b.vx) + (a.y - b.y) * (a.vy - b.vy) < 0 then
        a.vx, a.vy, b.vx, b.vy = b.vx, b.vy, a.vx, a.vy
    end
    local nearer = distance(a, match.coin) < distance(b, match.coin) and a or b
    if distance(nearer, match.coin) < REACH then
        nearer.coins, match.coin = nearer.coins + 1, anywhere()
    end
end

-- Returns each seat's reward, whether the match is over, and the seat that leads.
function coins.step(match, first, second)
    local lead = match[1].coins - match[2].coins
    for _ = 1, FRAMES_PER_STEP do frame(match, first, second) end
    match.steps = match.steps + 1
    local gain = match[1].coins - match[2].coins - lead
    local is_over = match.steps == MAX_STEPS or math.max(match[1].coins, match[2].coins) >= COINS_TO_WIN
    return gain, -gain, is_over, lead + gain ~= 0 and (lead + gain > 0 and 0 or 1)
end

return coins
