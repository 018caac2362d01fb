"""Attacks on the learner while it trains, as by AlphaStar's main exploiters (Vinyals et al., 2019)."""

from typing import NamedTuple

from evo.nets.network import Network
from evo.rng import Rng
from evo.training.methods.ppo.defaults import for_attack
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.settings import PpoSettings

_SUCCESS = 0.75


class Attacked(NamedTuple):
    attacker: Network
    score: float
    updates: int


def attack(victim: Learner, settings: PpoSettings, rng: Rng) -> Attacked:
    """Train a copy of the victim against it, until that scores 0.75 or its patience is over.

    It all happens in one generation, as an attacker that shares the run's time falls behind a victim that moves on.
    """
    learner = Learner(victim.arena, victim.policy, for_attack(settings, trained=True))
    learner.start_from(victim, rng)
    opponents, score = [learner.on_equal_terms(victim.network())] * learner.groups, 0.5
    while learner.updates < settings.attacker_patience and score < _SUCCESS:
        report = learner.learn(opponents, settings.updates, rng)
        # The first few matches to end say little, so the score is drawn towards a half.
        score = float((report.points.sum() + 16) / (report.matches.sum() + 32))
    return Attacked(learner.network(), score, learner.updates)
