import itertools

import numpy as np
import pytest
from viewing import network

import evo
from evo.nets.evaluator import activations
from evo.nets.network import Network, Node, Topology, cascade, layered
from evo.rng import Rng
from evo.viewer.brain import drivers_of, shapley_values
from evo.viewer.graph import MOST_CONNECTIONS, places, wiring_of
from evo.viewer.playlists import timeline_of
from evo.viewer.timeline import Occupant
from sims.catalog import load_game


def irregular(hidden):
    rng = Rng(hidden, "irregular")
    nodes = [Node(tuple(set(rng.below(13 + min(i, hidden), 3).tolist())), "tanh") for i in range(hidden + 4)]
    return Topology(13, tuple(nodes), tuple(range(13 + hidden, 17 + hidden)))


def played(player, seat=0, steps=40):
    sides = [Occupant.of(evo.load(player)), Occupant.of(evo.load("center"))]
    timeline = timeline_of(load_game("pushoff"), sides[:: -1 if seat else 1], 3)
    timeline.reach(steps)
    return timeline


def test_in_a_linear_network_each_input_contributes_weight_times_value():
    linear = network(layered(5, [], 2, output_activation="identity"))
    inputs = np.array([0.5, -2, 0, 1, 3], np.float32)
    expected = np.stack([linear.weights(0) * inputs, linear.weights(1) * inputs], axis=1)
    assert shapley_values(linear, inputs) == pytest.approx(expected, abs=1e-5)


def test_contributions_add_up_to_the_whole_change():
    deep, inputs = network(irregular(12)), Rng(2).normal(13)
    at_rest, now = activations(deep, np.stack([0 * inputs, inputs]))[:, deep.topology.outputs]
    assert shapley_values(deep, inputs).sum(axis=0) == pytest.approx(now - at_rest, abs=1e-5)


@pytest.mark.parametrize(("seat", "button"), [(0, "right"), (1, "left")])
def test_the_driver_of_a_button_is_named_on_both_sides_of_the_mirror(seat, button):
    nodes = (Node((0,)), Node(()), Node(()), Node(()))  # left = 9 * x, which steers to the centre
    steering = Network(Topology(13, nodes, (13, 14, 15, 16)), [0, 0, 0, 0, 9])
    timeline = played(steering, seat, steps=1)
    decision = timeline.decision(0, seat)
    ((output, drivers),) = drivers_of(decision).items()
    assert getattr(timeline.game.controls[seat].build(timeline.actions[0][seat]), button)
    assert decision.outputs[output].name == button and drivers == [(0, 1.0)]


@pytest.mark.parametrize(
    "topology",
    [layered(13, [16], 4), layered(14, [64, 32], 4), cascade(13, 24, 4), irregular(0), irregular(9), irregular(70)],
)
def test_no_two_neurons_overlap_and_inputs_and_outputs_are_at_the_sides(topology):
    at = places(topology, range(topology.inputs), range(4))
    assert (at[: topology.inputs, 0] == 0).all() and (at[list(topology.outputs), 0] == 1).all()
    assert ((at >= 0) & (at <= 1)).all()
    in_the_smallest_gif = at * (220, 300)
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(in_the_smallest_gif, 2)) > 8


def test_connections_are_drawn_from_the_weakest_unless_they_would_hide_each_other():
    small, large = network(layered(13, [8], 4)), network(layered(13, [64], 4))
    links = wiring_of(small, np.ones(small.topology.values, bool))
    assert np.array_equal(np.abs(links.weights), np.sort(np.abs(small.parameters[12:])))
    source, target, weight = (column[-1] for column in links)
    assert small.weights(target - 13)[small.topology.nodes[target - 13].sources.index(source)] == weight
    assert large.topology.connections > MOST_CONNECTIONS
    assert not len(wiring_of(large, np.ones(large.topology.values, bool)).weights)
