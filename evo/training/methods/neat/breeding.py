"""neat-python's genome, reproduction and species, repaired and sped up. Importing this needs the library."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evo.training.methods.neat.distances import Distances
from evo.training.methods.neat.library import NeatConfig, neat_python

neat: Any = neat_python()
_NO_CYCLE_CHECK = SimpleNamespace(feed_forward=False)


def on_grid(values: ArrayLike) -> list[float]:
    """Round to multiples of 2**-20, which add up exactly: `sum` rounds differently from Python 3.12 on."""
    return list((np.round(np.asarray(values, np.float64) * 2**20) / 2**20).tolist())


class Genome(neat.DefaultGenome):
    """A genome that stops growing at `config.max_genes`. Unused genes cost no fitness, and slow a long run."""

    def configure_new(self, config: NeatConfig) -> None:
        super().configure_new(config)
        for key in config.linear_outputs:
            self.nodes[key].activation = "identity"

    def mutate_add_node(self, config: NeatConfig) -> None:
        if len(self.nodes) + len(self.connections) + 3 <= config.max_genes:
            super().mutate_add_node(config)

    def mutate_add_connection(self, config: NeatConfig) -> None:
        if len(self.nodes) + len(self.connections) < config.max_genes:
            super().mutate_add_connection(config)

    def configure_crossover(self, first: "Genome", second: "Genome", config: NeatConfig) -> None:
        """Cross over with no slow search for cycles: a child has the fitter parent's wiring, so it has none."""
        super().configure_crossover(first, second, _NO_CYCLE_CHECK)

    def distance(self, other: "Genome", config: NeatConfig) -> float:
        return config.distances.between(self, other)


class Reproduction(neat.DefaultReproduction):
    def compute_spawn(self, adjusted_fitness: list[float], sizes: list[int], pop_size: int, least: int) -> list[int]:
        """Return each species' size. The library takes at most one from each, and raises if that is too few."""
        amounts: list[int] = super().compute_spawn(on_grid(adjusted_fitness), sizes, pop_size, least)
        for _ in range(sum(amounts) - pop_size):
            amounts[amounts.index(max(amounts))] -= 1
        return amounts


class SpeciesSet(neat.DefaultSpeciesSet):
    def speciate(self, config: NeatConfig, population: dict[int, Genome], generation: int) -> None:
        config.genome_config.distances = Distances(list(population.values()), config.genome_config)
        super().speciate(config, population, generation)

    def merge_down_to(self, limit: int, config: NeatConfig) -> None:
        """Move the members of the newest species to the nearest of the `limit` oldest."""
        kept = [self.species[key] for key in sorted(self.species)[:limit]]
        for key in sorted(self.species)[limit:]:
            for genome in self.species.pop(key).members.values():
                distances = [species.representative.distance(genome, config.genome_config) for species in kept]
                nearest = kept[distances.index(min(distances))]
                nearest.members[genome.key] = genome
                self.genome_to_species[genome.key] = nearest.key
