"""ppo's defaults for a game of turns.

Nobody can wait for a draw there, and no action lasts, so it is plain self-play. The trouble is that a policy gradient
shrinks with the chance of the move: a good move that has become rare is never found again, and nothing is learnt about
the positions behind it. So the barrier takes the place of the entropy bonus, as its pull does not shrink.
"""

from evo.training.random_play import random_play
from sims.board import BoardGame
from sims.game import Game

_SELF_PLAY = {
    "repeat": 1, "persistence": 1, "discount": 1.0, "draw_cost": 0.0, "win_bonus": 0.0, "shaping": 0.0,
    "pool_share": 0.0, "random_share": 0.0, "idle_share": 0.0, "mutant_share": 0.0, "rusher_share": 0.0,
    "matches": 256, "minibatch": 2048, "epochs": 1, "early_epochs": 4, "updates": 4, "gae_lambda": 0.6,
    "value_weight": 3.0, "least_noise": 0.0, "entropy": 0.0, "final_entropy": 0.0, "averaging": 2000,
}  # fmt: skip
# Self-play circles round a mixed equilibrium unless the magnet damps it, and the barrier must fade, as it is a bias.
_WITH_SECRETS = {
    "magnet": 0.4, "barrier": 0.1, "final_barrier_share": 0.05, "learning_rate": 0.012, "final_learning_rate": 0.0003,
    "annealing": 400, "decay": 0.0,
}  # fmt: skip
# Here no bluff can pay, so the saved player hardly draws, and the learner can go on exploring.
_IN_THE_OPEN = {
    "magnet": 0.0, "barrier": 0.08, "final_barrier_share": 0.3, "learning_rate": 0.015, "final_learning_rate": 0.0007,
    "annealing": 500, "decay": 0.03, "temperature": 0.1,
}  # fmt: skip
# With secrets, the saved player of a short match keeps its mix exactly. In a long one its slips would add up.
_SHORT_MATCH, _LONG_MATCH, _LONG_TEMPERATURE = 10, 60, 0.5  # in moves of both seats
_BOARD_INPUTS, _BOARD_HIDDEN = 32, [128, 128]


def defaults_for_turns(game: Game) -> dict[str, object]:
    """Return dotted settings. A game from outside does not say whether it has secrets, so it is taken to."""
    is_open = isinstance(game, BoardGame) and not game.hidden
    length = min(max((random_play(game).longest - _SHORT_MATCH) / (_LONG_MATCH - _SHORT_MATCH), 0), 1)
    temperature = round(1 + length * (_LONG_TEMPERATURE - 1), 2)
    own = _SELF_PLAY | (_IN_THE_OPEN if is_open else _WITH_SECRETS | {"temperature": temperature})
    dotted: dict[str, object] = {f"ppo.{name}": value for name, value in own.items()}
    if is_open and game.inputs > _BOARD_INPUTS:
        dotted["network.hidden"] = _BOARD_HIDDEN
    # Near an equilibrium of mixed moves, a better player wins less against a weak one.
    return dotted | {"gauntlet.baselines": is_open}
