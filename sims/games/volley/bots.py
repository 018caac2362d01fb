"""A hand-written volley player. It measures champions and takes no part in training."""

from sims.games.volley.rules import BALL_RADIUS, GROUND, SLIME_RADIUS, UNIT, WALL, Observation, Rules
from sims.math import clamp, sqrt

_RULES = Rules()
_LOOKS, _SECONDS_A_LOOK = 20, 0.1
_HEAD = GROUND + SLIME_RADIUS + BALL_RADIUS  # the ball's height as it meets a standing slime


def landing(obs: Observation) -> float:
    """Where the ball will come down to head height, with the speed limit and the back wall allowed for."""
    x, y, vx, vy = obs.ball_x / UNIT, obs.ball_y / UNIT, obs.ball_vx / UNIT, obs.ball_vy / UNIT
    for _ in range(_LOOKS):
        seconds = clamp((y - _HEAD) / -vy, 0, _SECONDS_A_LOOK) if vy < 0 else _SECONDS_A_LOOK
        x, y = x + vx * seconds, y + (vy - _RULES.gravity * seconds * 2 / 3) * seconds
        vy -= _RULES.gravity * seconds
        brake = _RULES.max_ball_speed / max(sqrt(vx * vx + vy * vy), _RULES.max_ball_speed)
        vx, vy = vx * brake, vy * brake
    reach = WALL - BALL_RADIUS
    return 2 * reach - x if x > reach else x


def returner(obs: Observation) -> tuple[bool, bool, bool]:
    """Stands just behind the place where the ball will come down, and jumps into it."""
    spot = landing(obs)
    beyond = obs.x / UNIT - (spot + 0.6 if spot > 0 else WALL / 2)
    return beyond > 0.3, beyond < -0.3, spot > 0 and obs.ball_vy < 0 and obs.ball_y / UNIT < _HEAD + 2.5


BOTS = {"returner": returner}
