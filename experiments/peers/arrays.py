"""Push-off on whole arrays, for NumPy and for JAX: `xp` is either one. A ball is (x, y, vx, vy, energy)."""

from work import GAME

R = GAME.rules


def half_width(xp, t):
    return xp.maximum(0.0, R.half_width - R.half_width / R.shrink_steps * xp.maximum(0.0, t - R.shrink_after))


def inputs(xp, me, foe, width):
    """The 13 inputs of a network, scaled and mirrored."""
    side = xp.where(me[0] < 0, xp.float32(-0.2), xp.float32(0.2))
    own, other = ((b[0] * side, b[1] * 0.2, b[2] * side, b[3] * 0.2, b[4]) for b in (me, foe))
    rest = xp.full_like(side, width * 0.2), (foe[0] - me[0]) * side * 2.5, (foe[1] - me[1]) * 0.5
    return *own, *other, *rest


def move(xp, ball, outputs):
    x, y, vx, vy, energy = ball
    left, right, boost, dive = (output > 0.5 for output in outputs)
    boosting = boost & (energy >= R.drain)
    energy = xp.where(boosting, energy - R.drain, xp.minimum(1.0, energy + R.refill))
    push = right.astype(xp.float32) - left
    ax = R.steer * xp.where(x < 0, -push, push)
    ay = xp.float32(R.boost) * boosting - xp.float32(R.dive) * dive - R.gravity
    vx = _clamp(xp, (vx + ax * R.dt) * R.keep, R.max_speed)
    vy = _clamp(xp, (vy + ay * R.dt) * R.keep, R.max_speed)
    return x + vx * R.dt, y + vy * R.dt, vx, vy, energy


def collide(xp, a, b):
    distance, nx, ny = _normal(xp, b[0] - a[0], b[1] - a[1])
    apart = xp.maximum(1 - distance, 0.0) * 0.5
    closing = (b[2] - a[2]) * nx + (b[3] - a[3]) * ny
    hit = (distance < 1) & (closing < 0)
    change = apart * nx, apart * ny, hit * (R.kick * xp.sign(nx) - closing * nx), hit * (-closing * ny)
    return (*(a[i] - change[i] for i in range(4)), a[4]), (*(b[i] + change[i] for i in range(4)), b[4])


def meet_platform(xp, ball, width):
    x, y, vx, vy, energy = ball
    distance, nx, ny = _normal(xp, x - _clamp(xp, x, width), y + 0.5)
    depth = xp.maximum(1 - distance, 0.0)
    rebound = (distance < 1) * (-(1 + R.bounce) * xp.minimum(vx * nx + vy * ny, 0.0))
    return x + depth * nx, y + depth * ny, vx + rebound * nx, vy + rebound * ny, energy


def step(xp, me, foe, my_outputs, foe_outputs, width):
    me, foe = collide(xp, move(xp, me, my_outputs), move(xp, foe, foe_outputs))
    return meet_platform(xp, me, width), meet_platform(xp, foe, width)


def tally(xp, me, foe, live, score, length):
    """After a step. A match keeps the score of a draw until one ball alone is out."""
    lost, won = me[1] < R.out_below, foe[1] < R.out_below
    return live & ~(lost | won), xp.where(live & (lost != won), won, score), length + live


def _normal(xp, dx, dy):
    distance = xp.sqrt(dx * dx + dy * dy)
    safe = xp.maximum(distance, 1e-6)
    return distance, dx / safe, dy / safe


def _clamp(xp, value, limit):
    return xp.minimum(xp.maximum(value, -limit), limit)
