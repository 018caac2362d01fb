"""Every format, run with its own tools, against the arena's evaluator."""

import functools
from collections import namedtuple
from dataclasses import replace

import numpy as np
import pytest
from exported import SUFFIXES, answers

import evo
from evo.engine.board.symmetry import as_played
from evo.engine.realtime.duel import Duel
from evo.exporting.launch import formats
from evo.nets.evaluator import activations
from evo.nets.functions import ACTIVATIONS, AGGREGATIONS
from evo.nets.network import Network, Node, Topology, cascade, layered
from evo.players.bots import built_in_bots
from evo.players.handicap import Handicapped
from evo.rng import Rng
from sims import draws
from sims.boardmatch import BoardMatch
from sims.catalog import load_game

GAME = load_game("pushoff")
every_format = pytest.mark.parametrize("kind", SUFFIXES)


def random_network(topology, seed=0):
    return Network(topology, 0.5 * Rng(seed, "export").normal(topology.size))


@functools.cache
def neat_like():
    """Every activation and every aggregation, with and without sources, and the noise input."""
    rng = Rng(1, "wiring")
    nodes = [Node((), "identity", aggregation, 1 if aggregation == "sum" else 0.3) for aggregation in AGGREGATIONS]
    for aggregation in AGGREGATIONS[1:]:
        nodes += [Node(tuple(rng.below(14, count).tolist()), "tanh", aggregation, 0.7) for count in (1, 4, 5)]
    nodes += [Node((13, *rng.below(13, 2).tolist()), activation) for activation in ACTIVATIONS]
    # An output adds few neurons, or their last bits would be lost in the sum.
    hidden = list(range(14, 14 + len(nodes)))
    nodes += [Node(tuple(hidden[first::16]), "identity") for first in range(16)]
    return random_network(Topology(14, tuple(nodes), tuple(range(14 + len(hidden), 14 + len(nodes)))))


def with_buttons(count):
    return replace(GAME, buttons=namedtuple("Buttons", ["left", "right", *(f"b{n}" for n in range(2, count))]))


def reference(network, game, cases):
    """Shapes: (cases, observations and noise) -> (cases, buttons)."""
    encoding, seen = game.encoding, cases[:, :-1]
    inputs = np.column_stack([encoding.encode(seen), cases[:, -1]])[:, : network.topology.inputs]
    outputs = activations(network, inputs)[:, network.topology.outputs]
    return np.where(encoding.mirrored(seen)[:, None], outputs[:, encoding.mirrored_outputs], outputs) > 0.5


@functools.cache
def recorded():
    bots = built_in_bots(GAME)
    moments = [moment for seed in range(3) for moment in Duel(GAME, bots["center"], bots["random"], seed).trace()]
    seen = np.array([observation for moment in moments for observation in moment.seen], np.float32)
    return np.column_stack([seen, Rng(0, "noise").below(draws.NOISE_STEPS, len(seen)) / draws.NOISE_STEPS])


def knife_edges(network, game, per_button=40):
    """Pairs of all but equal cases on either side of a press. One wrong last bit flips many of them."""
    cases = recorded().astype(np.float32)
    pressed, rng, starts = reference(network, game, cases), Rng(0, "edges"), []
    for button in range(game.outputs):
        off, on = np.flatnonzero(~pressed[:, button]), np.flatnonzero(pressed[:, button])
        if len(off) and len(on):
            ends = [side[rng.below(len(side), per_button)] for side in (off, on)]
            starts.append([*ends, np.full(per_button, button)])
    assert len(starts) >= 0.75 * game.outputs
    off, on, buttons = np.concatenate(starts, axis=1)
    off, on = cases[off], cases[on]
    for _ in range(40):
        middle = (off + on) / 2
        is_on = reference(network, game, middle)[np.arange(len(middle)), buttons, None]
        off, on = np.where(is_on, off, middle), np.where(is_on, middle, on)
    return np.concatenate([cases[::8], off, on])


def centred(network, game):
    """The same network with each output's bias moved so that its button is pressed about half the time."""
    cases, topology = recorded().astype(np.float32), network.topology
    inputs = np.column_stack([game.encoding.encode(cases[:, :-1]), cases[:, -1]])[:, : topology.inputs]
    parameters = network.parameters.copy()
    for output in topology.outputs:
        values = activations(Network(topology, parameters), inputs)[:, output]
        parameters[output - topology.inputs] += 0.5 - np.median(values)
    return Network(topology, parameters)


def test_every_format_is_tested():
    assert set(formats()) == set(SUFFIXES)


@every_format
@pytest.mark.parametrize("shape", ["layered", "cascade", "neat"])
def test_the_same_buttons_to_the_last_bit(here, kind, shape):
    network = {
        "layered": lambda: random_network(layered(13, (16,), 4, output_activation="identity")),
        "cascade": lambda: random_network(cascade(14, 6, 4, "tanh", "identity")),
        "neat": neat_like,
    }[shape]()
    game = with_buttons(len(network.topology.outputs))
    network = centred(network, game)
    cases = knife_edges(network, game)
    path = evo.export(network, here / f"player{SUFFIXES[kind]}", game=game)
    np.testing.assert_array_equal(answers(path, cases[:, :-1], cases[:, -1]), reference(network, game, cases))


@every_format
def test_delay_and_mistakes_repeat_a_match_of_the_arena(here, kind):
    player = Handicapped(centred(random_network(layered(14, (5,), 4)), GAME), delay=6, mistakes=0.3)
    duel, seen, late, pressed = Duel(GAME, player, built_in_bots(GAME)["center"], 5), [], [], []
    while not duel.outcome:
        seen.append(duel.observe(0))
        moment = duel.step()
        late.append(moment.seen[0])
        pressed.append(moment.buttons[0])
    noise = np.array([draws.noise(5, step, 0) for step in range(len(seen))], np.float32)
    assert len(seen) > 20 and (noise < 0.3).any()
    path = evo.export(player, here / f"player{SUFFIXES[kind]}")
    # A model has no wrapper: its user keeps the old observations.
    given = np.array(late if kind == "onnx" else seen, np.float32)
    np.testing.assert_array_equal(answers(path, given, noise, late=True), pressed)


@every_format
def test_a_board_network_takes_its_best_legal_move_and_the_lowest_of_equals(here, kind):
    game, rng, seen, legal = load_game("hexapawn"), Rng(0, "moves"), [], []
    network = random_network(layered(game.inputs, (6,), game.moves))  # Clamped outputs tie often.
    for _ in range(30):
        match = BoardMatch(game)
        while moves := match.legal_moves():
            seen.append(match.observe())
            legal.append([move in moves for move in range(game.moves)])
            match.play(moves[rng.below(len(moves), 1)[0]])
    seen, legal = np.array(seen, np.float32), np.array(legal)
    played = as_played(network, game)
    ratings = activations(played, seen)[:, played.topology.outputs]
    masked = np.where(legal, ratings, -1)
    assert ((masked == masked.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
    path = evo.export(network, here / f"player{SUFFIXES[kind]}", game=game)
    np.testing.assert_array_equal(answers(path, seen, legal), masked.argmax(axis=1))


@every_format
def test_names_stay_inside_comments_and_identifiers(here, kind):
    name = '*/ """ \' \n\r\u2028\x85\0 </script> $header coding: utf-7 Жук ??/\n#error \\'
    game = replace(GAME, name=name)
    network = centred(random_network(layered(13, (), 4, output_activation="identity")), GAME)
    named = replace(evo.load(network), name=name)
    path = evo.export(named, here / f"9 my-class {{;{SUFFIXES[kind]}", game=game)
    assert "Жук".encode() in path.read_bytes() and b"</script>" not in path.read_bytes()
    cases = recorded()[::9].astype(np.float32)
    pressed = answers(path, cases[:, :-1], cases[:, -1], class_name="Player9MyClass")
    np.testing.assert_array_equal(pressed, reference(network, GAME, cases))
