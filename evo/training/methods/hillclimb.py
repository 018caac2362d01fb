"""Mutate the champion, done well: many mutants at once, raced on varied starts against troublesome opponents."""

from typing import Any

import numpy as np
from pydantic import Field

from evo.nets.network import Network
from evo.players import Player
from evo.stream import Stream
from evo.training.climbing import Stride, fitness
from evo.training.exploiters import Exploiters
from evo.training.gauntlet import Verdict
from evo.training.method import Context, Method
from evo.training.pool import Pool
from evo.training.settings import Pairs, Population, Positive, Section, Share
from evo.training.variation import mutants, random_parameters, starting_network


class Settings(Section):
    mutants: Population = 24
    rates: list[Share] = Field([0.03, 0.15, 1.0], min_length=1)
    sizes: list[Positive] = Field([0.03, 0.1, 0.3], min_length=1)
    opponents: Population = 4
    pairs: Pairs = 32
    pool: Population = 64
    blend: int = 0
    finalists: int = 4
    exploiter_share: Share = 0.3
    exploiters: int = 4
    success: Share = 0.7
    patience: int = 40
    reset: Share = 0.2
    hopeless: Share = 0.0
    sources: list[str] = Field(["victim", "past", "random"])


class HillClimb(Method):
    Settings = Settings

    def __init__(self, context: Context):
        super().__init__(context)
        self.pool = Pool(self.settings.pool, context.opponents)
        self.score = 0.5
        self.exploiters = Exploiters(self.arena, self.pool, self.settings, Stride(64, 16, 0.1, 0.04))

    def begin(self, start: Player | None, stream: Stream) -> Player:
        topology = self.context.network.topology(self.arena.game)
        self.climber = starting_network(start, Network(topology, random_parameters(topology, stream)))
        self.pool.add_versions([self.climber], [0])
        return self.climber

    def ask(self, stream: Stream) -> list[Player]:
        settings = self.settings
        members = self.pool.draw(settings.opponents, stream)
        opponents = [member.player for member in members]
        children = mutants(self.climber.parameters, settings.mutants, settings.rates, settings.sizes, stream)
        field = [Network(self.climber.topology, child) for child in children]
        heat = self.arena.play(field, opponents, stream.seeds(len(opponents), settings.pairs))
        best = np.argsort(-fitness(heat, 0.1), kind="stable")
        field = [self.climber, *(field[index] for index in best[: settings.finalists])]
        if settings.blend:
            blend = np.add.reduce(children[best[: settings.blend]], axis=0) / np.float32(settings.blend)
            field.append(Network(self.climber.topology, blend))
        final = self.arena.play(field, opponents, stream.seeds(len(opponents), 2 * settings.pairs))
        winner = int(np.argmax(fitness(final, 0.1)))
        self.pool.record(members, final.mean_scores[winner])
        self.climber, self.score = field[winner], float(final.mean_scores[winner].mean())
        self.exploiters.work(self.climber, self.archive, stream)
        return [self.climber] if winner else []

    def tell(self, verdict: Verdict) -> dict[str, Any]:
        self.pool.add_versions(self.archive, verdict.stopped_by, 0.4)
        if verdict.promoted is not None:
            self.pool.add_versions(self.archive, [len(self.archive) - 1])
        return {"score": self.score}

    def state(self) -> dict[str, Any]:
        return {"climber": self.climber.parameters, "pool": self.pool.state(), "exploiters": self.exploiters.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.climber = Network(self.archive[-1].topology, state["climber"])
        self.pool.restore(state["pool"], self.archive)
        self.exploiters.restore(state["exploiters"], self.climber)


METHOD = HillClimb
