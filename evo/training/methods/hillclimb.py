"""Mutate the champion, done well: many mutants at once, raced on varied starts against troublesome opponents."""

import numpy as np
from pydantic import Field

from evo.nets.network import Network, Offspring
from evo.players import Player
from evo.rng import Rng
from evo.training.es_learner import fitness, training_starts
from evo.training.method import Context, Tree
from evo.training.normalizer import folding_for_evolution
from evo.training.pool_method import PoolMethod, PoolSettings
from evo.training.settings import Population, Positives, Share, Shares
from evo.training.variation import mutants


class HillClimbSettings(PoolSettings):
    mutants: Population = 32
    rates: Shares = Field([1.0])
    sizes: Positives = Field([0.05, 0.1])
    decay: Share = 0.002


class HillClimb(PoolMethod[HillClimbSettings]):
    """The *climber* is the first version with every mutation that has won its race since."""

    Settings = HillClimbSettings

    def __init__(self, context: Context[Network, HillClimbSettings]):
        super().__init__(context, context.settings.mutants)

    def begin(self, start: Player | None, rng: Rng) -> Network:
        self.climber: Network = super().begin(start, rng)
        return self.climber

    def improve(self, opponents: list[Player], rng: Rng) -> tuple[Network, np.ndarray]:
        # The winners of a heat were partly lucky, so their child meets the climber again on new starts.
        finalists = [self.climber, self._heat(opponents, rng)]
        final = self.arena.play(finalists, opponents, self._starts(2 * self.settings.pairs, rng))
        climber, child = fitness(final)
        winner = int(child >= climber)  # A tie moves on, or the climber could never cross a plateau.
        self.climber = finalists[winner]
        return self.climber, final.mean_scores[winner]

    def _heat(self, opponents: list[Player], rng: Rng) -> Network:
        """The mean of the best quarter of the mutants, which keeps what they share and cancels their noise."""
        settings, topology = self.settings, self.climber.topology
        folding = folding_for_evolution(topology, self.arena.game)
        # Weights that only ever grow saturate their neurons, and mutations then change nothing.
        parent = self.climber.parameters * (1 - settings.decay * folding.is_free).astype(np.float32)
        children = mutants(parent, settings.mutants, settings.rates, settings.sizes, rng, folding.mutation)
        heat = self.arena.play(Offspring(topology, children), opponents, self._starts(settings.pairs, rng))
        best = children[np.argsort(-fitness(heat), kind="stable")[: max(1, len(children) // 4)]]
        return Network(topology, np.where(folding.is_free, np.add.reduce(best, axis=0) / np.float32(len(best)), parent))

    def _starts(self, pairs: int, rng: Rng) -> np.ndarray:
        return training_starts(self.arena.game, self.settings.opponents, pairs, self.settings.practice, rng)

    def state(self) -> Tree:
        return {"climber": self.climber.parameters} | super().state()

    def restore(self, state: Tree) -> None:
        super().restore(state)
        self.climber = Network(self.archive[-1].topology, state["climber"])


METHOD = HillClimb
