"""How push-off looks."""

import math

from sims.games.pushoff.rules import Ball, Buttons, Rules, State, half_width
from sims.shapes import GROUND, INK, SEAT, SHADE, Bar, Box, Burst, Circle, Flame, Line, Name, Picture, Shape

_TOUCHING = 1.001
_HEADROOM = 5.0


def picture(rules: Rules, state: State, before: State, buttons: tuple[Buttons, Buttons]) -> Picture:
    balls, earlier = (state.first, state.second), (before.first, before.second)
    top = max(_HEADROOM, *(ball.y + 1.8 for ball in balls))
    reach = max(rules.half_width + 2.5, *(abs(ball.x) + 1.2 for ball in balls))
    shapes = _platform(rules, state.t)
    for seat, ball in enumerate(balls):
        if ball.energy < earlier[seat].energy:
            shapes.append(Flame(ball.x, ball.y - 0.35, -0.04 * ball.vx, -1.0))
        if buttons[seat].dive:
            shapes.append(Flame(ball.x, ball.y + 0.35, -0.04 * ball.vx, 0.45, "#c4b5fd"))
    for seat, ball in enumerate(balls):
        shapes += _ball(ball, balls[1 - seat], seat)
    for seat, ball in enumerate(balls):
        shapes += [Bar(ball.x, ball.y + 0.72, 0.9, ball.energy, SEAT[seat]), Name(ball.x, ball.y + 0.8, seat)]
    shapes += _lava(rules.out_below)
    if _distance(state) < _TOUCHING <= _distance(before):
        jolt = math.hypot(state.first.vx - before.first.vx, state.first.vy - before.first.vy)
        middle = (state.first.x + state.second.x) / 2, (state.first.y + state.second.y) / 2
        shapes.append(Burst(*middle, min(0.6 + 0.15 * jolt, 2.2)))
    shapes += [Burst(ball.x, rules.out_below, 1.8, "#f97316") for ball in balls if ball.y < rules.out_below]
    return Picture(-reach, max(rules.out_below, -6) - 0.5, reach, top, shapes)


def _platform(rules: Rules, t: int) -> list[Shape]:
    width = half_width(rules, t)
    return [
        Box(0, -0.5, 2 * rules.half_width + 1, 1, "#141c33", 0.5),  # what has crumbled away
        Box(0, -0.5, 2 * width + 1, 1, GROUND, 0.5),
        Box(0, -0.54, 2 * width + 0.76, 0.72, "#3b475e", 0.36),
        Line(-width, -0.04, width, -0.04, 0.08, "#f87171" if t > rules.shrink_after else "#86efac"),
    ]


def _lava(level: float) -> list[Shape]:
    """Return the lava. A ball is out when it is half under."""
    depth = 400
    layers = ((0.0, "#f97316"), (0.07, "#b91c1c"), (0.3, "#7f1d1d"))
    return [Box(0, level - below - depth / 2, depth, depth, color) for below, color in layers]


def _ball(ball: Ball, foe: Ball, seat: int) -> list[Shape]:
    """Return a ball whose eyes follow the other."""
    angle = math.atan2(foe.y - ball.y, foe.x - ball.x)
    look_x, look_y = math.cos(angle), math.sin(angle)
    shapes: list[Shape] = [Circle(ball.x, ball.y, 0.5, SEAT[seat])]
    for side in (-0.16, 0.16):
        x, y = ball.x + side + 0.14 * look_x, ball.y + 0.08 + 0.12 * look_y
        shapes += [Circle(x, y, 0.13, INK), Circle(x + 0.05 * look_x, y + 0.05 * look_y, 0.07, SHADE)]
    return shapes


def _distance(state: State) -> float:
    return math.hypot(state.second.x - state.first.x, state.second.y - state.first.y)
