// Two skaters race for one coin after another, and may shove each other. The first to three coins wins.
// In the Create event of the object that evoduel.gml describes: client = evoduel_connect(coins_game());

function coins_game() {
    return {
        arenas: 64,
        actions: [{ name: "steer", axes: 2 }, { name: "brake", choices: 2 }],
        start: coins_start,
        observe: coins_observe,
        step: coins_step
    };
}

function coins_anywhere() {
    return { x: random_range(-0.9, 0.9), y: random_range(-0.9, 0.9), vx: 0, vy: 0, coins: 0 };
}

function coins_start() {
    return { skaters: [coins_anywhere(), coins_anywhere()], coin: coins_anywhere(), steps: 0 };
}

function coins_observe(_match, _seat) {
    var _me = _match.skaters[_seat];
    var _foe = _match.skaters[1 - _seat];
    var _coin = _match.coin;
    return [_coin.x - _me.x, _coin.y - _me.y, _me.vx, _me.vy, _foe.x - _me.x, _foe.y - _me.y, _foe.vx, _foe.vy];
}

function coins_skate(_skater, _controls) {
    var _drag = (_controls[2] == 1) ? 0.85 : 0.97;
    _skater.vx = (_skater.vx + 0.002 * _controls[0]) * _drag;
    _skater.vy = (_skater.vy + 0.002 * _controls[1]) * _drag;
    _skater.x += _skater.vx;
    _skater.y += _skater.vy;
    if (abs(_skater.x) > 1 && _skater.x * _skater.vx > 0) _skater.vx = -_skater.vx;
    if (abs(_skater.y) > 1 && _skater.y * _skater.vy > 0) _skater.vy = -_skater.vy;
}

function coins_distance(_a, _b) {
    return point_distance(_a.x, _a.y, _b.x, _b.y);
}

function coins_frame(_match, _first, _second) {
    var _a = _match.skaters[0];
    var _b = _match.skaters[1];
    coins_skate(_a, _first);
    coins_skate(_b, _second);
    if (coins_distance(_a, _b) < 0.16 && (_a.x - _b.x) * (_a.vx - _b.vx) + (_a.y - _b.y) * (_a.vy - _b.vy) < 0) {
        var _vx = _a.vx;
        var _vy = _a.vy;
        _a.vx = _b.vx;
        _a.vy = _b.vy;
        _b.vx = _vx;
        _b.vy = _vy;
    }
    var _nearer = (coins_distance(_a, _match.coin) < coins_distance(_b, _match.coin)) ? _a : _b;
    if (coins_distance(_nearer, _match.coin) < 0.12) {
        _nearer.coins += 1;
        _match.coin = coins_anywhere();
    }
}

// A step is four frames. Returns each seat's reward, and whether the match is over.
function coins_step(_match, _first, _second) {
    var _a = _match.skaters[0];
    var _b = _match.skaters[1];
    var _lead = _a.coins - _b.coins;
    for (var _frame = 0; _frame < 4; _frame++) coins_frame(_match, _first, _second);
    _match.steps += 1;
    var _gain = _a.coins - _b.coins - _lead;
    return [_gain, -_gain, _match.steps == 120 || max(_a.coins, _b.coins) >= 3];
}
