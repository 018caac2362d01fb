"""Slime Volleyball, with the rules of David Ha's `slimevolleygym`. The net is at x = 0, and seat 0 is left of it."""

from typing import NamedTuple

from sims.draws import uniform
from sims.game import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.math import ceil, hypot

DT = 1 / 30
WALL, GROUND, CEILING = 24.0, 1.5, 48.0
NET_RADIUS, NET_TOP = 0.5, 3.5  # NET_TOP is the centre of the net's round cap
SLIME_RADIUS, BALL_RADIUS = 1.5, 0.5
NUDGE = 0.1  # a ball leaves what it hit in strides of this length
GAP = NUDGE * DT  # and is put this far from a flat surface
PRACTICE_DRAWS = 1 << 23  # the draws below this are for serves
UNIT = 0.1  # observations are in tens of lengths
MISS_COST = 0.05  # in training, what a dropped ball costs on top of its point, for each length that it was missed by


class Rules(NamedTuple):
    gravity: float = 29.4
    run_speed: float = 17.5
    jump_speed: float = 13.5
    max_ball_speed: float = 22.5
    serve_delay: int = 30
    lives: int = 5
    max_steps: int = 3000
    handicap: float = 0.0  # the share of its running speed that the second slime lacks; the original has none


class Body(NamedTuple):
    x: float
    y: float
    vx: float
    vy: float


class State(NamedTuple):
    first: Body
    second: Body
    ball: Body
    first_points: int
    second_points: int
    wait: int  # steps until the served ball moves
    t: int
    seed: int
    misses: float = 0  # how far the second slime was from the balls that it dropped, less the first's distances


class Observation(NamedTuple):
    """The player's own half is at x > 0. The foe's x and vx are as the foe sees them."""

    x: float
    y: float
    vx: float
    vy: float
    ball_x: float
    ball_y: float
    ball_vx: float
    ball_vy: float
    foe_x: float
    foe_y: float
    foe_vx: float
    foe_vy: float


class Buttons(NamedTuple):
    forward: bool  # towards the net
    backward: bool
    jump: bool


def serve(seed: int, number: int) -> Body:
    return Body(0, WALL / 2, uniform(seed, 2 * number, -20, 20), uniform(seed, 2 * number + 1, 10, 25))


def start(rules: Rules, seed: int) -> State:
    first, second = Body(-WALL / 2, GROUND, 0, 0), Body(WALL / 2, GROUND, 0, 0)
    return State(first, second, serve(seed, 0), 0, 0, rules.serve_delay, 0, seed)


def practice(rules: Rules, seed: int) -> State:
    """The middle of a rally: the slimes anywhere on their halves, and the ball in flight."""
    near, far = NET_RADIUS + SLIME_RADIUS, WALL - SLIME_RADIUS
    first = Body(-uniform(seed, PRACTICE_DRAWS, near, far), GROUND, 0, 0)
    second = Body(uniform(seed, PRACTICE_DRAWS + 1, near, far), GROUND, 0, 0)
    x, y = uniform(seed, PRACTICE_DRAWS + 2, -20, 20), uniform(seed, PRACTICE_DRAWS + 3, 6, 14)
    vx, vy = uniform(seed, PRACTICE_DRAWS + 4, -20, 20), uniform(seed, PRACTICE_DRAWS + 5, -5, 20)
    return State(first, second, Body(x, y, vx, vy), 0, 0, 0, 0, seed)


def observe(rules: Rules, state: State, seat: int) -> Observation:
    me, foe = (state.first, state.second) if seat == 0 else (state.second, state.first)
    ball, across = state.ball, -UNIT if seat == 0 else UNIT
    return Observation(
        me.x * across, me.y * UNIT, me.vx * across, me.vy * UNIT,
        ball.x * across, ball.y * UNIT, ball.vx * across, ball.vy * UNIT,
        foe.x * -across, foe.y * UNIT, foe.vx * -across, foe.vy * UNIT,
    )  # fmt: skip


def run(rules: Rules, slime: Body, buttons: Buttons, side: float) -> Body:
    """`side` is -1 left of the net and 1 right of it."""
    speed = rules.run_speed * (1 - rules.handicap) if side > 0 else rules.run_speed
    vx = side * speed * (float(buttons.backward) - float(buttons.forward))
    vy = rules.jump_speed * buttons.jump if slime.y <= GROUND + GAP else slime.vy - rules.gravity * DT
    x, y = slime.x + vx * DT, slime.y + vy * DT
    if y <= GROUND:
        y, vy = GROUND, 0.0
    if x * side <= NET_RADIUS + SLIME_RADIUS:
        x, vx = side * (NET_RADIUS + SLIME_RADIUS), 0.0
    if x * side >= WALL - SLIME_RADIUS:
        x, vx = side * (WALL - SLIME_RADIUS), 0.0
    return Body(x, y, vx, vy)


def fly(rules: Rules, ball: Body) -> Body:
    vy = ball.vy - rules.gravity * DT
    brake = rules.max_ball_speed / max(hypot(ball.vx, vy), rules.max_ball_speed)
    vx, vy = ball.vx * brake, vy * brake
    return Body(ball.x + vx * DT, ball.y + vy * DT, vx, vy)


def bounce(ball: Body, other: Body, radius: float) -> Body:
    """Off a round body that the ball cannot move. The ball is turned even if it was already leaving."""
    dx, dy = ball.x - other.x, ball.y - other.y
    distance = max(hypot(dx, dy), 1e-6)
    if distance >= radius + BALL_RADIUS:
        return ball
    shrink = 1 / distance
    nx, ny = dx * shrink, dy * shrink
    out = NUDGE * ceil((radius + BALL_RADIUS - distance) * (1 / NUDGE))
    turn = 2 * ((ball.vx - other.vx) * nx + (ball.vy - other.vy) * ny)
    return Body(ball.x + out * nx, ball.y + out * ny, ball.vx - turn * nx, ball.vy - turn * ny)


def meet_walls(ball: Body, came_from: float) -> Body:
    """The side walls, the ceiling and the net's flanks. `came_from` is the ball's x before this step."""
    x, y, vx, vy = ball
    if abs(x) >= WALL - BALL_RADIUS:
        x, vx = (WALL - BALL_RADIUS - GAP) * (1.0 if x > 0 else -1.0), -vx
    if y >= CEILING - BALL_RADIUS:
        y, vy = CEILING - BALL_RADIUS - GAP, -vy
    side, reach = 1.0 if came_from > 0 else -1.0, NET_RADIUS + BALL_RADIUS
    if y <= NET_TOP and x * side <= reach < came_from * side:
        x, vx = side * (reach + GAP), -vx
    return Body(x, y, vx, vy)


def step(rules: Rules, state: State, first_buttons: Buttons, second_buttons: Buttons) -> State:
    first = run(rules, state.first, first_buttons, -1.0)
    second = run(rules, state.second, second_buttons, 1.0)
    ball = state.ball if state.wait > 0 else fly(rules, state.ball)
    ball = bounce(bounce(ball, first, SLIME_RADIUS), second, SLIME_RADIUS)
    ball = bounce(ball, Body(0, NET_TOP, 0, 0), NET_RADIUS)
    landed = ball.y <= GROUND + BALL_RADIUS
    first_points = state.first_points + (landed and ball.x > 0)
    second_points = state.second_points + (landed and ball.x <= 0)
    miss = abs(ball.x - second.x) if ball.x > 0 else -abs(ball.x - first.x)
    ball = serve(state.seed, first_points + second_points) if landed else meet_walls(ball, state.ball.x)
    wait = rules.serve_delay if landed else max(0, state.wait - 1)
    misses = state.misses + miss * landed
    return State(first, second, ball, first_points, second_points, wait, state.t + 1, state.seed, misses)


def outcome(rules: Rules, state: State) -> int:
    if max(state.first_points, state.second_points) < rules.lives and state.t < rules.max_steps:
        return PLAYING
    lead = state.first_points - state.second_points
    return FIRST_WINS if lead > 0 else SECOND_WINS if lead < 0 else DRAW


def margin(rules: Rules, state: State) -> float:
    return float(state.first_points - state.second_points)


def reward(rules: Rules, state: State, seat: int) -> float:
    """The lead in points. A near miss costs less than a wide one, which leads beginners to the ball."""
    return (margin(rules, state) + MISS_COST * state.misses) * (1 - 2 * seat)
