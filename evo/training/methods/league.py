"""An evolution strategy against a pool of its own past and of exploiters that hunt for its weaknesses."""

from typing import Any

import numpy as np
from pydantic import Field

from evo.nets.network import Network
from evo.players import Player
from evo.stream import Stream
from evo.training.climbing import Learner, Stride
from evo.training.exploiters import ExploiterSettings
from evo.training.method import Context
from evo.training.settings import Pairs, Population, Positive, Share
from evo.training.sparring import Generations, Opponents, Sparring


class Settings(ExploiterSettings):
    population: Population = Field(32, multiple_of=2)  # samples come in mirrored pairs
    opponents: Opponents = 3
    pairs: Pairs = 16
    sigma: Positive = 0.08
    learning_rate: Positive = 0.03
    decay: Share = 0.03
    averaging: Generations = 200
    snapshot: Generations = 20
    pool: Population = 64


class League(Sparring):
    Settings = Settings

    def __init__(self, context: Context):
        super().__init__(context, context.settings.population)

    def begin(self, start: Player | None, stream: Stream) -> Player:
        first = super().begin(start, stream)
        self.learner = Learner.at(first)
        return first

    def improve(self, opponents: list[Player], stream: Stream) -> tuple[Network, np.ndarray]:
        settings = self.settings
        steps = settings.sigma, settings.learning_rate, settings.decay
        stride = Stride(settings.population, settings.pairs, *steps, practice=settings.practice)
        scores = self.learner.step(self.arena, opponents, stride, stream)
        return self.learner.network, scores

    def state(self) -> dict[str, Any]:
        return {"learner": self.learner.state()} | super().state()

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.learner = Learner.restored(state["learner"])


METHOD = League
