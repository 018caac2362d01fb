"""Push-off, as the arena sees it."""

from sims.encoding import Mirror
from sims.game import MAX_MATCH_STEPS, RealTimeGame
from sims.games.pushoff import bots, rules
from sims.games.pushoff.defeats import defeat
from sims.games.pushoff.picture import picture

_WIDE_RANGING = ("x", "y", "vx", "vy", "foe_x", "foe_y", "foe_vx", "foe_vy", "half_width")

GAME = RealTimeGame(
    name="pushoff",
    float32=True,
    rules=rules.Rules(),
    ranges=dict.fromkeys(("gravity", "steer", "boost", "dive", "kick", "bounce", "half_width"), (0, 1000))
    | dict.fromkeys(("keep", "drain", "refill"), (0, 1))
    | dict.fromkeys(("shrink_steps", "max_steps"), (1, MAX_MATCH_STEPS))
    | {"dt": (1e-4, 1), "max_speed": (1e-3, 1000), "shrink_after": (0, MAX_MATCH_STEPS), "out_below": (-1000, 0)},
    state=rules.State,
    observation=rules.Observation,
    buttons=rules.Buttons,
    start=rules.start,
    practice=rules.practice,
    observe=rules.observe,
    step=rules.step,
    outcome=rules.outcome,
    scale=dict.fromkeys(_WIDE_RANGING, 0.2) | {"dx": 0.5, "dy": 0.5},
    mirror=Mirror("x", negate=("x", "vx", "foe_x", "foe_vx", "dx"), swap=(("left", "right"),)),
    keys=(("a", "d", "w", "s"), ("left", "right", "up", "down")),
    position=("x", "y"),
    defeat=defeat,
    picture=picture,
    bots=bots.BOTS,
)
