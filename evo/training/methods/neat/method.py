"""NEAT: neat-python evolves wiring and weights, and fitness is the score against past champions and present leaders."""

from collections.abc import Mapping, Sequence

import numpy as np

from evo.nets.network import Network, Topology
from evo.players import Player
from evo.rng import Rng
from evo.training.es_learner import asks_for_lanes
from evo.training.gauntlet import Verdict
from evo.training.method import Context, Method, Tree
from evo.training.methods.neat.genomes import carried_by, network_of
from evo.training.methods.neat.library import NeatGenome
from evo.training.methods.neat.settings import NeatSettings
from evo.training.normalizer import Folding, Normalization, normalization_for_evolution
from evo.training.pool import Pool
from evo.training.variation import continued, outputs_for
from sims.controls import Kind
from sims.errors import notice
from sims.game import Game

_FINALISTS = 0.1  # of the population


class Neat(Method[Network, NeatSettings]):
    Settings = NeatSettings
    spars = True

    def __init__(self, context: Context[Network, NeatSettings]):
        super().__init__(context)
        self.pool = Pool(self.settings.pool, context.opponents)
        self.columns: Tree = {}

    @classmethod
    def defaults_for(cls, game: Game) -> Mapping[str, object]:
        return {} if asks_for_lanes(game) else {"neat.pairs": 1, "neat.opponents": 3, "neat.peers": 1}

    def begin(self, start: Player | None, rng: Rng) -> Network:
        network, game = self.context.network, self.arena.game
        founder = None if start is None else continued(start, network, game)
        shape = founder.topology if founder else network.model_copy(update={"features": False}).topology(game)
        self._make_population(shape)
        if file := self.settings.file:
            for line in (*file.warnings, file.changes(self.settings.model_dump(), shape.inputs, len(shape.outputs))):
                notice(line)
        changed = network.model_dump(exclude_defaults=True).keys()
        if unused := sorted(changed & {"layout", "hidden", "activation", "features"}):
            notice(f"NEAT evolves its own wiring, so network.{unused[0]} has no effect. See neat.num_hidden.")
        self.normalization = normalization_for_evolution(game)  # The genomes are fed normalised inputs.
        unfolded = founder and Network(shape, Folding(shape, self.normalization).unfolded(founder.parameters))
        self.population.begin(unfolded, rng)
        first = founder or self._network(next(iter(self.population.genomes.values())))
        self.pool.add_versions([first], [0])
        self.pool.add_baselines(self.baselines_met())
        return first

    def propose(self, rng: Rng) -> Sequence[Network]:
        settings, population = self.settings, self.population
        networks = [self._network(genome) for genome in population.genomes.values()]
        members, leaders = self.pool.draw(settings.opponents, rng), population.leaders()
        peers = [self._network(leaders[index]) for index in rng.draw(np.ones(len(leaders)), settings.peers)]
        opponents = [*(member.opponent for member in members), *peers]

        first = self.arena.play(networks, opponents, rng.seeds(len(opponents), settings.pairs))
        fitness = first.rewards.mean(axis=(1, 2, 3), dtype=np.float64)
        # The best of many is partly the luckiest, so the top places are dealt out again on new starts.
        top = np.argsort(-fitness, kind="stable")[: max(2, int(_FINALISTS * len(networks)))]
        again = self.arena.play([networks[i] for i in top], opponents, rng.seeds(len(opponents), 2 * settings.pairs))
        places = np.argsort(-(fitness[top] + 2 * again.rewards.mean(axis=(1, 2, 3), dtype=np.float64)), kind="stable")
        fitness[top[places]] = fitness[top]

        best, scores = networks[top[places[0]]], again.mean_scores[places[0]]
        self.pool.record(members, scores[: len(members)])
        self.columns = {"score": float(scores.mean())} | self._size_metrics(networks, best)
        population.advance(fitness, rng)
        return [best]

    def update(self, verdict: Verdict) -> Tree:
        self.pool.hear(verdict, self.archive)
        return self.columns

    def state(self) -> Tree:
        parts = {"population": self.population.state(), "pool": self.pool.state(), "gauntlet": self.gauntlet.state()}
        return parts | {"normalization": np.array(self.normalization)}

    def restore(self, state: Tree) -> None:
        self._make_population(self.archive[0].topology)
        self.population.restore(state["population"])
        self.pool.restore(state["pool"], self.archive)
        self.gauntlet.restore(state["gauntlet"])
        self.normalization = Normalization(*np.broadcast_to(state["normalization"], (2, self.arena.game.inputs)))

    def _make_population(self, shape: Topology) -> None:
        from evo.training.methods.neat.population import Population  # which needs the extra

        # An axis, and the memory's candidates and gates, need both signs, which most activations do not give.
        linear = [*outputs_for(self.arena.game, Kind.AXIS), *range(shape.actions, len(shape.outputs))]
        self.population = Population(self.settings, shape.inputs, len(shape.outputs), linear)
        self._carried = carried_by(shape)

    def _network(self, genome: NeatGenome) -> Network:
        own = network_of(genome, self.population.inputs, self.population.outputs, self._carried)
        return Network(own.topology, Folding(own.topology, self.normalization).folded(own.parameters))

    def _size_metrics(self, networks: list[Network], best: Network) -> Tree:
        sizes = {str(key): len(species.members) for key, species in self.population.species.items()}
        return {
            "species": len(sizes),
            "species_sizes": sizes,
            "threshold": self.population.threshold,
            "nodes": len(best.topology.nodes),
            "connections": best.topology.connections,
            "mean_nodes": round(sum(len(network.topology.nodes) for network in networks) / len(networks), 2),
            "mean_connections": round(sum(network.topology.connections for network in networks) / len(networks), 2),
        }


METHOD = Neat
