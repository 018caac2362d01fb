"""Every format, run with its own tools, against the arena."""

import enum
import functools
import runpy
from collections import namedtuple
from dataclasses import make_dataclass, replace

import numpy as np
import pytest
from exported import IN_DOUBLES, RUNNERS, SUFFIXES, Steps, controls_of, library, moves_of, record, run
from mixed_controls import MASKED_BUTTONS, MIRRORED, TWO_SEATS, network_for

import evo
from evo.engine.board_duel import BoardDuel
from evo.exporting.launch import formats
from evo.nets.evaluator import activations
from evo.nets.functions import ACTIVATIONS, AGGREGATIONS
from evo.nets.network import Network, Node, Topology, cascade, layered
from evo.players.bots import Baseline, built_in_bots
from evo.players.handicap import Handicapped
from evo.rng import Rng
from evo.search.symmetry import as_played
from sims import draws
from sims.boardmatch import BoardMatch
from sims.catalog import load_game

GAME = load_game("pushoff")
every_format = pytest.mark.parametrize("runner", SUFFIXES)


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
    steps = record(GAME, built_in_bots(GAME)["center"], 800)
    return np.column_stack([steps.obs, steps.noise])


def knife_edges(network, game, per_button=40):
    """Pairs of all but equal cases on either side of a press. One wrong last bit flips many of them."""
    cases = recorded()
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
    cases, topology = recorded(), network.topology
    inputs = np.column_stack([game.encoding.encode(cases[:, :-1]), cases[:, -1]])[:, : topology.inputs]
    parameters = network.parameters.copy()
    for output in topology.outputs:
        values = activations(Network(topology, parameters), inputs)[:, output]
        parameters[output - topology.inputs] += 0.5 - np.median(values)
    return Network(topology, parameters)


def pressed_by(runner, network, game, cases, stem="player", name="Player"):
    """The buttons of the exported `act`, for rows of an observation and the noise."""
    path = evo.export(network, f"{stem}{RUNNERS[runner]}", game=game).absolute()
    zeros = np.zeros(len(cases), int)
    return controls_of(runner, path, game, Steps(zeros, zeros, cases[:, -1], cases[:, :-1]), name=name)[0]


def repeats_the_arena(runner, player, game):
    """Check an `Agent` in every step, and return the answers of `act` with the arena's steps."""
    steps = record(game, player, 300)
    assert sum(len(np.unique(column)) > 1 for column in steps.controls.T) >= 3 and set(steps.seat) == {0, 1}
    path = evo.export(player, f"player{RUNNERS[runner]}", game=game).absolute()
    alone, held = controls_of(runner, path, game, steps)
    assert_same(runner, held, steps.controls)
    return alone, steps


def assert_same(runner, given, expected):
    np.testing.assert_allclose(given, expected, rtol=0, atol=1e-5 * (runner in IN_DOUBLES))


@functools.cache
def on_knife_edges(shape):
    network = {
        "layered": lambda: random_network(layered(13, (16,), 4, output_activation="identity")),
        "cascade": lambda: random_network(cascade(14, 6, 4, "tanh", "identity")),
        "neat": neat_like,
    }[shape]()
    game = with_buttons(len(network.topology.outputs))
    network = centred(network, game)
    return network, game, knife_edges(network, game)


def test_every_format_is_tested():
    assert set(formats()) == set(SUFFIXES)


@pytest.mark.parametrize(
    ("runner", "shape"),
    [(runner, shape) for runner in SUFFIXES if runner not in IN_DOUBLES for shape in ("layered", "cascade", "neat")]
    + [("clang", "layered"), ("clang", "neat")],
)
def test_in_float32_the_same_buttons_to_the_last_bit(here, runner, shape):
    network, game, cases = on_knife_edges(shape)
    np.testing.assert_array_equal(pressed_by(runner, network, game, cases), reference(network, game, cases))


@pytest.mark.parametrize("runner", IN_DOUBLES)
def test_in_doubles_every_kind_of_neuron(here, runner):
    (network, game, _), cases = on_knife_edges("neat"), recorded()[::4]
    assert (pressed_by(runner, network, game, cases) == reference(network, game, cases)).mean() >= 0.999


BUSY_PLAYERS = {
    game: Handicapped(
        network_for(game, memory=3, draws=True, noise=True), delay=2, hold=3, mistakes=0.2, temperature=0.8
    )
    for game in (MIRRORED, TWO_SEATS, MASKED_BUTTONS)
}


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("game", BUSY_PLAYERS, ids=lambda game: game.name)
def test_an_agent_draws_remembers_waits_and_errs_as_in_the_arena(here, runner, game):
    alone, steps = repeats_the_arena(runner, BUSY_PLAYERS[game], game)
    # `act` keeps no state, so it always decides as at the start.
    assert_same(runner, alone[steps.step == 0], steps.controls[steps.step == 0])
    assert (alone != steps.controls).any()
    if game is MASKED_BUTTONS:
        fire, *moves, duck = steps.obs[:, -5:].T
        assert not ([fire, duck] < steps.controls[:, [0, 3]].T).any() and not fire.all()
        assert (np.choose(steps.controls[:, 2].astype(int), moves) >= np.max(moves, axis=0)).all()


def test_a_network_keeps_the_delay_and_hold_of_its_training_and_can_take_its_likeliest_action(here):
    network = network_for(MIRRORED, draws=True, delay=3, hold=2)
    repeats_the_arena("python", network, MIRRORED)
    alone, steps = repeats_the_arena("python", Handicapped(network, temperature=0), MIRRORED)
    np.testing.assert_array_equal(alone, steps.controls)


@pytest.mark.parametrize("runner", ["lua", "luajit", "gdscript"])
def test_a_large_network_fits_the_limits_of_the_language(here, runner):
    network, cases = centred(network_for(GAME, (128, 128)), GAME), recorded()[1::40]
    np.testing.assert_array_equal(pressed_by(runner, network, GAME, cases), reference(network, GAME, cases))


MIXES = (0, 1), (1, 1), (0, 4), (1, 4), (2, 3), (3, 4), (4, 4)  # where the NaN is among how many numbers


@every_format
def test_infinity_and_nan_flow_through_the_neurons_as_in_the_arena(here, runner):
    nodes = [Node((source,), "neat_cube") for source in (10, 13, 14, 15)]
    nodes += [Node((16,), "identity"), Node((16, 17), "identity")]  # infinity, and infinity minus itself
    odd, numbers = 18, (1, 2, 3, 4)
    nodes += [Node((source,), activation) for activation in ACTIVATIONS for source in (odd - 1, odd)]
    for aggregation in AGGREGATIONS[1:]:
        nodes += [Node((*numbers[:at], odd, *numbers[at:end]), "identity", aggregation) for at, end in MIXES]
    # Each output tells apart NaN, and the two signs, for some of these.
    probes = [Node((position,), "identity") for position in range(odd + 1, 13 + len(nodes)) for _ in range(2)]
    nodes += [probe._replace(activation="clamp") for probe in probes]
    first = 13 + len(nodes) - len(probes)
    nodes += [Node(tuple(range(first + at, first + len(probes), 5)), "identity") for at in range(5)]
    topology = Topology(13, tuple(nodes), tuple(range(first + len(probes), 13 + len(nodes))))
    network = Network(topology, np.r_[np.zeros(len(nodes)), np.ones(topology.connections)])
    network.weights(0)[:], network.weights(5)[1] = 5, -1
    for index in range(first - 13, first - 13 + len(probes)):
        network.parameters[index], network.weights(index)[:] = 0.4, (-1) ** index * 0.1
    for index in range(len(nodes) - 5, len(nodes)):
        network.weights(index)[:] = 0.03
    game = replace(GAME, buttons=make_dataclass("Axes", [(f"a{n}", float) for n in range(5)]), mirror=None, scale={})
    cases = recorded()[::40]
    values = activations(network, cases[:, :-1])
    assert np.isnan(values[:, odd]).all() and (np.abs(values[:, topology.outputs]) < 1).all()
    assert_same(runner, pressed_by(runner, network, game, cases), values[:, topology.outputs])


def board_matches(game, player, count):
    """The first seat's turns in some matches: their numbers, the noise, the observation, the flags and the move."""
    rows = []
    for seed in range(count):
        duel, match = BoardDuel(game, player, Baseline(random=True), seed), BoardMatch(game)
        for ply, move in enumerate(duel.trace()):
            if match.seat == 0:
                flags = [each in match.legal_moves() for each in range(game.moves)]
                rows.append((ply // 2, draws.noise(seed, ply, 0), match.observe(), flags, move))
            match.play(move)
    kinds = int, np.float32, np.float32, bool, int
    return [np.array(column, kind) for column, kind in zip(zip(*rows, strict=True), kinds, strict=True)]


@every_format
def test_a_board_network_takes_its_best_legal_move_and_the_lowest_of_equals(here, runner):
    game = load_game("hexapawn").with_rules({"opening": 0})
    network = random_network(layered(game.inputs, (6,), game.moves))
    network = Network(network.topology, network.parameters.round())  # Its outputs tie often.
    turns, noise, seen, legal, _ = board_matches(game, Baseline(random=True), 30)
    played = as_played(network, game)
    masked = np.where(legal, activations(played, seen)[:, played.topology.outputs], -1)
    assert ((masked == masked.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
    path = evo.export(network, here / f"player{SUFFIXES[runner]}", game=game)
    np.testing.assert_array_equal(moves_of(runner, path, turns, noise, seen, legal), [masked.argmax(axis=1)] * 3)


@pytest.mark.parametrize("runner", ["python", "js", "lua", "luajit", "gdscript"])
def test_legal_may_be_a_mask(here, runner):
    game = load_game("tictactoe").with_rules({"opening": 0})
    turns, noise, seen, legal, moves = board_matches(game, network := random_network(layered(18, (), 9)), 4)
    path = evo.export(network, here / f"player{RUNNERS[runner]}", game=game)
    for form in ("moves", "bools", "numbers"):
        np.testing.assert_array_equal(moves_of(runner, path, turns, noise, seen, legal, form), [moves] * 3)


def test_python_takes_numpys_masks_and_refuses_a_short_one(here):
    act = runpy.run_path(str(evo.export(random_network(layered(18, (), 9)), "player.py", game="tictactoe")))["act"]
    for move, mask in enumerate(np.eye(9, dtype=bool)):
        assert [act([0] * 18, legal) for legal in (mask, list(mask), mask.astype(np.int8), [move])] == [move] * 4
    with pytest.raises(AssertionError, match="a flag for each move"):
        act([0] * 18, np.array([True, False]))


@pytest.mark.parametrize("runner", RUNNERS)
def test_on_a_board_an_agent_draws_remembers_waits_and_errs_as_in_the_arena(here, runner):
    game = load_game("tictactoe").with_rules({"opening": 0})
    player = Handicapped(network_for(game, memory=2, draws=True), delay=1, hold=2, mistakes=0.2)
    turns, noise, seen, legal, moves = board_matches(game, player, 30)
    path = evo.export(player, here / f"player{RUNNERS[runner]}", game=game)
    drawn, _, held = moves_of(runner, path, turns, noise, seen, legal)
    np.testing.assert_array_equal(held, moves)
    assert legal[np.arange(len(legal)), drawn.astype(int)].all() and len(set(drawn[turns == 0])) > 1


@every_format
def test_names_stay_inside_comments_and_identifiers(here, runner):
    name = '*/ """ \' \n\r\u2028\x85\0 </script> $header coding: utf-7 Жук ??/\n#error ]] --[[ \\'
    choice = enum.Enum("Choice", [name, "end", "func"])
    game = replace(GAME, name=name, buttons=make_dataclass("Pad", [("var", choice), ("self_", bool)]), mirror=None)
    network = network_for(game, ())
    named, cases = replace(evo.load(network), name=name), recorded()[::9]
    given = pressed_by(runner, named, game, cases, "9 my-class {;", "Player9MyClass")
    written = (here / f"9 my-class {{;{SUFFIXES[runner]}").read_bytes()
    assert "Жук".encode() in written and b"</script>" not in written
    outputs = activations(network, game.encoding.encode(cases[:, :-1]))[:, network.topology.outputs]
    np.testing.assert_array_equal(given, np.column_stack([outputs[:, :3].argmax(axis=1), outputs[:, 3] > 0.5]))


def test_the_parser_of_gdscript_4_takes_every_kind_of_file(here):
    parser, board = library("gdtoolkit.parser").parser, load_game("hexapawn")
    players = [*BUSY_PLAYERS.items(), on_knife_edges("neat")[1::-1]]
    for game, player in [*players, (board, random_network(layered(board.inputs, (), board.moves)))]:
        tree = parser.parse(evo.export(player, "player.gd", game=game).read_text(encoding="utf-8"))
        assert "act" in [node.children[0].children[0].children[0] for node in tree.children if "static" in node.data]


def test_several_c_players_link_into_one_program_under_names_of_their_own(here):
    evo.export(random_network(layered(18, (), 9)), "player.c", game="tictactoe")
    for name, wrapper in zip("abcd", ["agent_act", "act_with_noise"] * 2, strict=True):
        run(here, "gcc", "-c", "-Wall", "-Werror", f"-Dact={name}1", f"-D{wrapper}={name}2", "player.c", f"-o{name}.o")
    (here / "main.c").write_text("int main(void) { return 0; }")
    run(here, "gcc", "main.c", "a.o", "b.o", "c.o", "d.o")
