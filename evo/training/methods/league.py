"""An evolution strategy against a pool of its own past and of exploiters that hunt for its weaknesses."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evo.nets.network import Network
from evo.players import Player
from evo.stream import Stream
from evo.training.climbing import Learner, Stride
from evo.training.exploiters import Exploiters, ExploiterSettings
from evo.training.gauntlet import Verdict
from evo.training.method import Context, Method
from evo.training.pool import Pool
from evo.training.settings import Count, Pairs, Population, Positive, Share
from evo.training.variation import random_parameters, starting_network

Generations = Annotated[Count, Field(ge=1, le=10**6)]


class Settings(ExploiterSettings):
    population: Population = 32
    opponents: Annotated[Count, Field(ge=1, le=256)] = 3
    pairs: Pairs = 16
    sigma: Positive = 0.08
    learning_rate: Positive = 0.03
    decay: Share = 0.03
    averaging: Generations = 200
    snapshot: Generations = 20
    pool: Population = 64


class League(Method):
    """The candidate is a running average of the learner, which is steadier than the learner at any one moment."""

    Settings = Settings

    def __init__(self, context: Context):
        super().__init__(context)
        settings = self.settings
        self.stride = Stride(
            settings.population, settings.pairs, settings.sigma, settings.learning_rate, settings.decay
        )
        self.pool = Pool(settings.pool, context.opponents)
        self.exploiters = Exploiters(self.arena, self.pool, settings, settings.population)
        self.score = 0.5

    def begin(self, start: Player | None, stream: Stream) -> Player:
        topology = self.context.network.topology(self.arena.game)
        first = starting_network(start, Network(topology, random_parameters(topology, stream)))
        self.learner, self.average = Learner.at(first), first.parameters
        self.pool.add_versions([first], [0])
        return first

    def ask(self, stream: Stream) -> list[Player]:
        generation = self.context.generation
        members = self.pool.draw(self.settings.opponents, stream)
        scores = self.learner.step(self.arena, [member.player for member in members], self.stride, stream)
        self.pool.record(members, scores)
        self.score = float(scores.mean())
        # While the run is young and moves fast, a long average would lag behind it.
        window = min(self.settings.averaging, 1 + generation // 20)
        self.average = self.average + (self.learner.strategy.mean - self.average) / np.float32(window)
        candidate = Network(self.learner.topology, self.average)
        self.exploiters.work(candidate, self.archive, stream)
        if generation % self.settings.snapshot:
            return []
        self.pool.add(self.learner.network, f"snapshot {generation}")
        return [candidate]

    def tell(self, verdict: Verdict) -> dict[str, Any]:
        self.pool.hear(verdict, self.archive)
        return {"score": self.score, "exploiters": self.exploiters.turn}

    def state(self) -> dict[str, Any]:
        parts = {"learner": self.learner.state(), "pool": self.pool.state(), "exploiters": self.exploiters.state()}
        return parts | {"average": self.average}

    def restore(self, state: dict[str, Any]) -> None:
        self.learner, self.average = Learner.restored(state["learner"]), state["average"]
        self.pool.restore(state["pool"], self.archive)
        self.exploiters.restore(state["exploiters"])


METHOD = League
