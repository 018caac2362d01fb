"""An evolution strategy against a pool of its own past and of exploiters that hunt for its weaknesses."""

from typing import Any

import numpy as np
from pydantic import Field

from evo.nets.network import Network
from evo.players import Player
from evo.stream import Stream
from evo.training.climbing import Learner, Stride
from evo.training.exploiters import Exploiters
from evo.training.gauntlet import Verdict
from evo.training.method import Context, Method
from evo.training.pool import Pool
from evo.training.settings import Pairs, Population, Positive, Section, Share
from evo.training.strategy import Strategy
from evo.training.variation import random_parameters, starting_network


class Settings(Section):
    population: Population = 64
    opponents: Pairs = 3
    pairs: Pairs = 16
    sigma: Positive = 0.1
    learning_rate: Positive = 0.03
    decay: Share = 0.02
    hurry: Share = 0.1
    averaging: Share = 0.05
    pool: Population = 128
    snapshot: int = 10
    exploiter_share: Share = 0.3
    exploiter_sigma: Positive = 0.1
    exploiter_rate: Positive = 0.04
    exploiters: int = 4
    success: Share = 0.7
    patience: int = 40
    reset: Share = 0.2
    hopeless: Share = 0.0
    sources: list[str] = Field(["victim", "past", "random"])


class League(Method):
    Settings = Settings

    def __init__(self, context: Context):
        super().__init__(context)
        s = self.settings
        self.stride = Stride(s.population, s.pairs, s.sigma, s.learning_rate, s.decay, s.hurry)
        self.pool = Pool(s.pool, context.opponents)
        attack = Stride(64, 16, s.exploiter_sigma, s.exploiter_rate, s.decay, s.hurry)
        self.exploiters = Exploiters(self.arena, self.pool, s, attack)
        self.score = 0.5

    def begin(self, start: Player | None, stream: Stream) -> Player:
        topology = self.context.network.topology(self.arena.game)
        first = starting_network(start, Network(topology, random_parameters(topology, stream)))
        self.learner, self.average = Learner.at(first), first.parameters
        self.pool.add_versions([first], [0])
        return first

    def ask(self, stream: Stream) -> list[Player]:
        members = self.pool.draw(self.settings.opponents, stream)
        scores = self.learner.step(self.arena, [member.player for member in members], self.stride, stream)
        self.pool.record(members, scores)
        self.score = float(scores.mean())
        self.average = self.average + np.float32(self.settings.averaging) * (self.learner.strategy.mean - self.average)
        candidate = Network(self.learner.topology, self.average)
        self.exploiters.work(self.learner.network, self.archive, stream)
        if self.context.generation % self.settings.snapshot:
            return []
        self.pool.add(self.learner.network, f"snapshot {self.context.generation}")
        return [candidate]

    def tell(self, verdict: Verdict) -> dict[str, Any]:
        self.pool.add_versions(self.archive, verdict.stopped_by, 0.4)
        if verdict.promoted is not None:
            self.pool.add_versions(self.archive, [len(self.archive) - 1])
        return {"score": self.score, "exploiters": self.exploiters.found}

    def state(self) -> dict[str, Any]:
        parts = {"learner": self.learner, "pool": self.pool, "exploiters": self.exploiters}
        return {name: part.state() for name, part in parts.items()} | {"average": self.average}

    def restore(self, state: dict[str, Any]) -> None:
        self.learner = Learner(self.archive[-1].topology, Strategy(**state["learner"]))
        self.average = state["average"]
        self.pool.restore(state["pool"], self.archive)
        self.exploiters.restore(state["exploiters"], self.archive[-1])


METHOD = League
