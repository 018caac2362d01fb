"""The settings whose best values depend on the game."""

from evo.engine.arena import Arena
from evo.engine.realtime.backends import physics_of
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.training.methods.ppo.settings import LearnerSettings, PpoSettings
from sims.game import RealTimeGame

_SHORT_MATCH = 50  # steps; in a game as short as this, such as a hand of cards, every step is a decision of its own


def defaults_for(game: RealTimeGame) -> dict[str, object]:
    with Arena(game, workers=1) as arena:
        steps = arena.play([Baseline(True)], [Baseline(True)], Rng(0, "match length").seeds(4)).steps.mean()
    defaults: dict[str, object] = {"ppo.repeat": 3}
    if steps < _SHORT_MATCH:
        defaults = {
            "ppo.entropy": 0.1,
            "ppo.final_entropy": 0.03,
            "ppo.magnet": 0.2,
            "ppo.draw_cost": 0,
            "ppo.discount": 1,
        }
    if physics_of(game).in_python:  # Steps cost more than learning from them does.
        defaults |= {"ppo.matches": 128, "ppo.epochs": 3, "ppo.minibatch": 1024, "ppo.updates": 4, "ppo.pairs": 16}
        defaults |= {
            "ppo.annealing": 300,
            "ppo.averaging": 30,
            "ppo.attacker_patience": 40,
            "ppo.random_share": 0.2,
            "ppo.pool_share": 0.1,
            "ppo.learning_rate": 0.002,
        }
    return defaults


def settings_for(game: RealTimeGame) -> PpoSettings:
    return PpoSettings.model_validate({key.removeprefix("ppo."): value for key, value in defaults_for(game).items()})


def for_attack(settings: LearnerSettings) -> LearnerSettings:
    """Return the settings of an attacker, which wants the best reply and no equilibrium."""
    changes = {"magnet": 0.0, "averaging": 8, "draw_cost": 0.0, "practice": 0.4 * settings.practice}
    return settings.model_copy(
        update=changes
        | {"entropy": 0.02, "final_entropy": 0.002, "annealing": 500, "final_learning_rate": settings.learning_rate / 4}
    )
