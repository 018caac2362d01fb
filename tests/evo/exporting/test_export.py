"""The command, and the exported Python file as a player."""

import runpy
import sys

import numpy as np
import pytest
from exported import record
from mixed_controls import MIRRORED, TWO_SEATS
from mixed_controls import network_for as mixed_network

import evo
from evo.engine.arena import Arena
from evo.exporting import arithmetic
from evo.exporting.formats.csharp import class_name
from evo.loading.players import load_players
from evo.nets.network import Network, Node, Topology, layered
from evo.players.handicap import Handicapped
from evo.rng import Rng
from sims.catalog import load_game
from sims.float32 import scalars


def network_for(topology):
    return Network(topology, 0.5 * Rng(3, "export").normal(topology.size))


@pytest.fixture
def saved(here):
    evo.save(network_for(layered(13, (3,), 4)), "a.safetensors")
    return "a.safetensors"


def test_the_python_file_plays_the_same_matches_compiled(cli, caplog):
    hidden = Node((0, 5, 13), "neat_softplus"), Node((1, 2, 11, 12), "neat_sin", "median"), Node((3, 7), "clamp", "max")
    evo.save(network_for(Topology(14, (*hidden, *[Node((0, 14, 15, 16))] * 4), (17, 18, 19, 20))), "a.safetensors")
    cli.ok("export", "a.safetensors:mistakes=0.2,delay=2", "--out", "a.py")
    game, players = load_players(["a.safetensors:mistakes=0.2,delay=2", "a.py", "a.py:delay=2", "center"])
    with Arena(game, 1) as arena:
        results = arena.play([e.player for e in players[:3]], [players[3].player], np.arange(100))
    np.testing.assert_array_equal(results.steps[1:], results.steps[[0, 0]])
    assert len(np.unique(results.steps)) > 20
    assert "plain Python" not in caplog.text


def test_the_format_and_the_file_name_follow_from_each_other(cli, saved, here):
    assert "player.py" in cli.ok("export", saved).out
    assert "player.cs" in cli.ok("export", saved, "--format", "CSharp").out
    cli.ok("export", saved, "--out", "web/bot.JS")
    header = (here / "web/bot.JS").read_text()
    assert "export function act" in header and "30 times a second" in header and "left, right, boost, dive" in header


def test_only_an_earlier_export_is_replaced(cli, saved, here):
    for name in ("a.py", "a.onnx") * 2:
        cli.ok("export", saved, "--out", name)
    (here / "bots.py").write_text("precious")
    assert "--force" in cli.refuses("export", saved, "--out", "bots.py")
    assert (here / "bots.py").read_text() == "precious"


def test_an_export_goes_through_a_link_and_spares_a_read_only_file_and_its_own_input(cli, saved, here):
    cli.ok("export", saved, "--out", "a.lua")
    (here / "link.lua").symlink_to("a.lua")
    cli.ok("export", f"{saved}:hold=7", "--out", "link.lua")
    assert (here / "link.lua").is_symlink() and "HOLD = 7" in (here / "a.lua").read_text()
    (here / "a.lua").chmod(0o444)
    assert "read-only" in cli.refuses("export", saved, "--out", "a.lua")
    assert "an input" in cli.refuses("export", saved, "--format", "c", "--out", saved)


def test_refusals(cli, saved, monkeypatch):
    assert "only networks" in cli.refuses("export", "center")
    assert "Did you mean 'python'" in cli.refuses("export", saved, "--format", "pyton")
    assert "--format" in cli.refuses("export", saved, "--out", "a.txt")
    assert "is a folder" in cli.refuses("export", saved, "--format", "c", "--out", ".")
    with pytest.raises(evo.UserError, match="does not fit"):
        evo.export(network_for(layered(3, (), 4)))
    with pytest.raises(evo.UserError, match="lookahead=0"):
        evo.export(network_for(layered(18, (), 1)), game=load_game("tictactoe"))
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "[onnx]" in cli.refuses("export", saved, "--format", "onnx")


@pytest.mark.parametrize(("stem", "name"), [("easy-bot", "EasyBot"), ("act", "PlayerAct"), ("жук", "Player")])
def test_class_names(stem, name):
    assert class_name(stem) == name


def test_the_stand_ins_for_bit_operations_hold_for_every_exponent():
    for exponent in range(-126, 128):
        assert arithmetic.power_of_two(exponent) == scalars.power_of_two(exponent)
        for mantissa in (1, 1.9999999):
            assert arithmetic.exponent_of(mantissa * 2.0**exponent) == exponent


def test_a_board_network_as_a_python_file_plays_the_same_games(here):
    network = network_for(layered(18, (4,), 9, output_activation="identity"))
    path = evo.export(network, "a.py", game="tictactoe")
    game, players = load_players([network, path, "random"], "tictactoe")
    with Arena(game, 1) as arena:
        results = arena.play([e.player for e in players[:2]], [players[2].player], np.arange(50))
    np.testing.assert_array_equal(results.steps[0], results.steps[1])
    np.testing.assert_array_equal(results.scores[0], results.scores[1])


@pytest.mark.parametrize("game", [MIRRORED, TWO_SEATS], ids=lambda game: game.name)
def test_the_python_file_is_a_player_with_its_own_delay_hold_and_memory(here, game):
    player = Handicapped(mixed_network(game, (4,), memory=5, draws=True), delay=2, hold=3, mistakes=0.1)
    own = load_players([evo.export(player, "a.py", game=game)], game).players[0].player
    np.testing.assert_array_equal(record(game, own, 100).controls, record(game, player, 100).controls)


@pytest.mark.parametrize("length", [12, 14])
def test_a_python_agent_refuses_an_observation_of_another_length(tmp_path, length):
    agent = runpy.run_path(str(evo.export("classic", tmp_path / "rival.py")))["Agent"]()
    with pytest.raises(AssertionError, match=f"needs 13 numbers, and has {length}"):
        agent.act([0.0] * length, 0.5)
