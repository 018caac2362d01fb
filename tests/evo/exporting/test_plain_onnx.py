"""`--plain`: the network alone, in the operators that game engines import."""

from dataclasses import replace

import chase
import numpy as np
import pytest
from exported import library, onnx_session, record
from mixed_controls import MIRRORED, TWO_SEATS, network_for

import evo
from evo.nets.evaluator import activations
from evo.nets.network import Network, Node, Topology, cascade, layered
from evo.players.bots import Baseline
from evo.rng import Rng
from evo.search.symmetry import as_played
from evo.training.random_play import random_play
from evo.training.settings import NetworkSettings
from evo.training.variation import random_parameters
from sims.catalog import load_game

ACTIVATIONS = {"Relu", "Clip", "Sigmoid", "Tanh", "LeakyRelu", "Elu", "Selu", "Sin", "Pow", "Mul"}
PLAIN = (
    "identity", "relu", "clamp", "sigmoid", "tanh", "neat_sigmoid", "neat_tanh", "neat_clamped", "neat_lelu",
    "neat_elu", "neat_selu",
)  # fmt: skip


def random_network(topology):
    return Network(topology, 0.5 * Rng(0, "plain").normal(topology.size))


def normal(*shape):
    return Rng(1, "plain").normal(int(np.prod(shape))).reshape(shape).astype(np.float32)


def operators(path):
    return [node.op_type for node in library("onnx").load(path).graph.node]


def assert_computes(path, columns, network, inputs):
    assert set(operators(path)) <= {"Gemm", "Add", *ACTIVATIONS}
    graph = library("onnx").load(path).graph
    constants = {constant.name for constant in graph.initializer}
    assert all(constants >= set(node.input[1:]) for node in graph.node if node.op_type == "Gemm")  # as Barracuda needs
    (outputs,) = onnx_session(path).run(None, {"obs": columns.astype(np.float32)})
    np.testing.assert_allclose(outputs, activations(network, inputs)[:, network.topology.outputs], rtol=0, atol=1e-4)


def test_a_layered_network_is_a_chain_of_gemms_and_the_command_says_what_is_left_to_do(cli, here):
    evo.save(random_network(replace(layered(13, (5, 5), 4, "relu", "identity"), delay=3)), "a.safetensors")
    said = " ".join(cli.ok("export", "a.safetensors", "--format", "onnx", "--plain").err.split())
    assert operators(here / "player.onnx") == ["Gemm", "Relu", "Gemm", "Relu", "Gemm"]
    for part in ("3 steps late", "swap the outputs left and right", "above 0.5"):
        assert part in said


def test_the_features_of_a_default_network(here):
    topology = NetworkSettings(features=True, activation="relu").topology(chase.GAME)
    network = Network(topology, random_parameters(topology, Rng(0), chase.GAME))
    columns = random_play(chase.GAME).inputs[::40].astype(np.float32)
    assert {"sin", "inverse_root"} <= {node.activation for node in topology.nodes}
    assert_computes(evo.export(network, game=chase.GAME, plain=True), columns, network, columns)


def test_cascades_and_every_plain_activation(here):
    hidden = [Node((at, 13), name, ("sum", "mean")[at % 2], (1, 0.7)[at % 2]) for at, name in enumerate(PLAIN)]
    outputs = [Node((0, *range(14 + first, 25, 4)), "identity") for first in range(4)]
    game, columns = load_game("pushoff"), normal(50, 14)
    columns[:, game.encoding.mirror_on] = np.abs(columns[:, game.encoding.mirror_on])
    inputs = np.column_stack([game.encoding.encode(columns[:, :13]), columns[:, 13]])
    for topology in (Topology(14, (*hidden, *outputs), (25, 26, 27, 28)), cascade(14, 6, 4, "tanh", "identity")):
        network = random_network(topology)
        assert_computes(evo.export(network, plain=True), columns, network, inputs)


@pytest.mark.parametrize("game", [MIRRORED, TWO_SEATS], ids=lambda game: game.name)
def test_scales_enums_seats_and_memory_are_inside_the_model(here, game):
    network, steps = network_for(game, memory=3), record(game, Baseline(random=True), 100)
    path = evo.export(network, game=game, plain=True)
    for seat in (0, 1):
        obs = steps.obs[(steps.seat == seat) & ~game.encoding.mirrored(steps.obs)]
        columns, memory = [obs], normal(len(obs), 3)
        if game.seats_differ:
            columns = [obs[:, : len(seen)] * (at == seat) for at, seen in enumerate(game.observations)]
            columns += [np.full(len(obs), seat)]
        inputs = np.column_stack([game.encoding.encode(obs, seat), memory])
        assert_computes(path, np.column_stack([*columns, memory]), network, inputs)


def test_a_board_network_rates_moves_in_all_its_symmetries(here):
    game, columns = load_game("tictactoe"), normal(20, 18)
    network = random_network(layered(18, (4,), 9))
    assert_computes(evo.export(network, game=game, plain=True), columns, as_played(network, game), columns)


def test_refusals(cli):
    evo.save(random_network(layered(13, (2,), 4, "neat_sin")), "a.safetensors")
    assert "'neat_sin'" in cli.refuses("export", "a.safetensors", "--plain")
    assert "ONNX only" in cli.refuses("export", "a.safetensors", "--plain", "--out", "a.c")
    assert "without its handicaps" in cli.refuses("export", "classic:hold=3", "--plain")
