import math
from dataclasses import make_dataclass, replace

import numpy as np
import pytest
from chase import GAME

import evo
from evo.nets.evaluator import activations
from evo.nets.features import Features, count_features
from evo.nets.network import Network, cascade, layered
from evo.rng import Rng
from evo.training.geometry import MOST_FEATURES, features_for
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.random_play import random_play
from evo.training.vectors import vectors_and_angles

SEEN = np.array([[100, 50, 90, 400, 350, 10, -30, 40, 3], [500, 300, 200, 480, 300, 300, 120, 0, 3]], np.float32)


def has_column(features, wanted):
    return any(np.allclose(column, wanted, atol=0.03) for column in features.T)


def test_the_foe_and_an_offset_are_seen_by_direction_and_distance_and_against_the_heading():
    features = features_for(GAME)
    found = features.of(SEEN)
    to_foe, heading = SEEN[:, 3:5] - SEEN[:, :2], np.radians(SEEN[:, 2])
    for offset in (to_foe, SEEN[:, 6:8]):
        bearing = np.arctan2(offset[:, 1], offset[:, 0])
        for wanted in (np.cos(bearing), np.sin(bearing), np.cos(bearing - heading), np.sin(bearing - heading)):
            assert has_column(found, wanted)
    switch, distance = features.rush
    assert not found[:, switch].any()
    assert found[0, distance] / found[1, distance] == pytest.approx(math.hypot(300, 300) / 20, rel=0.03)


def with_fields(*names):
    """The chase, where the fields have these names, and are in turn the x and the y of the way to the coin."""
    view = make_dataclass("View", [(name, float) for name in names])

    def observe(rules, state, seat):
        return view(*(GAME.observe(rules, state, seat).coin * len(names))[: len(names)])

    return replace(GAME, observation=view, observe=observe)


@pytest.mark.parametrize(
    ("names", "vectors"),
    [
        (("ballX", "ballY"), [(0, 1)]),
        (("my_x", "foe_x", "my_y", "foe_y"), [(0, 2), (1, 3)]),
        (("box_dx", "box_dy", "box_dz"), [(0, 1, 2)]),
        (("foe_along", "foe_across", "wind", "mood"), [(0, 1), (2,), (3,)]),
    ],
)
def test_components_are_matched_by_name_or_as_neighbours(names, vectors):
    game = with_fields(*names)
    assert [vector.inputs for vector in vectors_and_angles(game, random_play(game))[0]] == vectors


def test_a_tuple_of_four_is_a_place_and_a_velocity_and_zeros_for_the_unseen_mark_an_offset():
    view = make_dataclass("View", [("me", tuple[float, float, float, float]), ("foe", tuple[float, float])])

    def observe(rules, state, seat):
        seen = GAME.observe(rules, state, seat)
        return view((seen.me.x - 300, seen.me.y - 200, 1.5, -2), (0, 0) if state["steps"] % 9 else seen.coin)

    game = replace(GAME, observation=view, observe=observe)
    found = [(v.inputs, v.owner, v.is_motion, v.is_offset) for v in vectors_and_angles(game, random_play(game))[0]]
    assert found == [((0, 1), "", False, False), ((2, 3), "", True, False), ((4, 5), "foe", False, True)]


def test_a_long_list_gets_features_for_its_first_items_only():
    game = with_fields(*(f"shot{number}_d{axis}" for number in range(100) for axis in "xy"))
    features = features_for(game)
    read = {source for node in features.nodes for source in node.sources if source < game.inputs}
    assert len(features.outputs) < MOST_FEATURES + 8 and read == set(range(len(read))) and len(read) > 10


@pytest.mark.parametrize(("hidden", "memory"), [([5, 4], 0), ([], 0), ([6], 3)])
def test_a_network_is_its_head_on_its_features_and_comes_apart_again(hidden, memory):
    features = features_for(GAME)
    shape = replace(layered(GAME.inputs + len(features.outputs) + memory, hidden, 2 + 2 * memory), memory=memory)
    head, remembered = Network(shape, 0.01 * Rng(0).normal(shape.size)), Rng(1).normal(2, memory)
    whole = features.before(head)
    wanted = activations(head, np.hstack([features.of(SEEN), remembered]))[:, shape.outputs]
    assert wanted.any()
    assert np.array_equal(activations(whole, np.hstack([SEEN, remembered]))[:, whole.topology.outputs], wanted)
    same_features, same_head = Features.split(whole, GAME.inputs)
    assert (same_features, same_head.topology.nodes) == (features, shape.nodes)
    assert np.array_equal(same_head.parameters, head.parameters)


@pytest.mark.parametrize("activation", ["identity", "relu"])
def test_the_first_neurons_of_a_cascade_are_no_features(activation):
    assert count_features(cascade(4, 3, 2, activation), 4) == 0


@pytest.mark.parametrize("method", ["hillclimb", "league"])
def test_evolution_changes_the_head_and_never_the_features(here, method):
    settings = {"network.features": True, "network.hidden": 4, f"{method}.opponents": 1, f"{method}.pairs": 1}
    settings |= {f"{method}.exploiter_share": 0, f"{method}.{'mutants' if method == 'hillclimb' else 'population'}": 12}
    run = evo.train(game=GAME, method=method, seed=1, generations=2, workers=1, settings=settings)
    first = evo.load(f"{run.path}@0", game=GAME).player
    (features, head), (same_features, later) = (
        Features.split(Network(first.topology, parameters), GAME.inputs)
        for parameters in (first.parameters, run.state["method"]["average"])
    )
    assert features == same_features == features_for(GAME) and (head.parameters != later.parameters).any()


def test_a_young_learner_goes_for_the_coin_and_with_its_switch_on_for_the_foe(here):
    settings = {"ppo.matches": 64, "ppo.decisions": 16, "ppo.minibatch": 256, "ppo.pairs": 1, "network.memory": 0}
    run = evo.train(game=GAME, seed=1, generations=4, workers=1, settings=settings | {"gauntlet.baselines": False})
    player = evo.load(run, game=GAME).player
    seen = random_play(GAME).inputs[::7].astype(np.float32)

    def heads_for(network, offsets):
        sticks = activations(network, seen)[:, network.topology.outputs]
        return ((sticks * offsets).sum(axis=1) > 0).mean()

    rusher, to_foe = ActorCritic.like(player, GAME).features.rushing(player), seen[:, 3:5] - seen[:, :2]
    assert heads_for(player, seen[:, 6:8]) > 0.75  # By chance it is a half.
    assert heads_for(rusher, to_foe) > max(0.75, heads_for(player, to_foe))
