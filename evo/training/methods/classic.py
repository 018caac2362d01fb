"""The original scheme, kept to show what goes wrong: one start, and a mutant must beat every version on it."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from evo.nets.network import Network
from evo.players import Player
from evo.rng import Rng
from evo.training.gauntlet import FixedStartRule, PromotionRule, Verdict
from evo.training.method import Method
from evo.training.normalizer import folding_for_evolution
from evo.training.settings import Population, Positives, Section, Shares
from evo.training.variation import continued, mutants


class Settings(Section):
    # They are tried in order and the first to pass wins, which is the same as making them one at a time.
    mutants: Population = 64
    rates: Shares = Field([0.03, 0.15, 1.0])
    sizes: Positives = Field([0.1, 0.3, 1.0])


def fixed_start(seed: int) -> np.ndarray:
    """The one start on which a run with this seed plays every match."""
    return Rng(seed, "fixed start").seeds(1)


class Classic(Method[Network, Settings]):
    Settings = Settings
    network_defaults: ClassVar = {"layout": "cascade", "hidden": [8]}

    def promotion_rule(self) -> PromotionRule:
        return FixedStartRule(fixed_start(self.context.seed))

    def begin(self, start: Player | None, rng: Rng) -> Network:
        if start is not None:
            return continued(start, self.context.network, self.arena.game)
        topology = self.context.network.topology(self.arena.game)
        return Network(topology, np.zeros(topology.size))

    def propose(self, rng: Rng) -> list[Network]:
        champion, settings = self.archive[-1], self.settings
        folding = folding_for_evolution(champion.topology, self.arena.game)
        children = mutants(champion.parameters, settings.mutants, settings.rates, settings.sizes, rng, folding.mutation)
        return [Network(champion.topology, child) for child in children]

    def select(self, candidates: Sequence[Network], rng: Rng) -> Verdict:
        """The user's opponents must be beaten as well, as if they were versions."""
        for opponent in self.context.opponents:
            won = self.gauntlet.rule.beat(self.arena, candidates, opponent, rng)
            if not won.any():
                return Verdict()
            candidates = [candidate for candidate, passed in zip(candidates, won, strict=True) if passed]
        return super().select(candidates, rng)


METHOD = Classic
