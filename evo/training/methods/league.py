"""OpenAI-ES against a pool of its own past and of exploiters that hunt for its weaknesses."""

import numpy as np
from pydantic import Field

from evo.nets.network import Network
from evo.players import Player
from evo.rng import Rng
from evo.training.es_learner import ESLearner, ESSettings
from evo.training.method import Context, Tree
from evo.training.pool_method import Generations, PoolMethod, PoolSettings
from evo.training.settings import Population, Positive, Share


class LeagueSettings(PoolSettings):
    population: Population = Field(32, multiple_of=2)  # samples come in mirrored pairs
    sigma: Positive = 0.08
    learning_rate: Positive = 0.03
    decay: Share = 0.03
    averaging: Generations = 200
    snapshot: Generations = 20


class League(PoolMethod[LeagueSettings]):
    Settings = LeagueSettings

    def __init__(self, context: Context[Network, LeagueSettings]):
        super().__init__(context, context.settings.population)

    def begin(self, start: Player | None, rng: Rng) -> Network:
        first = super().begin(start, rng)
        self.learner = ESLearner.at(first)
        return first

    def improve(self, opponents: list[Player], rng: Rng) -> tuple[Network, np.ndarray]:
        settings = self.settings
        steps = settings.sigma, settings.learning_rate, settings.decay
        es = ESSettings(settings.population, settings.pairs, *steps, practice=settings.practice)
        scores = self.learner.step(self.arena, opponents, es, rng)
        return self.learner.network, scores

    def state(self) -> Tree:
        return {"learner": self.learner.state()} | super().state()

    def restore(self, state: Tree) -> None:
        super().restore(state)
        self.learner = ESLearner.restored(state["learner"])


METHOD = League
