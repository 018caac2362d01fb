import numpy as np
import pytest
from pushoff_reference import random_network, values_of

from evo.nets.evaluator import activations
from evo.nets.network import Network, Node, Topology, cascade, layered
from sims.errors import UserError


def tangle(seed):
    """Any wiring: nodes with no sources, repeated sources, and neighbours that share some."""
    chance, nodes = np.random.default_rng(seed), []
    for position in range(5, 45):
        kept = nodes[-1].sources[: chance.integers(0, 9)] if nodes else ()
        more = tuple(chance.integers(0, position, chance.integers(0, 4)).tolist())
        nodes.append(Node(kept + more, ("clamp", "identity")[chance.integers(2)]))
    return Topology(5, tuple(nodes), (44, 2, 20))


@pytest.mark.parametrize(
    "topology",
    [
        layered(13, [16], 4), layered(13, [], 4), layered(14, [9, 21, 1], 3), layered(1, [8], 7, "identity"),
        cascade(13, 8, 4), cascade(13, 0, 4), cascade(14, 19, 4, "clamp", "identity"), *map(tangle, range(4)),
    ],
)  # fmt: skip
def test_every_value_has_the_bits_of_a_plain_float32_evaluator(topology):
    network = random_network(topology, 1)
    inputs = (
        np.random.default_rng(2).normal(size=(70, topology.inputs)).astype(np.float32)
    )  # more than one row of lanes
    assert np.array_equal(activations(network, inputs), [values_of(network, case) for case in inputs])


def test_the_two_layouts():
    assert [node.sources for node in layered(2, [2], 1).nodes] == [(0, 1), (0, 1), (2, 3)]
    assert [node.sources for node in cascade(2, 1, 2).nodes] == [(0, 1), (0, 1, 2), (0, 1, 2, 3)]
    assert (layered(2, [2], 1).outputs, cascade(2, 1, 2).outputs) == ((4,), (3, 4))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: layered(13, [8000, 100, 100], 4), "up to 8,192 neurons"),
        (lambda: layered(13, [2000, 2000], 4), "up to 1,000,000 connections"),
        (lambda: cascade(13, 10**12, 4), "up to 8,192 neurons"),
        (lambda: Network(layered(2, [], 1), np.zeros(4)), "needs 3 parameters"),
    ],
)
def test_a_network_that_cannot_be_is_refused(build, message):
    with pytest.raises(UserError, match=message):
        build()
