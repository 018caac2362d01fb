"""A neat-python population that keeps its size, outlives extinction, and is saved as plain data."""

import contextlib
import copy
import gc
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from evo.nets.network import Network
from evo.rng import Rng
from evo.training.method import Tree
from evo.training.methods.neat.breeding import Genome, Reproduction, SpeciesSet, neat, on_grid
from evo.training.methods.neat.genomes import genome_of
from evo.training.methods.neat.library import NeatSpecies, library_config
from evo.training.methods.neat.packing import pack, unpack
from evo.training.methods.neat.randomness import drawing_from
from evo.training.methods.neat.settings import NeatSettings
from sims.errors import UserError, notice

MAX_GENES = 5_000_000  # in a whole population, at the start: about 1 GB of Python objects
_THRESHOLD_STEP = 1.1


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause garbage collection. Genes form no cycles, but thousands of new ones set off searches of the heap."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Population:
    """The genomes of one run, and their species."""

    def __init__(self, settings: NeatSettings, inputs: int, outputs: int, linear: Sequence[int] = ()):
        """`linear` are the outputs that begin with no activation function."""
        self.settings, self.inputs, self.outputs = settings, inputs, outputs
        self.genomes: dict[int, Genome] = {}
        self.generation = 0
        self._told: set[str] = set()
        # With at most half of the places reserved, there is always room for offspring.
        half = settings.pop_size // 2
        elitism, least = min(settings.elitism, half), min(max(settings.min_species_size, 1), half)
        self._species_limit = min(settings.max_species, half // max(elitism, least))
        fitted = settings.model_copy(update={"elitism": elitism, "min_species_size": least})
        self._config = config = library_config(fitted, inputs, outputs)
        config.genome_type = Genome
        reporters = neat.reporting.ReporterSet()
        stagnation = neat.DefaultStagnation(config.stagnation_config, reporters)
        self._reproduction = Reproduction(config.reproduction_config, reporters, stagnation)
        self._species_set = SpeciesSet(config.species_set_config, reporters)
        self._genome_config = config.genome_config
        self._genome_config.innovation_tracker = self._reproduction.innovation_tracker
        self._genome_config.node_indexer = itertools.count(outputs)
        self._genome_config.linear_outputs = linear

    @property
    def species(self) -> dict[int, NeatSpecies]:
        return self._species_set.species

    @property
    def threshold(self) -> float:
        """The compatibility threshold in use: the setting, or more while that makes too many species."""
        return float(self._config.species_set_config.compatibility_threshold)

    def begin(self, start: Network | None, rng: Rng) -> None:
        """Make the first generation: new genomes, or the network `start` and its mutants."""
        if self.settings.elitism > self._config.reproduction_config.elitism:
            notice(
                f"elitism is lowered to {self.settings.pop_size // 2}, half of pop_size, to leave room for offspring."
            )
        with drawing_from(rng):
            if start is None:
                hidden = self.settings.num_hidden
                self._limit_genes((self.inputs + 1) * (hidden + self.outputs) + hidden * self.outputs)
                self.genomes = self._reproduction.create_new(Genome, self._genome_config, self.settings.pop_size)
            else:
                founder = genome_of(start, Genome(0))
                self._limit_genes(start.topology.size)
                self._genome_config.node_indexer = itertools.count(len(founder.nodes))
                self._genome_config.innovation_tracker.global_counter = len(founder.connections)
                self.genomes = self._with_mutants(founder)
        self._speciate()

    @_collector_paused()
    def advance(self, fitness: np.ndarray, rng: Rng) -> None:
        """Breed the next generation. `fitness` has a number for each genome, in order."""
        for genome, value in zip(self.genomes.values(), on_grid(fitness), strict=True):
            genome.fitness = value
        fittest, size = max(self.genomes.values(), key=_fitness), self.settings.pop_size
        with drawing_from(rng):
            self.genomes = self._reproduction.reproduce(self._config, self._species_set, size, self.generation)
            if not self.genomes:
                self._notice_once("Every species has stagnated, so the fittest genome founds a new population.")
                self.genomes = self._after_extinction(fittest)
        self._speciate()
        self.generation += 1
        # The library keeps both for ever, and reads only the best fitness.
        self._reproduction.ancestors.clear()
        for species in self.species.values():
            species.fitness_history = sorted(species.fitness_history)[-1:]

    def leaders(self) -> list[Genome]:
        """Return each species' best genome that has been tested, or else its representative."""
        return [
            max((m for m in s.members.values() if m.fitness is not None), key=_fitness, default=s.representative)
            for s in self.species.values()
        ]

    def _limit_genes(self, genes: int) -> None:
        if genes * self.settings.pop_size > MAX_GENES:
            raise UserError(
                f"{self.settings.pop_size:,} genomes of up to {genes:,} genes pass the limit of {MAX_GENES:,} genes. "
                "Lower neat.pop_size, or begin with smaller networks."
            )
        self._genome_config.max_genes = genes + self.settings.max_growth

    def _after_extinction(self, fittest: Genome) -> dict[int, Genome]:
        if not self.settings.reset_on_extinction:
            return self._with_mutants(fittest)
        others = self._reproduction.create_new(Genome, self._genome_config, self.settings.pop_size - 1)
        return {fittest.key: fittest, **others}

    def _with_mutants(self, founder: Genome) -> dict[int, Genome]:
        family = {founder.key: founder}
        for key in itertools.islice(self._reproduction.genome_indexer, self.settings.pop_size - 1):
            family[key] = mutant = Genome(key)
            mutant.nodes = {name: copy.copy(gene) for name, gene in founder.nodes.items()}
            mutant.connections = {name: copy.copy(gene) for name, gene in founder.connections.items()}
            mutant.mutate(self._genome_config)
        return family

    def _speciate(self) -> None:
        self._species_set.speciate(self._config, self.genomes, self.generation)
        found, asked = len(self.species), self.settings.compatibility_threshold
        threshold = self.threshold
        if found > self._species_limit:
            self._notice_once(
                f"compatibility_threshold = {asked:g} makes {found} species, and this population has room for "
                f"{self._species_limit}. The rest are merged, and the threshold rises for as long as that is needed."
            )
            self._species_set.merge_down_to(self._species_limit, self._config)
            threshold = max(threshold, 0.01) * min(2.0, max(_THRESHOLD_STEP, found / self._species_limit))
        elif found < self._species_limit:
            threshold = max(asked, threshold / _THRESHOLD_STEP)
        self._config.species_set_config.compatibility_threshold = threshold

    def _notice_once(self, message: str) -> None:
        if (topic := message.split()[0]) not in self._told:
            self._told.add(topic)
            notice(message)

    def state(self) -> Tree:
        counters = {}
        for name, (owner, attribute) in self._counters().items():
            counters[name] = next(getattr(owner, attribute))
            setattr(owner, attribute, itertools.count(counters[name]))
        return {
            "generation": self.generation,
            "threshold": self.threshold,
            "max_genes": self._genome_config.max_genes,
            "counters": counters | {"innovation": self._genome_config.innovation_tracker.global_counter},
            "genomes": pack(list(self.genomes.values())),
            "species": [
                {"key": s.key, "created": s.created, "last_improved": s.last_improved, "best": s.fitness_history}
                | {"representative": s.representative.key, "members": list(s.members)}
                for s in self.species.values()
            ],
        }

    def restore(self, state: Tree) -> None:
        self.generation, self._genome_config.max_genes = state["generation"], state["max_genes"]
        self._config.species_set_config.compatibility_threshold = state["threshold"]
        self._genome_config.innovation_tracker.global_counter = state["counters"]["innovation"]
        for name, (owner, attribute) in self._counters().items():
            setattr(owner, attribute, itertools.count(state["counters"][name]))
        self.genomes = {genome.key: genome for genome in unpack(state["genomes"])}
        for saved in state["species"]:
            species = self.species[saved["key"]] = neat.species.Species(saved["key"], saved["created"])
            species.last_improved, species.fitness_history = saved["last_improved"], list(saved["best"])
            species.update(self.genomes[saved["representative"]], {key: self.genomes[key] for key in saved["members"]})

    def _counters(self) -> dict[str, tuple[object, str]]:
        return {
            "genome": (self._reproduction, "genome_indexer"),
            "species": (self._species_set, "indexer"),
            "node": (self._genome_config, "node_indexer"),
        }


def _fitness(genome: Genome) -> float:
    return float(genome.fitness)
