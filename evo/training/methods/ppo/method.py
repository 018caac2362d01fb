"""The method: one learner plays itself, a pool of its past and its attackers, and random networks."""

import functools
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from evo.nets.network import Network, Topology, layered
from evo.players import Player
from evo.rng import Rng
from evo.training.gauntlet import Verdict
from evo.training.maximin import MaximinGauntlet
from evo.training.method import Context, Method, Tree
from evo.training.methods.ppo.attacker import attack
from evo.training.methods.ppo.defaults import HIDDEN, defaults_for
from evo.training.methods.ppo.learner import Learner
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import PpoSettings
from evo.training.pool import Pool
from evo.training.variation import continued
from sims.controls import Kind
from sims.errors import UserError
from sims.game import Game


class Ppo(Method[Network, PpoSettings]):
    Settings = PpoSettings
    network_defaults: ClassVar = {"hidden": list(HIDDEN), "activation": "relu"}

    def __init__(self, context: Context[Network, PpoSettings]):
        super().__init__(context)
        game = self.arena.game
        if context.network.layout != "layered" or context.network.noise:
            raise UserError(
                "ppo trains layered networks that draw their actions: leave out network.layout and network.noise."
            )
        self.game, self.pool, self._columns = game, Pool(self.settings.pool, context.opponents), Tree()
        self.attacker_updates, self.attacker_score = 0, 0.5  # of all attacks; of the latest
        self.attacker_turn = 0  # among the starts
        self.gauntlet = MaximinGauntlet(self.arena, self.archive, self.pool, context.gauntlet, self.settings.pairs)

    @classmethod
    def defaults_for(cls, game: Game) -> Mapping[str, object]:
        return defaults_for(game)

    def begin(self, start: Player | None, rng: Rng) -> Network:
        own = self.context.network
        if first := None if start is None else continued(start, own, self.game):
            policy = ActorCritic.like(first, self.game)
        else:
            policy = ActorCritic(self.game, tuple(own.hidden), own.activation, own.memory, own.delay, own.hold)
        self.learner = Learner(self.arena, policy, self.settings)
        self.learner.start_from(first, rng)
        self.pool.add_versions([network := self.learner.network()], [0])
        return network

    def propose(self, rng: Rng) -> Sequence[Network]:
        settings, groups = self.settings, self.learner.groups
        strangers = min(int(np.ceil(settings.random_share * groups)), groups)
        wanted = max(int(np.ceil(settings.pool_share * groups)), bool(self.context.opponents))
        members = self.pool.draw(min(wanted, groups - strangers), rng)
        drawn = *(member.player for member in members), *(random_network(self.game, rng) for _ in range(strangers))
        others = [self.learner.on_equal_terms(player) for player in drawn]
        # Spread out, so that every worker gets some of each kind.
        places = np.arange(len(others)) * groups // max(len(others), 1)
        seated = dict(zip(places.tolist(), others, strict=True))
        report = self.learner.learn([seated.get(group) for group in range(groups)], settings.updates, rng)
        played = [(member, place) for member, place in zip(members, places, strict=False) if report.matches[place]]
        self.pool.record([m for m, _ in played], np.array([report.points[p] / report.matches[p] for _, p in played]))
        candidate = self.learner.network()
        self._attack_if_due(rng)
        self._columns = {
            "score": float((report.points[places].sum() + 0.5) / (report.matches[places].sum() + 1)),
            "draws": float(report.draws.sum() / max(report.matches.sum(), 1)),
            "attacker_score": self.attacker_score,
            "samples": report.samples,
        } | {name: round(getattr(report, name), 6) for name in ("entropy", "kl", "value_error", "clip_fraction")}
        return [candidate]

    def update(self, verdict: Verdict) -> Tree:
        self.pool.hear(verdict, self.archive)
        return self._columns

    def state(self) -> Tree:
        attacks = [self.attacker_updates, self.attacker_score, *[self.attacker_turn] * bool(self.attacker_turn)]
        return {"learner": self.learner.state(), "attacks": attacks, "pool": self.pool.state()}

    def restore(self, state: Tree) -> None:
        self.learner = Learner(self.arena, ActorCritic.like(self.archive[0], self.game), self.settings)
        self.learner.restore(state["learner"])
        updates, score, turn = [*state["attacks"], 0][:3]
        self.attacker_updates, self.attacker_score, self.attacker_turn = int(updates), float(score), int(turn)
        self.pool.restore(state["pool"], self.archive)

    def _attack_if_due(self, rng: Rng) -> None:
        settings, needed = self.settings, self.attacker_updates + self.settings.attacker_patience
        if needed <= settings.attacker_share * (needed + self.learner.updates):
            start = settings.attacker_starts[self.attacker_turn]
            attacker, self.attacker_score, updates = attack(self.learner, start, self.pool, settings, rng)
            self.attacker_turn = (self.attacker_turn + 1) % len(settings.attacker_starts)
            self.attacker_updates += updates
            self.pool.add(attacker, f"attacker {self.context.generation}", 1 - self.attacker_score)


def random_network(game: Game, rng: Rng) -> Network:
    """Return an opponent with no plan, which may stand still, hold a button or twitch. Self-play meets none such."""
    topology = _linear(game.inputs, game.outputs)
    bias, weight = np.square(rng.uniform(2))
    parameters = rng.normal(topology.size) * np.float32(weight * weight / np.sqrt(game.inputs))
    parameters[: game.outputs] = rng.normal(game.outputs) * np.float32(2 * bias)
    # An axis has no threshold to stay under, so it takes much smaller weights to keep one still.
    scales = np.where(ActorCritic(game, ()).kinds == Kind.AXIS, bias, 1).astype(np.float32)
    return Network(topology, parameters * np.concatenate([scales, scales.repeat(game.inputs)]))


@functools.cache
def _linear(inputs: int, outputs: int) -> Topology:
    return layered(inputs, [], outputs, output_activation="identity")


METHOD = Ppo
