"""Our networks against neat-python's own evaluator."""

import random

import numpy as np
import pytest

import evo
from evo.nets.evaluator import activations
from evo.nets.network import Network, Node, Topology, cascade, layered
from evo.training.methods.neat.library import library_config
from evo.training.methods.neat.settings import NeatSettings
from sims.errors import UserError

neat = pytest.importorskip("neat")
ACTIVATIONS = list(neat.activations.ActivationFunctionSet().functions)
AGGREGATIONS = list(neat.aggregations.AggregationFunctionSet().functions)


def outputs_of(network, cases):
    return activations(network, np.asarray(cases, np.float32))[:, list(network.topology.outputs)]


def evolved(seed, generations=12, **settings):
    """Genomes of a plain neat-python run under random selection."""
    config = library_config(NeatSettings(pop_size=16, **settings), 5, 4)
    population = neat.Population(config, seed=seed)

    def any_fitness(genomes, _):
        for _, genome in genomes:
            genome.fitness = random.random()

    population.run(any_fitness, generations)
    return list(population.population.values()), config


def one_node(activation="identity", aggregation="sum", weights=(1.0,), bias=0.0, response=1.0):
    config = library_config(NeatSettings(), 5, 1)
    genome = neat.DefaultGenome(1)
    genome.nodes[0] = node = genome.create_node(config.genome_config, 0)
    node.bias, node.response, node.activation, node.aggregation = bias, response, activation, aggregation
    for index, weight in enumerate(weights):
        genome.add_connection(config.genome_config, -1 - index, 0, weight, True, innovation=index + 1)
    return genome, config


def reference(genome, config, cases):
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    return np.array([network.activate(case) for case in np.asarray(cases, np.float32).tolist()])


def rounding_room(genome, config, cases, chance):
    """How far neat-python's own outputs move when every number in it is off by a few float32 roundings."""

    def shake(value):
        return value * (1 + chance.uniform(-4e-7, 4e-7))

    exact, network = reference(genome, config, cases), neat.nn.FeedForwardNetwork.create(genome, config)
    network.node_evals = [
        (
            key,
            lambda z, f=activate, bias=bias: shake(f(shake(z + shake(bias)))) + chance.uniform(-1e-7, 1e-7),
            lambda terms, aggregate=aggregate: aggregate([shake(term) for term in terms]),
            0.0, response, links,
        )
        for key, activate, aggregate, bias, response, links in network.node_evals
    ]  # fmt: skip
    shaken = np.array([[network.activate(case) for case in cases.tolist()] for _ in range(6)])
    return 8 * np.abs(shaken - exact).max(axis=0) + 1e-6 * np.abs(exact)


def test_evolved_genomes_compute_what_neat_python_does():
    wild = {
        "activation_default": "random", "activation_options": ACTIVATIONS, "activation_mutate_rate": 0.2,
        "aggregation_default": "random", "aggregation_options": AGGREGATIONS, "aggregation_mutate_rate": 0.2,
        "node_add_prob": 0.7, "conn_add_prob": 0.9, "conn_delete_prob": 0.5, "enabled_mutate_rate": 0.1,
        "response_init_stdev": 0.5, "compatibility_threshold": 100,
    }  # fmt: skip
    met, tight, chance = set(), [], random.Random(0)
    for seed in range(12):
        wiring = ("full_direct", "partial_direct 0.4", "unconnected")[seed % 3]
        sums_only = {"aggregation_options": "sum"} if seed >= 9 else {}
        genomes, config = evolved(seed, **wild | sums_only, initial_connection=wiring, num_hidden=seed % 4)
        cases = np.random.default_rng(seed).uniform(-1.5, 1.5, (8, 5)).astype(np.float32)
        for genome in genomes:
            network, expected = evo.from_genome(genome, config), reference(genome, config, cases)
            fits = np.abs(activations(network, cases)).max(axis=1) < 1e30
            room = rounding_room(genome, config, cases, chance)
            assert (np.abs(outputs_of(network, cases) - expected) <= room)[fits].all(), genome
            tight += ((room < 1e-4 * (1 + np.abs(expected))) & fits[:, None]).ravel().tolist()

            topology = network.topology
            met |= {name.removeprefix("neat_") for node in topology.nodes for name in node[1:3]}
            met |= {"disabled"} if not all(gene.enabled for gene in genome.connections.values()) else set()
            met |= {"dead end"} if len(topology.nodes) < len(genome.nodes) else set()
            for value, node in enumerate(topology.nodes, 5):
                met |= set() if node.sources else {"lone output" if value in topology.outputs else "lone hidden"}
    assert met == {*ACTIVATIONS, *AGGREGATIONS, "disabled", "dead end", "lone output", "lone hidden"}
    assert np.mean(tight) > 0.95


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_each_activation_over_its_whole_range(name):
    sizes = np.concatenate([np.linspace(0, 4, 81), np.geomspace(1e-9, 1e9, 37)])
    cases = np.outer(np.concatenate([sizes, -sizes]), [1, 0, 0, 0, 0])
    genome, config = one_node(name)
    found = outputs_of(evo.from_genome(genome, config), cases)
    np.testing.assert_allclose(found, reference(genome, config, cases), 2e-6, 3e-6 if name == "sin" else 3e-7)


@pytest.mark.parametrize("name", AGGREGATIONS)
@pytest.mark.parametrize("count", range(6))
def test_each_aggregation_with_ties_and_with_no_inputs(name, count):
    cases = np.random.default_rng(count).integers(-3, 4, (40, 5))
    genome, config = one_node("identity", name, (1.0, -1.0, 0.5, 2.0, 1.0)[:count], bias=0.25, response=-1.5)
    found = outputs_of(evo.from_genome(genome, config), cases)
    np.testing.assert_allclose(found, reference(genome, config, cases), 1e-6, 1e-6)


@pytest.mark.parametrize(
    "topology", [layered(13, [6, 5], 4), cascade(13, 3, 4, "tanh"), layered(14, [4], 4, "sigmoid")]
)
def test_any_methods_network_becomes_a_genome_and_comes_back_bit_for_bit(topology):
    chance = np.random.default_rng(1)
    network = Network(topology, chance.normal(0.1, 0.3, topology.size))
    cases = chance.uniform(-1, 1, (20, topology.inputs))
    genome, config = evo.to_genome(network)
    assert type(genome) is neat.DefaultGenome and outputs_of(network, cases).std() > 0.1
    np.testing.assert_allclose(reference(genome, config, cases), outputs_of(network, cases), atol=2e-6)
    assert np.array_equal(outputs_of(evo.from_genome(genome, config), cases), outputs_of(network, cases))


def test_a_champion_becomes_a_genome_that_plays_the_same(here):
    run = evo.train(method="neat", generations=3, out="run", workers=1, settings={"neat.pop_size": 12, "neat.pairs": 2})
    genome, config = evo.to_genome("run")
    cases = np.random.default_rng(0).uniform(-1, 1, (20, 13))
    np.testing.assert_allclose(reference(genome, config, cases), outputs_of(run.version().player, cases), atol=1e-5)
    again, saved = (evo.duel(player, "center").trace() for player in (evo.from_genome(genome, config), "run"))
    assert repr(again) == repr(saved)


def test_genomes_that_cannot_play_are_refused():
    genome, config = one_node("sinc")
    config.genome_config.add_activation("sinc", lambda z: z)
    with pytest.raises(UserError, match="'sinc' is not neat-python's own"):
        evo.from_genome(genome, config)
    with pytest.raises(UserError, match="genome, and then its"):
        evo.from_genome(config, genome)

    genome, config = one_node("tanh")
    config.genome_config.add_activation("tanh", lambda z: z)
    with pytest.raises(UserError, match="'tanh' is not neat-python's own"):
        evo.from_genome(genome, config)

    with pytest.raises(UserError, match="NaN, infinite or too large"):
        evo.from_genome(*one_node(weights=(1e300,)))
    with pytest.raises(UserError, match="does not fit 5 inputs"):
        evo.from_genome(*one_node(weights=(1.0,) * 6))

    genome, config = one_node()
    genome.nodes[1] = genome.create_node(config.genome_config, 1)
    genome.add_connection(config.genome_config, 0, 1, 1.0, True, innovation=7)
    genome.add_connection(config.genome_config, 1, 0, 1.0, True, innovation=8)
    with pytest.raises(UserError, match="cycle"):
        evo.from_genome(genome, config)
    config.genome_config.feed_forward = False
    with pytest.raises(UserError, match="feed_forward = False"):
        evo.from_genome(genome, config)


@pytest.mark.parametrize(
    ("player", "reason"),
    [
        ("center", "Only a trained network"),
        (Network(Topology(13, (Node((0,)),), (13, 13, 1, 2)), np.zeros(2)), "a neuron of its own"),
        (Network(Topology(13, (Node((0, 0)),) * 4, (13, 14, 15, 16)), np.zeros(12)), "the same value twice"),
    ],
)
def test_players_that_cannot_be_genomes_are_refused(player, reason):
    with pytest.raises(UserError, match=reason):
        evo.to_genome(player)
