"""The defaults that follow from what random play shows of a game. What runs the game has no say in them."""

from evo.training.config_file import flatten
from evo.training.methods.ppo.settings import LearnerSettings, PpoSettings
from evo.training.methods.ppo.turns import defaults_for_turns
from evo.training.random_play import random_play
from sims.game import Game

HIDDEN = (64, 64)
_MEMORY = 16  # Few observations show all: a speed, a shot of its own in flight, or what kind of opponent this is.
_GAUNTLET_SHARE = 0.04

# In a long match the trouble is to find a win at all, and the settings' own defaults are made for that. In a short
# one, such as a penalty kick, it is to mix actions well: with less entropy rare lines go unplayed, and any opponent
# but itself pulls the learner off the equilibrium. A game in between gets values in between.
_SHORT_MATCH, _LONG_MATCH = 10, 30  # steps
_FOR_SHORT_MATCHES = {
    "persistence": 1, "epochs": 3, "learning_rate": 0.006, "final_learning_rate": 0.0002,
    "entropy": 0.2, "final_entropy": 0.06, "barrier": 0.0, "least_noise": 0.0, "annealing": 200, "temperature": 1.0,
    "magnet": 0.2, "averaging": 150, "decay": 0.0, "discount": 1.0, "gae_lambda": 1.0, "value_weight": 2.0,
    "draw_cost": 0.0, "win_bonus": 0.0, "shaping": 0.0, "updates": 4, "pool_share": 0.0, "random_share": 0.0,
    "idle_share": 0.0, "mutant_share": 0.0, "rusher_share": 0.0,
}  # fmt: skip
_PER_CONTROL = ("entropy", "final_entropy", "barrier")  # These terms add up over the controls.
_SMALL_BATCH = {"matches": 128, "minibatch": 1024}
_CHANGE_BETWEEN_DECISIONS, _CHANGE_UNDER_ONE_NOISE, _LEAST_DECISIONS = 0.4, 2.8, 15


def defaults_for(game: Game) -> dict[str, object]:
    """Return dotted settings."""
    if game.takes_turns:
        return defaults_for_turns(game) | {"gauntlet.share": _GAUNTLET_SHARE}
    play, long = random_play(game), PpoSettings.model_validate({}).model_dump()
    for name in _PER_CONTROL:
        long[name] /= max(1, *map(len, game.controls))
    length = min(max((play.longest - _SHORT_MATCH) / (_LONG_MATCH - _SHORT_MATCH), 0), 1)
    own: dict[str, float] = {
        name: round(short + length * (long[name] - short), None if isinstance(short, int) else 4)
        for name, short in _FOR_SHORT_MATCHES.items()
    }
    # An action is repeated, and noise lasts, only while little changes and a match still has many decisions.
    change = max(play.change, 1e-9)
    repeats = long["repeat"], int(_CHANGE_BETWEEN_DECISIONS / change), play.longest // _LEAST_DECISIONS
    own["repeat"] = max(1, min(repeats))
    own["persistence"] = max(1, min(own["persistence"], int(_CHANGE_UNDER_ONE_NOISE / change / own["repeat"])))
    is_long = length == 1
    if not is_long:
        own |= _SMALL_BATCH
    dotted = {f"ppo.{name}": value for name, value in own.items()}
    # Near an equilibrium of mixed actions, a better player wins less against a weak one.
    mixes = own["temperature"] > 0.9
    return {
        **dotted,
        "network.memory": _MEMORY * is_long,
        "gauntlet.share": _GAUNTLET_SHARE,
        "gauntlet.baselines": not mixes,
    }


def settings_for(game: Game) -> PpoSettings:
    defaults = (defaults_for(game) | flatten(game.training_defaults)).items()
    return PpoSettings.model_validate({key[4:]: value for key, value in defaults if key.startswith("ppo.")})


def for_attack(settings: LearnerSettings, *, trained: bool) -> LearnerSettings:
    """Return the settings of an attacker, which wants the best reply and no equilibrium.

    Steps as large as those from random weights would wreck a `trained` network that it starts from.
    """
    rate, entropy = (min(settings.learning_rate, 0.002), 0.008) if trained else (settings.learning_rate, 0.02)
    changes = {
        "learning_rate": rate, "final_learning_rate": min(rate / 2, 0.001), "entropy": min(entropy, settings.entropy),
        "final_entropy": 0.002, "annealing": 500, "magnet": 0.0, "averaging": 16, "draw_cost": 0.0,
        "win_bonus": settings.win_bonus / 4, "practice": 0.4 * settings.practice,
        "barrier": min(settings.barrier, 0.02),
    }  # fmt: skip
    return settings.model_copy(update=changes)
