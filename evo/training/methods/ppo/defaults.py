"""The settings whose best values depend on the game."""

from evo.engine.arena import Arena
from evo.engine.backends.choice import backend_of
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.training.config_file import flatten
from evo.training.methods.ppo.settings import LearnerSettings, PpoSettings
from sims.game import Game

HIDDEN = (64, 64)
_SHORT_MATCH = 50  # steps

# In Python a step costs more than learning from it does, so updates are smaller and each sample is used more.
_IN_PYTHON = {
    "matches": 128, "epochs": 3, "minibatch": 1024, "learning_rate": 0.005, "annealing": 300, "averaging": 30,
    "updates": 4, "pairs": 4, "attacker_patience": 40, "random_share": 0.2, "pool_share": 0.1,
}  # fmt: skip
# A short game, such as a hand of cards, is about mixing its actions well. Any opponent but itself would pull the
# learner off the equilibrium. With less entropy, rare lines go unplayed, and a best response finds them.
_SHORT = {
    "learning_rate": 0.006, "final_learning_rate": 0.0002, "annealing": 200, "entropy": 0.2, "final_entropy": 0.06,
    "magnet": 0.2, "averaging": 150, "decay": 0, "draw_cost": 0, "discount": 1, "gae_lambda": 1,
    "pool_share": 0, "random_share": 0, "attacker_share": 0,
}  # fmt: skip
_LONG = {"repeat": 2, "temperature": 0.3}
# With few steps to learn from, a rare win must count for much, or both sides settle for a draw.
_LONG_IN_PYTHON = {
    "repeat": 4, "learning_rate": 0.01, "discount": 0.99, "gae_lambda": 0.85, "averaging": 60, "temperature": 0.5,
    "win_bonus": 4, "draw_cost": 1, "value_weight": 1, "random_share": 0.5, "attacker_share": 0.05,
}  # fmt: skip
_GAUNTLET_SHARE = 0.04


def defaults_for(game: Game) -> dict[str, object]:
    """Return dotted settings."""
    short, in_python = _longest_random_match(game) < _SHORT_MATCH, backend_of(game).holds_gil
    own = {**(_IN_PYTHON if in_python else {}), **(_SHORT if short else _LONG_IN_PYTHON if in_python else _LONG)}
    if in_python and not short:
        controls = max(1, *map(len, game.controls))  # Their entropies add up.
        own |= {"entropy": round(0.04 / controls, 4), "final_entropy": round(0.016 / controls, 4)}
    dotted = {f"ppo.{key}": value for key, value in own.items()}
    return {**dotted, "gauntlet.share": _GAUNTLET_SHARE}


def _longest_random_match(game: Game) -> int:
    """Not the mean, as a random player may destroy itself at once in a game that is long for a careful one."""
    with Arena(game, workers=1) as arena:
        opponents = [Baseline(True), Baseline(False)]
        return int(arena.play(opponents[:1], opponents, Rng(0, "match length").seeds(2, 4)).steps.max())


def settings_for(game: Game) -> PpoSettings:
    defaults = (defaults_for(game) | flatten(game.training_defaults)).items()
    return PpoSettings.model_validate({key[4:]: value for key, value in defaults if key.startswith("ppo.")})


def for_attack(settings: LearnerSettings, *, trained: bool) -> LearnerSettings:
    """Return the settings of an attacker, which wants the best reply and no equilibrium.

    Steps as large as those from random weights would wreck a `trained` network that it starts from.
    """
    rate, entropy = (min(settings.learning_rate, 0.002), 0.008) if trained else (settings.learning_rate, 0.02)
    changes = {
        "learning_rate": rate, "final_learning_rate": min(rate / 2, 0.001), "entropy": entropy, "final_entropy": 0.002,
        "annealing": 500, "magnet": 0.0, "averaging": 16, "draw_cost": 0.0, "win_bonus": 0.0,
        "practice": 0.4 * settings.practice,
    }  # fmt: skip
    return settings.model_copy(update=changes)
