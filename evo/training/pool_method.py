"""What `hillclimb` and `league` share: one learner that improves against a pool, and exploiters that attack it."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from evo.nets.network import Network
from evo.players import Player
from evo.rng import Rng
from evo.training.es_learner import asks_for_lanes
from evo.training.exploiters import Exploiters, ExploiterSettings
from evo.training.gauntlet import Verdict
from evo.training.method import Context, Method, Tree
from evo.training.pool import Pool
from evo.training.settings import Count, Pairs, Population
from evo.training.variation import continued, random_parameters
from sims.game import Game

Generations = Annotated[Count, Field(ge=1, le=10**6)]
Opponents = Annotated[Count, Field(ge=1, le=256)]


class PoolSettings(ExploiterSettings):
    opponents: Opponents = 3
    pairs: Pairs = 16
    averaging: Generations = 100
    snapshot: Generations = 10
    pool: Population = 64


Own = TypeVar("Own", bound=PoolSettings)


class PoolMethod(Method[Network, Own]):
    """The candidate is a running average of the learner, which is steadier than the learner at any one moment."""

    spars = True

    def __init__(self, context: Context[Network, Own], population: int):
        super().__init__(context)
        self.pool = Pool(self.settings.pool, context.opponents)
        self.exploiters = Exploiters(self.arena, self.pool, self.settings, population)
        self.score = 0.5

    @classmethod
    def defaults_for(cls, game: Game) -> Mapping[str, object]:
        return {} if asks_for_lanes(game) else {f"{cls.__name__.lower()}.pairs": 2}

    @abstractmethod
    def improve(self, opponents: list[Player], rng: Rng) -> tuple[Network, np.ndarray]:
        """Learn for one generation. Returns the learner, and its score against each opponent."""

    def begin(self, start: Player | None, rng: Rng) -> Network:
        settings, game = self.context.network, self.arena.game
        if start is None:
            first = Network(topology := settings.topology(game), random_parameters(topology, rng, game))
        else:
            first = continued(start, settings, game)
        self.average = first.parameters
        self.pool.add_versions([first], [0])
        self.pool.add_baselines(self.baselines_met())
        return first

    def propose(self, rng: Rng) -> list[Network]:
        generation = self.context.generation
        members = self.pool.draw(self.settings.opponents, rng)
        learner, scores = self.improve([member.opponent for member in members], rng)
        self.pool.record(members, scores)
        self.score = float(scores.mean())
        # While the run is young and moves fast, a long average would lag behind it.
        window = min(self.settings.averaging, 1 + generation // 20)
        self.average = self.average + (learner.parameters - self.average) / np.float32(window)
        candidate = Network(learner.topology, self.average)
        self.exploiters.work(candidate, self.archive, rng)
        if generation % self.settings.snapshot:
            return []
        self.pool.add(learner, f"snapshot {generation}")
        return [candidate]

    def update(self, verdict: Verdict) -> Tree:
        self.pool.hear(verdict, self.archive)
        return {"score": self.score, "exploiters": self.exploiters.turn}

    def state(self) -> Tree:
        parts = {"pool": self.pool.state(), "exploiters": self.exploiters.state(), "gauntlet": self.gauntlet.state()}
        return parts | {"average": self.average}

    def restore(self, state: Tree) -> None:
        self.average = state["average"]
        self.pool.restore(state["pool"], self.archive)
        self.exploiters.restore(state["exploiters"])
        self.gauntlet.restore(state["gauntlet"])
