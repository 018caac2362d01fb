"""Breeding, with made-up fitness, against plain neat-python."""

import json
import random

import numpy as np
import pytest

from evo.rng import Rng
from evo.store.documents import read_document, tree_hash, write_document
from evo.training.methods.neat.library import library_config
from evo.training.methods.neat.settings import NeatSettings
from sims.errors import UserError

neat = pytest.importorskip("neat")

from evo.training.methods.neat.population import Population  # noqa: E402
from evo.training.methods.neat.randomness import drawing_from  # noqa: E402

LIVELY = {
    "pop_size": 24, "node_add_prob": 0.5, "node_delete_prob": 0.2, "conn_delete_prob": 0.3, "max_stagnation": 4,
    "compatibility_threshold": 2.2, "activation_options": "lelu tanh", "activation_mutate_rate": 0.1, "elitism": 1,
    "aggregation_options": "sum max", "aggregation_mutate_rate": 0.1, "response_init_stdev": 0.2, "min_species_size": 1,
}  # fmt: skip


def begun(seed=0, **settings):
    population = Population(NeatSettings(**settings), 3, 2)
    population.begin(None, Rng(seed))
    return population


def advance(population, seed, generations, flat=False):
    for _ in range(generations):
        rng = Rng(seed, population.generation)
        population.advance(rng.uniform(len(population.genomes)) * (not flat), rng)
    return population


def described(genomes):
    return {key: str(genome) for key, genome in genomes.items()}


@pytest.mark.parametrize("seed", range(3))
def test_it_breeds_the_genomes_and_species_that_plain_neat_python_does(seed):
    settings = LIVELY | {"compatibility_threshold": 3.0}
    ours = begun(seed, **settings)
    with drawing_from(Rng(seed)):
        plain = neat.Population(library_config(NeatSettings(**settings), 3, 2))
    for generation in range(12):
        fitness = (Rng(seed, "fitness", generation).below(1024, 24) / 1024).tolist()

        def assign(genomes, _, fitness=fitness):
            for (_, genome), value in zip(genomes, fitness, strict=True):
                genome.fitness = value

        ours.advance(fitness, Rng(seed, generation))
        with drawing_from(Rng(seed, generation)):
            plain.run(assign, 1)
        assert described(ours.genomes) == described(plain.population)
        assert {k: list(s.members) for k, s in ours.species.items()} == {
            k: list(s.members) for k, s in plain.species.species.items()
        }
    assert max(ours.species) > 1


def test_distances_are_neat_pythons():
    population = advance(begun(**LIVELY, initial_connection="fs_neat"), 0, 5)
    strangers = list(population.genomes.values())
    members, genes = list(advance(population, 0, 2).genomes.values()), population._genome_config
    for genome in strangers:
        expected = [neat.DefaultGenome.distance(genome, member, genes) for member in members]
        assert [genome.distance(member, genes) for member in members] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_saving_and_restoring_at_every_generation_changes_nothing(seed, tmp_path):
    settings = LIVELY | {"species_elitism": seed % 2, "num_hidden": seed % 3, "reset_on_extinction": seed > 3}
    stepped = begun(seed, **settings)
    for _ in range(14):
        write_document(tmp_path / "state", "state", {"population": advance(stepped, seed, 1).state()})
        stepped = Population(NeatSettings(**settings), 3, 2)
        stepped.restore(read_document(tmp_path / "state", "state")["population"])
    assert tree_hash(stepped.state()) == tree_hash(advance(begun(seed, **settings), seed, 14).state())


def test_breeding_gives_the_same_bits_on_every_platform():
    assert tree_hash(advance(begun(**LIVELY), 0, 20).state())[:16] == "90e8337e2afe7920"


def test_the_callers_random_state_is_kept_even_when_breeding_fails():
    random.seed(5)
    random.gauss(0, 1)  # which leaves a second number waiting
    before = random.getstate()
    advance(begun(**LIVELY), 0, 2)
    with pytest.raises(ZeroDivisionError), drawing_from(Rng(0)):
        _ = random.random() / 0
    assert random.getstate() == before and neat.attributes.gauss == random.gauss


@pytest.mark.parametrize("threshold", [0, 0.01, 0.7])
def test_a_low_threshold_neither_swells_nor_freezes_the_population(threshold, caplog):
    population = begun(pop_size=40, compatibility_threshold=threshold, elitism=2)
    for _ in range(15):
        parents = set(population.genomes)
        advance(population, 0, 1)
        members = sorted(key for species in population.species.values() for key in species.members)
        assert members == sorted(population.genomes) and len(members) == 40
        assert len(set(members) - parents) >= 20
    assert caplog.text.count("compatibility_threshold") == 1


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_tiny_population_still_has_offspring(size, caplog):
    population = advance(begun(pop_size=size, elitism=10, min_species_size=10), 0, 6)
    assert len(population.genomes) == size and max(population.genomes) >= size + 6
    assert "elitism is lowered" in caplog.text


@pytest.mark.parametrize("reset", [False, True])
def test_the_fittest_genome_outlives_total_extinction(reset, caplog):
    population = begun(pop_size=10, species_elitism=0, max_stagnation=0, elitism=0, reset_on_extinction=reset)
    fittest = population.genomes[4]
    weights = [gene.weight for gene in fittest.connections.values()]
    population.advance([key == 4 for key in population.genomes], Rng(1))
    assert "stagnated" in caplog.text and len(population.genomes) == 10
    assert [gene.weight for gene in population.genomes[4].connections.values()] == weights
    heirs = [g for g in population.genomes.values() if any(c.weight in weights for c in g.connections.values())]
    assert len(heirs) == (1 if reset else 10)


def test_genomes_and_saved_state_stop_growing():
    growing = {"pop_size": 8, "max_growth": 10, "node_add_prob": 1, "node_delete_prob": 0, "conn_delete_prob": 0}
    population = advance(begun(**growing), 0, 40)
    assert 16 <= max(len(g.nodes) + len(g.connections) for g in population.genomes.values()) <= 8 + 10
    assert len(json.dumps(population.state()["species"])) < 400 and not population._reproduction.ancestors


def test_a_population_too_large_for_memory_is_refused_before_it_is_made():
    with pytest.raises(UserError, match="pass the limit of 5,000,000 genes"):
        begun(pop_size=60_000, num_hidden=5000)


def test_genomes_without_connections_are_saved_and_bred():
    population = Population(NeatSettings(pop_size=6), 3, 2)
    population.restore(begun(pop_size=6, initial_connection="unconnected").state())
    assert np.any([genome.connections != {} for genome in advance(population, 0, 5).genomes.values()])
