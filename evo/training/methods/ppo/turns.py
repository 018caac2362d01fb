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
# With secrets, self-play circles round the mixed equilibrium unless the magnet damps it, and the barrier must fade, as
# it is a bias. Each pair is for a small game tree and for a large one. A small one can be solved, so its mix is kept
# exactly. In a large one the barrier's slips add up, and the noise of the deals calls for smaller steps.
_WITH_SECRETS = {
    "magnet": (0.4, 0.1), "barrier": (0.1, 0.03), "final_barrier_share": (0.05, 0.15), "learning_rate": (0.012, 0.008),
    "decay": (0.0, 0.05), "temperature": (1.0, 0.5),
}  # fmt: skip
_SMALL_TREE, _LARGE_TREE = 16, 56  # in bits: those of a move, times the moves of the longest random match
# Here no bluff can pay, so the saved player hardly draws, and the learner can go on exploring.
_IN_THE_OPEN = {
    "magnet": 0.0, "barrier": 0.08, "final_barrier_share": 0.3, "learning_rate": 0.015, "final_learning_rate": 0.0007,
    "annealing": 500, "decay": 0.03, "temperature": 0.1,
}  # fmt: skip
_BOARD_INPUTS, _BOARD_HIDDEN = 32, [128, 128]


def defaults_for_turns(game: Game) -> dict[str, object]:
    """Return dotted settings. A game from outside does not say whether it has secrets, so it is taken to."""
    is_open = isinstance(game, BoardGame) and not game.hidden
    own = _SELF_PLAY | (_IN_THE_OPEN if is_open else _with_secrets(game))
    dotted: dict[str, object] = {f"ppo.{name}": value for name, value in own.items()}
    if is_open and game.inputs > _BOARD_INPUTS:
        dotted["network.hidden"] = _BOARD_HIDDEN
    # Near an equilibrium of mixed moves, a better player wins less against a weak one.
    return dotted | {"gauntlet.baselines": is_open}


def _with_secrets(game: Game) -> dict[str, float]:
    bits = game.outputs.bit_length() * random_play(game).longest
    size = min(max((bits - _SMALL_TREE) / (_LARGE_TREE - _SMALL_TREE), 0), 1)
    blended = {name: round(small + size * (large - small), 4) for name, (small, large) in _WITH_SECRETS.items()}
    # A tiny tree has no rare lines to keep alive.
    blended["barrier"] = round(blended["barrier"] * min(bits / _SMALL_TREE, 1), 4)
    return blended | {"final_learning_rate": 0.0003, "annealing": 400}
