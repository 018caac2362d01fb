"""Attacks on the learner while it trains, as by AlphaStar's main exploiters (Vinyals et al., 2019)."""

import contextlib
from typing import NamedTuple

from evo.nets.network import Network
from evo.rng import Rng
from evo.training.methods.ppo.defaults import HIDDEN, for_attack, settings_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import AttackerStart, PpoSettings
from evo.training.pool import Pool
from sims.errors import UserError

_SUCCESS = 0.75


class Attacked(NamedTuple):
    attacker: Network
    score: float
    updates: int


def attack(victim: Learner, start: AttackerStart, pool: Pool, settings: PpoSettings, rng: Rng) -> Attacked:
    """Train an attacker against the victim, until it scores 0.75 or its patience is over.

    It all happens in one generation, as an attacker that shares the run's time falls behind a victim that moves on.
    """
    learner = _copy_of(victim, settings, rng) if start == "learner" else _stranger(victim, start, pool, rng)
    opponents, score = [victim.on_equal_terms(victim.network())] * learner.groups, 0.5
    while learner.updates < settings.attacker_patience and score < _SUCCESS:
        report = learner.learn(opponents, settings.updates, rng)
        # The first few matches to end say little, so the score is drawn towards a half.
        score = float((report.points.sum() + 16) / (report.matches.sum() + 32))
    return Attacked(learner.network(), score, learner.updates)


def _copy_of(victim: Learner, settings: PpoSettings, rng: Rng) -> Learner:
    learner = Learner(victim.arena, victim.policy, for_attack(settings, trained=True))
    learner.start_from(victim, rng)
    return learner


def _stranger(victim: Learner, start: AttackerStart, pool: Pool, rng: Rng) -> Learner:
    """A copy stays near the victim's own play. It takes a stranger to lure it into positions that it has never seen."""
    game, own = victim.policy.game, victim.policy
    policy, network = ActorCritic(game, HIDDEN, memory=own.memory, delay=own.delay, hold=own.hold), None
    for member in sorted(pool.members, key=lambda member: member.score) if start == "veteran" else ():
        if network is None and isinstance(member.player, Network) and not member.label.startswith("version"):
            with contextlib.suppress(UserError):  # One of the user's opponents may not be layered.
                policy, network = ActorCritic.like(member.player, game), member.player
    learner = Learner(victim.arena, policy, for_attack(settings_for(game), trained=network is not None))
    learner.start_from(network, rng)
    return learner
