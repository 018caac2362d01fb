"""What a state of volley looks like."""

import math

from sims import shapes
from sims.games.volley.rules import BALL_RADIUS, GROUND, NET_RADIUS, NET_TOP, SLIME_RADIUS, WALL, Body, Rules, State
from sims.shapes import INK, SEAT, SHADE, Box, Burst, Circle, Line, Name, Picture, Shape, Text

_TOP = 22.0  # about as high as a ball gets under the usual rules


def picture(rules: Rules, state: State, before: State) -> Picture:
    drawn = [*_slime(state.first, state.ball, 0), *_slime(state.second, state.ball, 1)]
    drawn += [
        Line(0, GROUND, 0, NET_TOP, 2 * NET_RADIUS, shapes.GROUND),
        Box(0, GROUND - 1.5, 2 * WALL + 0.6, 3, shapes.GROUND),
        *(Box(side * (WALL + 0.15), _TOP / 2, 0.3, _TOP, shapes.GROUND) for side in (-1, 1)),
        Text(-2.5, _TOP - 2, str(state.first_points), 2.5, SEAT[0]),
        Text(2.5, _TOP - 2, str(state.second_points), 2.5, SEAT[1]),
        Name(state.first.x, state.first.y + SLIME_RADIUS + 1, 0),
        Name(state.second.x, state.second.y + SLIME_RADIUS + 1, 1),
        Circle(state.ball.x, state.ball.y, BALL_RADIUS, INK),
    ]
    if state.first_points + state.second_points > before.first_points + before.second_points:
        drawn.append(Burst(before.ball.x, GROUND, 3, SEAT[state.second_points > before.second_points]))
    return Picture(-WALL - 0.5, GROUND - 1.5, WALL + 0.5, _TOP, drawn)


def _slime(slime: Body, ball: Body, seat: int) -> list[Shape]:
    """Return a ball, half sunk in the ground until it jumps, with an eye on the other ball."""
    x, y = slime.x + (0.5 - seat) * 0.6 * SLIME_RADIUS, slime.y + 0.52 * SLIME_RADIUS
    gaze = math.atan2(ball.y - y, ball.x - x)
    return [
        Circle(slime.x, slime.y, SLIME_RADIUS, SEAT[seat]),
        Circle(x, y, 0.42, INK),
        Circle(x + 0.2 * math.cos(gaze), y + 0.2 * math.sin(gaze), 0.18, SHADE),
    ]
