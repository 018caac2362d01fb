"""The real event loop, with injected input and a clock that is ours."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
import pytest
from viewing import click, driving, hold, post, saved_network, tap, until

import evo
from evo.store.replays import read_replay
from evo.viewer.keys import bindings_of
from sims.catalog import load_game
from sims.game import FIRST_WINS
from sims.shapes import FIRST, Spot

pytestmark = pytest.mark.usefixtures("here")


def pixels():
    return pygame.surfarray.array3d(pygame.display.get_surface())


def names(playback):
    return [side.name for side in playback.timeline.sides]


def test_time_pause_step_and_speed(monkeypatch):
    def script(window):
        playback = window.playback
        yield
        assert playback.position == pytest.approx(3)
        tap("space")
        yield
        paused_at, still = playback.position, pixels()
        yield
        assert playback.position == paused_at and (pixels() == still).all()
        tap("right", "right")
        yield
        assert playback.position == paused_at + 2 and (pixels() != still).any()
        tap("left", ",")
        yield
        assert (pixels() == still).all()
        tap(*["down"] * 9, "space")
        yield
        assert playback.speed == 0.1 and playback.position == pytest.approx(paused_at + 0.3)
        tap(*["up"] * 20)
        yield
        assert playback.speed == 100

    driving(monkeypatch, script)
    evo.watch("center", "idle")


def test_the_running_score_is_that_of_eval(monkeypatch):
    player = saved_network()

    def script(window):
        yield from until(lambda: window.playback.playlist.number == 12)
        tap("space")

    driving(monkeypatch, script)
    score = evo.watch(player, "random", seed=5, speed=100, brain=False, record="seen")
    (result,) = evo.evaluate(player, "random", seed=5, matches=12, workers=1, record="counted")
    assert score == (result.wins, result.draws, result.losses) and result.wins and result.losses
    seen, counted = ([path.read_bytes() for path in sorted(Path(f).iterdir())] for f in ("seen", "counted"))
    assert seen == counted


def test_swapping_keeps_the_start_and_the_brain_follows_its_player(monkeypatch):
    def script(window):
        playback = window.playback
        start = playback.timeline.states[0]
        assert playback.brain == 0
        tap("x")
        yield
        assert names(playback) == ["center", "net.safetensors"] and playback.brain == 1
        assert playback.timeline.states[0] == start
        tap("n", "b")
        yield
        assert playback.timeline.states[0] != start and playback.brain is None

    driving(monkeypatch, script)
    evo.watch(saved_network(), "center")


def test_a_resized_window_is_filled(monkeypatch):
    def script(window):
        for size in ((1500, 500), (500, 900), (90, 60)):
            pygame.display.set_mode(size, pygame.RESIZABLE)
            yield
            assert pixels().any(axis=2).all()
            assert (pixels() == pygame.Color(FIRST)[:3]).all(axis=2).any()

    driving(monkeypatch, script)
    evo.watch(saved_network(), "center")


def test_keys_move_a_persons_ball_and_the_match_is_recorded(monkeypatch):
    def script(window):
        playback = window.playback
        yield from until(lambda: playback.countdown <= 0)
        hold("left")
        tap("w")
        yield
        assert [tuple(pair[0]) for pair in playback.timeline.actions[:2]] == [(1, 0, 1, 0), (1, 0, 0, 0)]
        yield from until(lambda: playback.ended)
        assert playback.playlist.score_line() == "0 : 1"

    driving(monkeypatch, script)
    assert evo.play("center", record="mine", seed=0) == (0, 0, 1)
    (path,) = Path("mine").iterdir()
    assert evo.replay(path, out="steps.csv")


def test_two_people_share_the_keyboard(monkeypatch):
    def script(window):
        hold("d", "up")
        yield from until(lambda: window.playback.timeline.steps)
        assert window.playback.timeline.actions[0] == ((0, 1, 0, 0), (0, 0, 1, 0))

    driving(monkeypatch, script)
    evo.play(seed=0)


def test_a_gamepad_presses_buttons(monkeypatch):
    def script(window):
        timeline = window.playback.timeline
        post(pygame.JOYAXISMOTION, instance_id=7, axis=0, value=-0.9)
        post(pygame.JOYBUTTONDOWN, instance_id=7, button=0)
        yield from until(lambda: timeline.steps)
        assert timeline.actions[-1][1] == (1, 0, 1, 0)
        post(pygame.JOYAXISMOTION, instance_id=7, axis=0, value=0.1)
        post(pygame.JOYBUTTONUP, instance_id=7, button=0)
        post(pygame.JOYHATMOTION, instance_id=7, hat=0, value=(1, -1))
        yield
        assert timeline.actions[-1][1] == (0, 1, 0, 1)
        post(pygame.JOYDEVICEREMOVED, instance_id=7)
        yield
        assert not any(timeline.actions[-1][1])

    driving(monkeypatch, script)
    evo.play("idle", second=True, seed=0)


def test_a_game_without_keys_gets_different_ones_for_each_person():
    game = replace(load_game("pushoff"), keys=())
    first, second = ([key for b in bindings_of(game, seat, alone=False) for key in b.keys] for seat in (0, 1))
    assert (first[:2], second[:2]) == (["a", "d"], ["left", "right"]) and len({*first, *second}) == 8


@pytest.mark.parametrize("at_hand", [True, False])
def test_scrubbing_and_taking_over_in_a_replay(monkeypatch, at_hand):
    player = f"{saved_network()}:delay=3"
    evo.evaluate("center", player, matches=2, workers=1, record="all")
    path = min(Path("all").iterdir())
    recorded = read_replay(path).actions

    def script(window):
        playback = window.playback
        yield
        assert playback.brain == (1 if at_hand else None)
        click(window.frames.track.center)
        yield
        middle = playback.position
        assert playback.paused and abs(middle - len(recorded) / 2) <= 1
        hold("w")
        tap("1")
        yield from until(lambda: playback.timeline.steps > middle + 8)
        tap("r")
        yield
        (mine,) = map(read_replay, Path("replays").iterdir())
        assert (mine.actions[:middle] == recorded[:middle]).all() and (mine.actions[middle:, 0] == 0b0100).all()
        if at_hand:
            duel = evo.duel("center", player)
            expected = [duel.step(first=pair[0]).buttons for pair in playback.timeline.actions]
            assert playback.timeline.actions == expected and not playback.timeline.warning
        else:
            assert np.array_equal(mine.actions[:, 1], recorded[: len(mine.actions), 1])
            assert "not at hand" in playback.timeline.warning

    driving(monkeypatch, script)
    evo.replay(path, player=player if at_hand else None)
    assert evo.replay("replays", out="part.csv")


def test_following_a_run_picks_up_new_versions_and_writes_nothing(monkeypatch):
    def files():
        return {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}

    before = evo.train(out="run", seed=1, generations=1, workers=1).versions

    def script(window):
        assert names(window.playback) == [f"run@{before - 1}", f"run@{max(before - 2, 0)}"]
        after = evo.resume("run", generations=12, workers=1).versions
        saved = files()
        tap("n")
        yield
        assert after > before and names(window.playback) == [f"run@{after - 2}", f"run@{after - 1}"]
        assert files() == saved

    driving(monkeypatch, script)
    evo.watch("run")


def click_on(window, text):
    frames = window.frames
    spot = next(s for s in frames.pictures.at(window.playback.step).shapes if isinstance(s, Spot) and s.text == text)
    x, y = frames.camera.pixel(spot.x, spot.y)
    click((x + frames.scene.x, y + frames.scene.y))


@pytest.mark.parametrize("plain", [False, True])
def test_a_board_is_played_by_mouse(monkeypatch, plain):
    game = replace(load_game("tictactoe"), picture=None) if plain else "tictactoe"

    def script(window):
        playback = window.playback
        for cell in "789" if plain else "7189":  # 1 is taken by then
            yield
            yield from until(lambda: playback.awaits_move)
            click_on(window, cell)
        yield from until(lambda: playback.ended)
        assert playback.timeline.actions == [6, 0, 7, 1, 8] and playback.timeline.outcome == FIRST_WINS

    driving(monkeypatch, script)
    assert evo.play("idle", game=game, speed=4, seed=0) == (1, 0, 0)


def test_a_move_from_and_to_takes_two_clicks(monkeypatch):
    def script(window):
        for cell in "1785":  # not one's own; a change of mind; from; to
            yield
            assert window.playback.timeline.steps == 0
            click_on(window, cell)
        yield
        assert window.playback.timeline.game.spell(window.playback.timeline.actions) == "85"

    driving(monkeypatch, script)
    evo.play(game="hexapawn", seed=0)
