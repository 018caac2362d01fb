"""NEAT: neat-python evolves wiring and weights, and fitness is the score against past champions and present leaders."""

from typing import Any

import numpy as np

from evo.nets.network import Network
from evo.players import Player
from evo.rng import Rng
from evo.training.gauntlet import Verdict
from evo.training.method import Context, Method
from evo.training.methods.neat.genomes import network_of
from evo.training.methods.neat.settings import Settings
from evo.training.pool import Pool
from sims.errors import notice

_FINALISTS = 0.1  # of the population


class Neat(Method):
    Settings = Settings

    def __init__(self, context: Context):
        super().__init__(context)
        self.pool = Pool(self.settings.pool, context.opponents)
        self.columns: dict[str, Any] = {}

    def begin(self, start: Player | None, rng: Rng) -> Player:
        network = self.context.network
        shape = start.topology if isinstance(start, Network) else network.topology(self.arena.game)
        self._make_population(shape.inputs)
        if file := self.settings.file:
            for line in (*file.warnings, file.changes(self.settings.model_dump(), shape.inputs, len(shape.outputs))):
                notice(line)
        if network.model_dump(exclude_defaults=True).keys() - {"noise"}:
            notice("NEAT evolves its own wiring, so of [network] only `noise` applies. See neat.num_hidden.")
        self.population.begin(start, rng)
        first = start or self._network(next(iter(self.population.genomes.values())))
        self.pool.add_versions([first], [0])
        return first

    def propose(self, rng: Rng) -> list[Player]:
        settings, population = self.settings, self.population
        field = [self._network(genome) for genome in population.genomes.values()]
        members, leaders = self.pool.draw(settings.opponents, rng), population.leaders()
        peers = [self._network(leaders[index]) for index in rng.draw(np.ones(len(leaders)), settings.peers)]
        opponents = [*(member.player for member in members), *peers]

        heat = self.arena.play(field, opponents, rng.seeds(len(opponents), settings.pairs))
        fitness = heat.rewards.mean(axis=(1, 2, 3), dtype=np.float64)
        # The best of many is partly the luckiest, so the top places are dealt out again on new starts.
        top = np.argsort(-fitness, kind="stable")[: max(2, int(_FINALISTS * len(field)))]
        final = self.arena.play([field[i] for i in top], opponents, rng.seeds(len(opponents), 2 * settings.pairs))
        places = np.argsort(-(fitness[top] + 2 * final.rewards.mean(axis=(1, 2, 3), dtype=np.float64)), kind="stable")
        fitness[top[places]] = fitness[top]

        best, scores = field[top[places[0]]], final.mean_scores[places[0]]
        self.pool.record(members, scores[: len(members)])
        self.columns = {"score": float(scores.mean())} | self._census(field, best)
        population.advance(fitness, rng)
        return [best]

    def update(self, verdict: Verdict) -> dict[str, Any]:
        self.pool.hear(verdict, self.archive)
        return self.columns

    def state(self) -> dict[str, Any]:
        return {"population": self.population.state(), "pool": self.pool.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self._make_population(self.archive[0].topology.inputs)
        self.population.restore(state["population"])
        self.pool.restore(state["pool"], self.archive)

    def _make_population(self, inputs: int) -> None:
        from evo.training.methods.neat.population import Population  # which needs the extra

        self.population = Population(self.settings, inputs, self.arena.game.outputs)

    def _network(self, genome: Any) -> Network:
        return network_of(genome, self.population.inputs, self.population.outputs)

    def _census(self, field: list[Network], best: Network) -> dict[str, Any]:
        sizes = {str(key): len(species.members) for key, species in self.population.species.items()}
        return {
            "species": len(sizes),
            "species_sizes": sizes,
            "threshold": self.population.threshold,
            "nodes": len(best.topology.nodes),
            "connections": best.topology.connections,
            "mean_nodes": round(sum(len(network.topology.nodes) for network in field) / len(field), 2),
            "mean_connections": round(sum(network.topology.connections for network in field) / len(field), 2),
        }


METHOD = Neat
