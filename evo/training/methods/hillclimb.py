"""Mutate the champion, done well: many mutants at once, raced on varied starts against troublesome opponents."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from evo.nets.network import Network
from evo.players import Player
from evo.stream import Stream
from evo.training.climbing import fitness
from evo.training.exploiters import Exploiters, ExploiterSettings
from evo.training.gauntlet import Verdict
from evo.training.method import Context, Method
from evo.training.pool import Pool
from evo.training.settings import Count, Pairs, Population, Positive, Share
from evo.training.variation import mutants, random_parameters, starting_network


class Settings(ExploiterSettings):
    mutants: Population = 32
    rates: list[Share] = Field([1.0], min_length=1)
    sizes: list[Positive] = Field([0.05, 0.1], min_length=1)
    decay: Share = 0.002
    opponents: Annotated[Count, Field(ge=1, le=256)] = 3
    pairs: Pairs = 24
    pool: Population = 64


class HillClimb(Method):
    """The *climber* is the champion with the mutations that have won their races since it was promoted."""

    Settings = Settings

    def __init__(self, context: Context):
        super().__init__(context)
        self.pool = Pool(self.settings.pool, context.opponents)
        self.exploiters = Exploiters(self.arena, self.pool, self.settings, self.settings.mutants)
        self.score = 0.5

    def begin(self, start: Player | None, stream: Stream) -> Player:
        topology = self.context.network.topology(self.arena.game)
        self.climber = starting_network(start, Network(topology, random_parameters(topology, stream)))
        self.pool.add_versions([self.climber], [0])
        return self.climber

    def ask(self, stream: Stream) -> list[Player]:
        members = self.pool.draw(self.settings.opponents, stream)
        opponents = [member.player for member in members]
        # The winners of a heat were partly lucky, so their child meets the climber again on new starts.
        finalists = [self.climber, self._heat(opponents, stream)]
        final = self.arena.play(finalists, opponents, stream.seeds(len(opponents), 2 * self.settings.pairs))
        winner = int(np.argmax(fitness(final)))
        self.climber, self.score = finalists[winner], float(final.mean_scores[winner].mean())
        self.pool.record(members, final.mean_scores[winner])
        self.exploiters.work(self.climber, self.archive, stream)
        return [self.climber] if winner else []

    def _heat(self, opponents: list[Player], stream: Stream) -> Network:
        """The mean of the best quarter of the mutants, which keeps what they share and cancels their noise."""
        settings, topology = self.settings, self.climber.topology
        # Weights that only ever grow saturate their neurons, and mutations then change nothing.
        parent = self.climber.parameters * np.float32(1 - settings.decay)
        children = mutants(parent, settings.mutants, settings.rates, settings.sizes, stream)
        field = [Network(topology, child) for child in children]
        heat = self.arena.play(field, opponents, stream.seeds(len(opponents), settings.pairs))
        best = children[np.argsort(-fitness(heat), kind="stable")[: max(1, len(field) // 4)]]
        return Network(topology, np.add.reduce(best, axis=0) / np.float32(len(best)))

    def tell(self, verdict: Verdict) -> dict[str, Any]:
        self.pool.hear(verdict, self.archive)
        return {"score": self.score, "exploiters": self.exploiters.turn}

    def state(self) -> dict[str, Any]:
        return {"climber": self.climber.parameters, "pool": self.pool.state(), "exploiters": self.exploiters.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.climber = Network(self.archive[-1].topology, state["climber"])
        self.pool.restore(state["pool"], self.archive)
        self.exploiters.restore(state["exploiters"])


METHOD = HillClimb
