"""Slime Volleyball, through the same contract as a user's game."""

from sims.game import MAX_MATCH_STEPS, RealTimeGame
from sims.games.volley import bots, rules
from sims.games.volley.picture import picture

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
    name="volley",
    float32=True,
    rules=rules.Rules(),
    ranges=dict.fromkeys(("gravity", "run_speed", "jump_speed", "max_ball_speed"), (1e-3, 1000))
    | dict.fromkeys(("lives", "max_steps"), (1, MAX_MATCH_STEPS))
    | {"serve_delay": (0, MAX_MATCH_STEPS), "handicap": (0, 1)},
    state=rules.State,
    observation=rules.Observation,
    buttons=rules.Buttons,
    start=rules.start,
    practice=rules.practice,
    observe=rules.observe,
    step=rules.step,
    outcome=rules.outcome,
    margin=rules.margin,
    reward=rules.reward,
    keys=(("right", "left", "up"), ("a", "d", "w")),
    position=("x", "y"),
    picture=picture,
    bots=bots.BOTS,
    training_defaults={"ppo": _PPO, "network.memory": 0},
)
