"""neat-python's genetic distance, from one genome to a whole population at once.

Gene by gene in Python, speciation would take longer than the generation's matches.
"""

from collections.abc import Callable, Sequence

import numpy as np

from evo.nets.functions import AGGREGATIONS
from evo.training.methods.neat.functions import NETWORK_ACTIVATION
from evo.training.methods.neat.library import NeatConfig, NeatGene, NeatGenome

_CODES = {name: code for code, name in enumerate((*NETWORK_ACTIVATION, *AGGREGATIONS))}


def _node_traits(genes: list[NeatGene]) -> list[np.ndarray]:
    return [
        np.array([gene.bias for gene in genes], np.float64),
        np.array([gene.response for gene in genes], np.float64),
        np.array([_CODES[gene.activation] for gene in genes], np.int8),
        np.array([_CODES[gene.aggregation] for gene in genes], np.int8),
    ]


def _connection_traits(genes: list[NeatGene]) -> list[np.ndarray]:
    return [np.array([gene.weight for gene in genes], np.float64), np.array([gene.enabled for gene in genes], bool)]


class _Genes:
    """One kind of gene, of every genome, end to end. Numbers differ by their gap, and other traits by 0 or 1."""

    def __init__(self, genomes: list[dict[object, NeatGene]], traits: Callable[[list[NeatGene]], list[np.ndarray]]):
        self._traits_of, self._numbers = traits, dict[object, int]()
        self._counts = np.array([len(genes) for genes in genomes])
        self._owners = np.repeat(np.arange(len(genomes)), self._counts)
        numbers = self._numbers
        self._keys = np.array([numbers.setdefault(key, len(numbers)) for genes in genomes for key in genes], np.intp)
        self._traits = traits([gene for genes in genomes for gene in genes.values()])

    def distances(self, genes: dict[object, NeatGene], config: NeatConfig) -> np.ndarray:
        places = np.full(len(self._numbers) + 1, -1)  # The last is for keys that the population lacks.
        places[[self._numbers.get(key, -1) for key in genes]] = np.arange(len(genes))
        shared = np.flatnonzero(places[self._keys] >= 0)
        partners, gaps = places[self._keys[shared]], np.zeros(len(shared))
        for mine, theirs in zip(self._traits_of(list(genes.values())), self._traits, strict=True):
            a, b = mine[partners], theirs[shared]
            gaps += np.abs(a - b) if mine.dtype == np.float64 else a != b
        # bincount adds in order, whatever the CPU.
        apart, matched = (np.bincount(self._owners[shared], terms, len(self._counts)) for terms in (gaps, None))
        disjoint = len(genes) + self._counts - 2 * matched
        total = config.compatibility_weight_coefficient * apart + config.compatibility_disjoint_coefficient * disjoint
        return np.asarray(total / np.maximum(self._counts, max(len(genes), 1)))


class Distances:
    def __init__(self, population: Sequence[NeatGenome], config: NeatConfig):
        self._config, self._places = config, {genome.key: place for place, genome in enumerate(population)}
        self._nodes = _Genes([genome.nodes for genome in population], _node_traits)
        self._connections = _Genes([genome.connections for genome in population], _connection_traits)
        self._rows: dict[int, list[float]] = {}

    def between(self, genome: NeatGenome, member: NeatGenome) -> float:
        """Return the distance to a `member` of the population. `genome` may be of an earlier one."""
        if (row := self._rows.get(genome.key)) is None:
            nodes = self._nodes.distances(genome.nodes, self._config)
            row = (nodes + self._connections.distances(genome.connections, self._config)).tolist()
            self._rows[genome.key] = row
        return row[self._places[member.key]]
