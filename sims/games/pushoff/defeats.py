"""How a match of push-off was lost."""

import math
from collections.abc import Sequence

from sims.games.pushoff.rules import Rules, State, half_width

_HIT_MATTERS_FOR = 30  # steps


def defeat(rules: Rules, states: Sequence[State], seat: int) -> str:
    """'thrown off' after a hit shortly before it last left the platform; else 'empty bar' or 'fell by itself'."""
    balls = [(state.first, state.second)[:: -1 if seat else 1] for state in states]
    last_above = max((i for i, (me, _) in enumerate(balls) if me.y > 0), default=0)
    over_platform = (i for i in range(last_above + 1) if abs(balls[i][0].x) <= half_width(rules, states[i].t) + 0.5)
    since = max(0, max(over_platform, default=0) - _HIT_MATTERS_FOR)
    if any(math.hypot(me.x - foe.x, me.y - foe.y) < 1.001 for me, foe in balls[since:]):
        return "thrown off"
    return "empty bar" if balls[last_above][0].energy < 2 * rules.drain else "fell by itself"
