"""A pygame script from its first game file to the shipped game."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest

import evo
from evo.nets.network import Network
from evo.training.settings import NetworkSettings
from evo.viewer import real_game
from sims import PlainMatch, load_game

# A race to the right edge. The script prints who got there, and how often it saw each kind of key press.
RACE = """
import pygame
from pygame.locals import *

def main():
    pygame.init()
    screen, clock = pygame.display.set_mode((120, 60)), pygame.time.Clock()
    player_1, player_2, score_1, score_2, presses = Rect(0, 0, 9, 9), Rect(0, 30, 9, 9), 0, 0, 0
    for frame in range(60):
        presses += sum(event.type == KEYDOWN and event.key == K_RIGHT for event in pygame.event.get())
        keys = pygame.key.get_pressed()
        player_1.x += 4 * keys[K_d]
        player_2.x += 4 * keys[K_RIGHT]
        score_1, score_2 = player_1.x // 100, player_2.x // 100
        screen.fill("black")
        screen.fill("red", player_1), screen.fill("blue", player_2)
        pygame.display.flip()
        clock.tick(500)
    print(player_1.x, player_2.x, presses)

main()
"""


@pytest.fixture
def race(tmp_path):
    (tmp_path / "main.py").write_text(RACE)
    path = evo.new(tmp_path / "duel.py", pygame=tmp_path / "main.py")
    path.write_text(path.read_text().replace("60_000", "100").replace("import pygame", "import pygame, sims.shapes"))
    return load_game(path)


def always_pressing(game):
    topology = NetworkSettings(hidden=[]).topology(game)
    return Network(topology, np.ones(topology.size, np.float32))


def test_new_finds_the_keys_the_players_and_the_score(race):
    assert race.script.keys == ((pygame.K_d,), (pygame.K_RIGHT,))
    assert race.observations[0].names == ("seat", "me_x", "foe_x", "my_score", "foes_score")
    assert evo.evaluate(always_pressing(race), "idle", game=race, matches=2, workers=1)[0].score == 1


@pytest.mark.parametrize(("options", "printed"), [([], "0 236 1"), (["--opponent", "first"], "236 0 0")])
def test_the_launcher_runs_the_unchanged_script_without_evoduel(race, tmp_path, options, printed):
    (tmp_path / "ship").mkdir()
    evo.export(always_pressing(race), tmp_path / "ship" / "rival.py", game=race)
    (tmp_path / "duel.py").unlink()
    for package in ("sims", "evo"):
        (tmp_path / "ship" / f"{package}.py").write_text("raise ImportError")
    variables = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    command = [sys.executable, tmp_path / "ship" / "rival_launcher.py", *options]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    assert (done.stdout.strip(), done.stderr) == (printed, "")


def test_a_person_plays_in_the_scripts_own_window_and_the_replay_holds(race, tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr(real_game, "_READY_SECONDS", 0)
    flip, shown = pygame.display.flip, []

    def person():
        flip()
        shown.append(pygame.display.get_surface().copy())
        key = pygame.K_d if len(shown) == 1 else pygame.K_ESCAPE if list(tmp_path.glob("replays/*")) else None
        if key:
            pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))

    monkeypatch.setattr(pygame.display, "flip", person)
    assert evo.play("idle", game=race, record=tmp_path / "replays", seed=0) == (1, 0, 0)
    assert [shown[10].get_at(place) for place in ((40, 0), (0, 30))] == [pygame.Color("red"), pygame.Color("blue")]
    (replay,) = (tmp_path / "replays").iterdir()
    assert evo.replay(replay, game=race, out=tmp_path / "last.png")


def test_new_observes_the_age_of_a_time_that_the_script_notes(tmp_path):
    game = load_game(evo.new(tmp_path / "duel.py", pygame=Path(__file__).parents[2] / "examples/fencing/main.py"))
    match = PlainMatch(game, 0)
    for frame in range(7):
        match.step((frame == 0, False, False), (False, False, False))
    assert match.observe(0).me_lunged_at_age == match.observe(1).foe_lunged_at_age == pytest.approx(100, abs=1)


def test_a_time_limit_for_training_does_not_stop_the_launchers_opponent(tmp_path):
    """The script lets nobody move in its first 30 frames, so the scene stands still, as in a menu."""
    (tmp_path / "main.py").write_text(RACE.replace("4 * keys", "4 * (frame >= 30) * keys"))
    path = evo.new(tmp_path / "duel.py", pygame=tmp_path / "main.py")
    path.write_text(path.read_text().replace("60_000", "10"))
    evo.export(always_pressing(game := load_game(path)), tmp_path / "rival.py", game=game)
    variables = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    printed = subprocess.check_output([sys.executable, tmp_path / "rival_launcher.py"], env=variables, text=True)
    assert printed.strip() == "0 120 1"


def test_a_launcher_says_why_its_opponent_never_played(race, tmp_path):
    evo.export(always_pressing(race), tmp_path / "rival.py", game=race)
    (tmp_path / "main.py").write_text(RACE.replace("score", "tally"))
    variables = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    command = [sys.executable, tmp_path / "rival_launcher.py"]
    said = subprocess.run(command, env=variables, capture_output=True, text=True, check=False).stderr
    assert "never played" in said and "score" in said


def test_new_does_not_take_a_loops_variable_for_a_player(tmp_path):
    (tmp_path / "main.py").write_text(
        "import pygame\npygame.display.set_mode((9, 9))\nclass Ball:\n    def __init__(self, x): self.x = x\n"
        "red, blue = Ball(0), Ball(99)\nwhile True:\n    pygame.event.get()\n"
        "    for me, other, key in ((red, blue, pygame.K_d), (blue, red, pygame.K_RIGHT)):\n"
        "        me.x += pygame.key.get_pressed()[key]\n    pygame.display.flip()\n"
    )
    assert "(script.red, script.blue)" in evo.new(tmp_path / "duel.py", pygame=tmp_path / "main.py").read_text()


def test_not_even_force_writes_over_the_script(race, tmp_path):
    with pytest.raises(evo.UserError, match="is an input"):
        evo.export(always_pressing(race), tmp_path / "main.py", game=race, force=True)
    assert (tmp_path / "main.py").read_text() == RACE


def test_the_play_command_leaves_the_sound_on(cli, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr("evo.cli.SILENCED", True)
    drivers = []
    monkeypatch.setattr("evo.viewer.launch.play", lambda **_: drivers.append(os.getenv("SDL_AUDIODRIVER")) or (0, 0, 0))
    cli.ok("play", "idle")
    assert drivers == [None]
