"""The commands on a game that runs as a program, and the clients in examples/."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from exported import run, tool
from programs import TINY, assert_all_ended, game_file, guessing, order_fault

import evo
from evo.nets.features import NO_FEATURES
from evo.rng import Rng
from evo.training.normalizer import no_normalization
from evo.training.sparring import random_network
from sims.catalog import load_game
from sims.errors import UserError

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def state(tmp_path_factory):
    """A folder for the program, apart from the one in which a refused command must leave nothing."""
    return tmp_path_factory.mktemp("state")


def reads_the_bit(obs):
    return int(obs.obs[0]), 0.0


def test_scores_follow_the_rules_in_both_seats_and_every_copy(tmp_path):
    (result,) = evo.evaluate(reads_the_bit, "random", game=guessing(tmp_path, copies=2), matches=400)
    # The bot gains 3, and `random` draws with it once in 8 matches and gains 1.5 on average.
    assert (result.losses, result.steps) == (0, 3 * 400)
    assert result.seat_scores == pytest.approx((15 / 16, 15 / 16), abs=0.04)
    assert result.margin == pytest.approx(1.5, abs=0.15)
    assert_all_ended(tmp_path)


def test_ppo_is_the_default_and_learns(here):
    game = guessing(here, agents=32)
    trained = evo.train(game=game, out="run", settings=TINY | {"network.memory": 2}, generations=12)
    assert trained.method == "ppo"
    assert evo.evaluate("run:temperature=0", "random", game=game, matches=200)[0].score > 0.85


@pytest.mark.usefixtures("brief_reports")
def test_every_command_works_and_ends_its_processes(cli, state):
    game = "--game", game_file(state, agents=32)
    first = evo.train(game=game[1], out="run", settings=TINY, generations=2)
    assert evo.train(game=game[1], out="again", settings=TINY, generations=2, workers=1).digest == first.digest
    assert cli.json("resume", "run", *game, "--generations", 3)["generation"] == 3
    cli.ok("eval", "run:delay=1", "--against", "idle", "random", *game, "--matches", 8)
    cli.ok("tournament", "run", "idle", "random", *game, "--matches", 8)
    assert 0 <= cli.json("exploit", "run", *game, "--generations", 1, "--matches", 8)["score"] <= 1
    cli.ok("report", "run", *game, "--matches", 4)
    cli.ok("export", "run", *game, "--format", "lua")
    assert "--game" in cli.refuses("eval", "run")
    assert "replay" in cli.refuses("eval", "run", *game, "--record", "replays")
    assert_all_ended(state)


def test_the_last_save_stands_when_the_program_fails(cli, state):
    game = game_file(state)
    saved = evo.train(game=game, out="run", settings=TINY, generations=1)
    with pytest.raises(UserError, match="NaN"):
        evo.resume("run", game=game, generations=9, callback=lambda _: order_fault(state, "nan"))
    assert evo.info("run").generation >= 1
    assert "last words" in cli.refuses("train", "--game", game, "--out", "other")
    assert_all_ended(state)
    (state / "fault").unlink()
    resumed = evo.resume("run", game=game, generations=3)
    assert (resumed.generation, resumed.metrics()[0]) == (3, saved.metrics()[0])


def test_ctrl_c_saves_and_ends_the_program(here):
    def ctrl_c(_):
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="saved at generation 1"):
        evo.train(game=guessing(here, stubborn=True), out="run", settings=TINY, generations=9, callback=ctrl_c)
    assert_all_ended(here)


def example(name, interpreter, monkeypatch):
    monkeypatch.setenv("LUA", tool(interpreter))
    return load_game(EXAMPLES / name / "game.py")


@pytest.mark.parametrize(
    ("name", "interpreter"),
    [("godot", "godot3-server"), ("lua", "lua5.4"), ("lua", "luajit"), ("gamemaker", "node"), ("love", "love")],
)
def test_a_client_passes_on_each_agents_controls_and_results(name, interpreter, monkeypatch):
    """The first seat of even arenas, and the second of odd ones, steers for the coin. The other one brakes."""
    program, chasers = example(name, interpreter, monkeypatch).program, np.resize([True, False, False, True], 128)
    program.reset("test", 1)
    outcomes = {}
    while len(outcomes) < 64:
        steer = 10 * (program.observations[:, :2] - 12 * program.observations[:, 2:4]).clip(-0.1, 0.1)
        controls = np.column_stack([steer * chasers[:, None], ~chasers]).astype(np.float32)
        outcomes = {match.arena: match.outcome for match in program.step(controls)} | outcomes
    program.stop()
    assert np.mean([outcome == 1 + arena % 2 for arena, outcome in outcomes.items()]) > 0.9


@pytest.mark.parametrize(
    ("name", "file", "command"),
    [
        ("godot", "opponent.gd", ["godot3-server", "--fixed-fps", "60", "--opponent={}", "--matches=4"]),
        ("lua", "opponent.lua", ["lua5.4", "main.lua", "{}", "4"]),
        ("love", "opponent.lua", ["xvfb-run", "-a", "love", ".", "{}", "4"]),
    ],
)
def test_an_example_plays_its_export_without_python(here, monkeypatch, name, file, command):
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)
    game = example(name, command[0], monkeypatch)
    exported = evo.export(
        random_network(game, NO_FEATURES, no_normalization(game.inputs), Rng(0, "test")), here / file, game=game
    )
    assert "score against random: " in run(EXAMPLES / name, *(word.format(exported) for word in command))
