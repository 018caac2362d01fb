"""Push-off as `master` practises it: from anywhere that a ball can get to, and for a clear win.

Self-play never meets a ball that flies far away, and a win pays the same however narrow it is. So a champion learns to
stroll off the platform once its foe looks doomed, and an attacker learns to look doomed for longer.
"""

from dataclasses import replace

from sims.draws import uniform
from sims.game import DRAW, FIRST_WINS
from sims.games import pushoff
from sims.games.pushoff.rules import Ball, Rules, State, half_width, outcome, stray_ball
from sims.math import clamp


def flying_ball(seed: int, draw: int, reach: float) -> Ball:
    """`reach` runs from 0, around the platform and under it, to 1, as far as a full bar of energy takes a ball."""
    width, speed = 5 + 35 * reach, 6 + 6 * min(1, 4 * reach)
    x, y = uniform(seed, draw, -width, width), uniform(seed, draw + 1, -2, 5 + 15 * min(1, 3 * reach))
    vx, vy = uniform(seed, draw + 2, -speed, speed), uniform(seed, draw + 3, -speed, speed)
    return Ball(x, y, vx, vy, uniform(seed, draw + 4, 0, 1))


def practice(rules: Rules, seed: int) -> State:
    t = int(uniform(seed, 0, rules.shrink_after / 3, rules.shrink_after + rules.shrink_steps))
    width, kind, reach = half_width(rules, t), uniform(seed, 11, 0, 1), uniform(seed, 12, 0, 1)
    first = flying_ball(seed, 1, 0) if kind > 0.85 else stray_ball(seed, 1, width)
    second = stray_ball(seed, 6, width) if kind < 0.2 else flying_ball(seed, 6, reach * reach * reach)
    return State(first, second, t)


def reward(rules: Rules, state: State, seat: int) -> float:
    """A fifth of the prize is for being above the platform at the end, and the loser pays it."""
    ending = outcome(rules, state)
    if ending == DRAW:
        return -0.2
    winner = state.first if ending == FIRST_WINS else state.second
    beside = max(0, abs(winner.x + winner.vx / 4) - half_width(rules, state.t))
    prize = 0.8 + 0.2 * clamp(1 - beside / 6 + min(0, winner.y) / 4, 0, 1)
    return prize if (ending == FIRST_WINS) == (seat == 0) else -prize


GAME = replace(pushoff.GAME, practice=practice, reward=reward)
