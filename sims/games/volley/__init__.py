"""Slime Volleyball, through the same contract as a user's game."""

from sims.game import MAX_MATCH_STEPS, RealTimeGame
from sims.games.volley import bots, rules
from sims.games.volley.picture import picture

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
)
