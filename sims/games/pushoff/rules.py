"""Push-off: two balls on a shrinking platform. Lengths are in ball diameters, and the platform's top is y = 0."""

from typing import NamedTuple

from sims.draws import uniform
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.math import clamp, hypot, sign


class Rules(NamedTuple):
    dt: float = 1 / 30
    gravity: float = 12.0
    steer: float = 10.0
    boost: float = 24.0
    dive: float = 16.0
    keep: float = 0.99
    max_speed: float = 12.0
    drain: float = 1 / 32
    refill: float = 1 / 256
    kick: float = 2.5
    bounce: float = 0.25
    half_width: float = 4.0
    shrink_after: int = 300
    shrink_steps: int = 450
    out_below: float = -4.0
    max_steps: int = 900


class Ball(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float
    energy: float


class State(NamedTuple):
    first: Ball
    second: Ball
    t: int


class Observation(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float
    energy: float
    foe_x: float
    foe_y: float
    foe_vx: float
    foe_vy: float
    foe_energy: float
    half_width: float
    dx: float
    dy: float


class Buttons(NamedTuple):
    left: bool
    right: bool
    boost: bool
    dive: bool


def start(rules: Rules, seed: int) -> State:
    first = Ball(-uniform(seed, 0, 1.5, 3.9999998), uniform(seed, 1, 0.5, 2.4999998), 0, 0, 1)
    second = Ball(uniform(seed, 2, 1.5, 3.9999998), uniform(seed, 3, 0.5, 2.4999998), 0, 0, 1)
    return State(first, second, 0)


def practice(rules: Rules, seed: int) -> State:
    """Both balls anywhere and on the move, at about the time that the platform begins to shrink."""
    t = int(min(rules.shrink_after, rules.max_steps / 3) * uniform(seed, 0, 2 / 3, 4 / 3))
    return State(stray_ball(seed, 1, half_width(rules, t)), stray_ball(seed, 6, half_width(rules, t)), t)


def stray_ball(seed: int, draw: int, width: float) -> Ball:
    x, y = uniform(seed, draw, -width, width), uniform(seed, draw + 1, 0.5, 3)
    return Ball(x, y, uniform(seed, draw + 2, -4, 4), uniform(seed, draw + 3, -4, 4), uniform(seed, draw + 4, 0, 1))


def half_width(rules: Rules, t: int) -> float:
    return max(0, rules.half_width - (rules.half_width / rules.shrink_steps) * max(0, t - rules.shrink_after))


def observe(rules: Rules, state: State, seat: int) -> Observation:
    me, foe = (state.first, state.second) if seat == 0 else (state.second, state.first)
    return Observation(
        me.x, me.y, me.vx, me.vy, me.energy,
        foe.x, foe.y, foe.vx, foe.vy, foe.energy,
        half_width(rules, state.t), foe.x - me.x, foe.y - me.y,
    )  # fmt: skip


def move(rules: Rules, ball: Ball, buttons: Buttons) -> Ball:
    boosting = buttons.boost and ball.energy >= rules.drain
    energy = ball.energy - rules.drain if boosting else min(1, ball.energy + rules.refill)
    ax = rules.steer * (float(buttons.right) - float(buttons.left))
    ay = rules.boost * boosting - rules.dive * buttons.dive - rules.gravity
    vx = clamp((ball.vx + ax * rules.dt) * rules.keep, -rules.max_speed, rules.max_speed)
    vy = clamp((ball.vy + ay * rules.dt) * rules.keep, -rules.max_speed, rules.max_speed)
    return Ball(ball.x + vx * rules.dt, ball.y + vy * rules.dt, vx, vy, energy)


def normal(dx: float, dy: float) -> tuple[float, float, float]:
    """The length of (dx, dy), and its direction."""
    distance = hypot(dx, dy)
    return distance, dx / max(distance, 1e-6), dy / max(distance, 1e-6)


def shoved(ball: Ball, dx: float, dy: float, dvx: float, dvy: float) -> Ball:
    return Ball(ball.x + dx, ball.y + dy, ball.vx + dvx, ball.vy + dvy, ball.energy)


def collide(rules: Rules, first: Ball, second: Ball) -> tuple[Ball, Ball]:
    distance, nx, ny = normal(second.x - first.x, second.y - first.y)
    if distance >= 1:
        return first, second
    apart = (1 - distance) / 2
    closing = (second.vx - first.vx) * nx + (second.vy - first.vy) * ny
    # The kick is sideways: along the line of the hit, players learn to ride on the other's head to a draw.
    dvx = -closing * nx + rules.kick * sign(nx) if closing < 0 else 0.0
    dvy = -closing * ny if closing < 0 else 0.0
    return shoved(first, -apart * nx, -apart * ny, -dvx, -dvy), shoved(second, apart * nx, apart * ny, dvx, dvy)


def meet_platform(rules: Rules, ball: Ball, width: float) -> Ball:
    distance, nx, ny = normal(ball.x - clamp(ball.x, -width, width), ball.y + 0.5)
    if distance >= 1:
        return ball
    rebound = -(1 + rules.bounce) * min(ball.vx * nx + ball.vy * ny, 0)
    return shoved(ball, (1 - distance) * nx, (1 - distance) * ny, rebound * nx, rebound * ny)


def step(rules: Rules, state: State, first_buttons: Buttons, second_buttons: Buttons) -> State:
    width = half_width(rules, state.t)
    first, second = collide(rules, move(rules, state.first, first_buttons), move(rules, state.second, second_buttons))
    return State(meet_platform(rules, first, width), meet_platform(rules, second, width), state.t + 1)


def outcome(rules: Rules, state: State) -> int:
    first_out, second_out = state.first.y < rules.out_below, state.second.y < rules.out_below
    if first_out != second_out:
        return SECOND_WINS if first_out else FIRST_WINS
    return DRAW if first_out or state.t >= rules.max_steps else PLAYING
