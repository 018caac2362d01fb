"""The options that make a player easier."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pushoff_reference import random_network

import evo
from evo.nets.network import layered
from evo.store.replays import read_replay


def pressed(player, opponent, match=0):
    return [moment.buttons[match % 2] for moment in evo.duel(player, opponent, seed=5, match=match).trace()]


def changes_a_step(player, opponent, folder):
    evo.evaluate(player, opponent, matches=32, seed=5, record=folder, workers=1)
    own = [read_replay(path).actions[:, match % 2] for match, path in enumerate(sorted(Path(folder).iterdir()))]
    return np.concatenate([np.diff(buttons) != 0 for buttons in own]).mean()


@pytest.mark.parametrize(("name", "target"), [("champion", 0.1), ("champion", 0.25), ("tactician", 0.4)])
def test_a_difficulty_reaches_its_score_on_fresh_starts_without_jitter(here, caplog, name, target):
    easy, full = evo.load(f"{name}:difficulty={target}"), evo.load(name)
    (result,) = evo.evaluate(easy, full, matches=2000, seed=9, workers=1)
    assert abs(result.score - target) <= 0.07
    assert changes_a_step(easy, full, "easy") <= 1.1 * changes_a_step(full, full, "full")
    spelt_out = caplog.text.split("plays with ")[1].split(", and")[0]
    assert evo.evaluate(f"{name}:{spelt_out}", full, matches=2000, seed=9, workers=1) == [result]


def test_an_easy_player_is_easier_for_a_weaker_opponent_too():
    full, easy = (evo.evaluate(name, "tactician", workers=1)[0].score for name in ("master", "master:difficulty=0.1"))
    assert easy < 0.9 < 0.99 < full


def test_a_difficulty_is_the_same_on_any_workers_and_is_saved(cli):
    arguments = "--against", "center", "--matches", 50
    evo.save("classic:difficulty=0.3", "easy.safetensors")
    (saved,) = cli.json("eval", "easy.safetensors", *arguments)["results"]
    assert cli.json("eval", "classic:difficulty=0.3", *arguments, "--workers", 1)["results"] == [saved]
    assert pressed("classic:difficulty=0.5", "center") == pressed("classic", "center")


def test_a_held_player_changes_its_controls_only_when_it_decides():
    steps = pressed("champion:hold=4,mistakes=0.3", "idle")
    changed = [step for step in range(1, len(steps)) if steps[step] != steps[step - 1]]
    assert changed and all(step % 4 == 0 for step in changed)


def test_at_temperature_0_a_drawing_network_takes_its_likeliest_action(here, caplog):
    plain = random_network(layered(13, [8], 4, output_activation="identity"), 1)
    evo.save(replace(plain, topology=replace(plain.topology, temperatures=(1.0,) * 4)), "a.safetensors")
    assert pressed("a.safetensors:temperature=0", "idle") == pressed(plain, "idle") != pressed("a.safetensors", "idle")
    assert not caplog.text
    evo.load("champion:temperature=0")
    assert "temperature changes nothing" in caplog.text


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ("center:hold=0", "hold must be a whole number of steps from 1 to 600"),
        ("center:hold=1.5", "hold must be a whole number"),
        ("champion:temperature=-1", "temperature must be from 0"),
        ("champion:temperature=nan", "temperature must be from 0"),
        ("center:difficulty=0.8", "from 0.05 to 0.5"),
        ("center:difficulty=nan", "from 0.05 to 0.5"),
        ("center:difficulty=easy", "must be a number"),
        ("center:reluctance=1", "for a trained network"),
        ("champion:difficulty=0.4,delay=9", "Give fewer handicaps"),
    ],
)
def test_wrong_handicaps_get_one_message(cli, player, message):
    assert message in cli.refuses("eval", player)


def test_on_a_board_mistakes_make_a_player_easier(here):
    Path("bot.py").write_text("def act(obs, legal):\n    return min(legal, key=[4, 0, 2, 6, 8, 1, 3, 5, 7].index)")
    easy = evo.load("bot.py:difficulty=0.35", game="tictactoe")
    (result,) = evo.evaluate(easy, "bot.py", matches=2000, seed=5, workers=1)
    assert abs(result.score - 0.35) < 0.07 and (easy.player.delay, easy.player.hold) == (0, 1)
