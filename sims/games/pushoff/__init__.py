"""Push-off, as the arena sees it."""

from sims.encoding import Mirror
from sims.game import MAX_MATCH_STEPS, RealTimeGame
from sims.games.pushoff import bots, rules
from sims.games.pushoff.defeats import defeat
from sims.games.pushoff.picture import picture
from sims.games.pushoff.traits import TRAITS

_WIDE_RANGING = ("x", "y", "vx", "vy", "foe_x", "foe_y", "foe_vx", "foe_vy", "half_width")
# A step costs little here, and practice starts do the exploring, so `ppo` takes large batches and plain rewards.
_PPO = {
    "matches": 512, "repeat": 2, "persistence": 1, "epochs": 1, "minibatch": 4096,
    "learning_rate": 0.015, "entropy": 0.03, "final_entropy": 0.005, "barrier": 0.0, "least_noise": 0.0,
    "annealing": 500, "temperature": 0.3, "averaging": 200, "discount": 0.995, "gae_lambda": 0.9, "value_weight": 2.0,
    "win_bonus": 0.0, "shaping": 0.0, "updates": 16, "pool_share": 0.2, "random_share": 0.05, "idle_share": 0.0,
    "mutant_share": 0.0, "attacker_share": 0.1, "attacker_patience": 200, "pairs": 32, "draw_cost": 0.3,
    "least_urgency": 1.0, "rusher_share": 0.0,
}  # fmt: skip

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
    traits=TRAITS,
    training_defaults={"method": "hillclimb", "ppo": _PPO, "network.memory": 0},
)
