"""Ten levels of one player, and the helper that moves among them."""

import functools
import io
import re
from dataclasses import replace
from pathlib import Path

import exported
import numpy as np
import pytest
from exported import RUNNERS, controls_of, record
from mixed_controls import MASKED_BUTTONS, network_for

import evo
from evo.engine.tracing import traces
from evo.loading import levels
from evo.loading.levels import next_level
from evo.players.handicap import Handicapped
from sims.catalog import load_game

GAME = load_game("pushoff")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")


def test_levels_rise_evenly_from_one_that_loses_to_a_simple_bot():
    result = evo.tournament([*(f"master:level={n}" for n in range(1, 11)), "center", "idle"], matches=60, workers=1)
    gaps = np.diff([standing.elo for standing in result.players[:10]])
    assert (gaps > 0.3 * gaps.mean()).all() and (gaps < 1.7 * gaps.mean()).all()
    assert result.scores[0, 10] <= 0.3 and result.scores[0, 11] >= 0.85
    assert evo.evaluate("master:level=10", "master", matches=20, workers=1)[0].score == 0.5


def test_a_networks_levels_are_measured_once(monkeypatch):
    monkeypatch.setattr(levels, "_STEPS_A_ROUND", 1)
    measure, network = levels.levels_of.__wrapped__, evo.load("champion").player
    first = measure(network, GAME, 1)
    with monkeypatch.context() as patched:
        patched.delattr(levels, "Arena")
        assert measure(network, GAME, 1) == first
    assert measure(network, GAME.with_rules({"kick": 5}), 1) != first


def test_in_a_game_of_turns_levels_differ_in_their_mistakes(here, monkeypatch):
    monkeypatch.setattr(levels, "_MOST_PAIRS", 32)
    Path("bot.py").write_text("def act(obs, legal):\n    return min(legal, key=[4, 0, 2, 6, 8, 1, 3, 5, 7].index)")
    ladder = levels.levels_of(evo.load("bot.py", game="tictactoe").player, load_game("tictactoe"), 1)
    assert (np.diff([level.mistakes for level in ladder]) < 0).all()
    assert {(level.delay, level.hold, level.lapses) for level in ladder} == {(0, 1, 0)}


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ("center:level=0", "from 1 to 10"),
        ("center:level=2.5", "a whole number"),
        ("center:level=3,delay=2", "no other option"),
        ("random:level=3", "hardly the better"),
        ("center:lapses=2", "from 0 to 1"),
    ],
)
def test_a_wrong_level_gets_one_message(cli, monkeypatch, player, message):
    monkeypatch.setattr(levels, "_STEPS_A_ROUND", 200_000)
    assert message in cli.refuses("eval", player, "--workers", 1)


def test_a_lapse_lets_go_for_one_second():
    def holds_boost(obs):
        return False, False, True, False

    player = Handicapped(evo.load(holds_boost).player, lapses=0.01)
    played = traces(GAME, player, evo.load("idle").player, range(16), [0] * 16)
    spells = ["".join(map(str, trace.actions[:, 0])).rstrip("0").split("4") for trace in played]
    lengths = [len(spell) for match in spells for spell in match if spell]
    assert len(lengths) > 16 and min(lengths) == 30 and all(length % 30 == 0 for length in lengths)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_the_helper_keeps_a_person_near_their_share(share):
    level, scores = 1.0, []
    for draw in np.random.default_rng(0).random(2000):
        scores.append(float(draw < 1 / (1 + np.exp(round(level) - 6))))
        level = next_level(level, scores[-1], share)
    assert abs(np.mean(scores) - share) < 0.02


# For each language: a new agent in the drivers, and what they should make in its place.
AGENTS = {
    "python": ('player["Agent"]()', 'player["agent_at"](player["next_level"](3.2, 0, 0.75))'),
    "js": ("new Agent()", "player.agent_at(player.next_level(3.2, 0, 0.75))"),
    "gml": ("new Agent()", "agent_at(next_level(3.2, 0, 0.75))"),
    "c": ("memset(&agent, 0, sizeof agent)", "agent = agent_at(next_level(3.2f, 0, 0.75f))"),
    "csharp": ("new $name.Agent()", "$name.AgentAt($name.NextLevel(3.2f, 0, 0.75f))"),
    "lua": ("player.Agent()", "player.agent_at(player.next_level(3.2, 0, 0.75))"),
    "gdscript": ("player.Agent.new()", "player.agent_at(player.next_level(3.2, 0, 0.75))"),
}


@pytest.mark.parametrize("runner", [*AGENTS, "onnx"])
def test_one_export_plays_each_level_as_the_arena_does(here, monkeypatch, runner):
    game, network = MASKED_BUTTONS, evo.load(_NETWORK, game=MASKED_BUTTONS)
    ladder = tuple(levels.Handicaps(n // 3, 1 + n // 4, n / 50, 1 + n / 4, n / 100) for n in range(9, -1, -1))
    monkeypatch.setattr("evo.exporting.launch.levels_of", lambda *_: ladder)
    players = {level: _at(ladder[level - 1], game) for level in (2, 6)}
    path = evo.export(replace(network, player=players[6], level=6), f"player{RUNNERS[runner]}").absolute()
    for level in (6, 2)[: 1 + (runner in AGENTS)]:
        if level == 2:
            driver = {"gml": "_JS"}.get(runner, f"_{runner.upper()}")
            monkeypatch.setattr(exported, driver, getattr(exported, driver).replace(*AGENTS[runner]))
        steps = record(game, players[level], 300)
        np.testing.assert_allclose(controls_of(runner, path, game, steps)[1], steps.controls, atol=1e-5)


_NETWORK = network_for(MASKED_BUTTONS, memory=2, draws=True)
_at = functools.cache(lambda handicaps, game: handicaps.applied(_NETWORK, game))


def test_in_play_the_level_follows_the_persons_results(cli, monkeypatch):
    ladder = tuple(levels.Handicaps(0, 1, n / 100) for n in range(9, -1, -1))
    for module in ("evo.viewer.rivals", "evo.loading.players"):
        monkeypatch.setattr(f"{module}.levels_of", lambda *_: ladder)
    monkeypatch.setattr("sys.stdin", io.StringIO("7\n8\n9\nyes\nresign\nyes\nresign\nno\n"))
    _, out, err = cli.ok("play", "idle:level=8", "--game", "tictactoe", "--terminal", "--adapt", "--seed", 0)
    assert re.findall(r"opponent is idle:level=(\d+)", err) == ["8", "9", "8", "7"]
    assert out.endswith("You: 1 won, 0 drawn, 2 lost\n")
    assert "between 0 and 1" in cli.refuses("play", "center", "--adapt", 50)
