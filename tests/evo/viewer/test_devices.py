"""Buttons, axes and choices from a keyboard or a gamepad."""

from dataclasses import make_dataclass, replace
from pathlib import Path

import pygame
import pytest
from mixed_controls import MIRRORED, TWO_SEATS, Move
from viewing import driving, hold, until

import evo
from evo.store.replays import read_replay
from evo.viewer.devices import Devices
from evo.viewer.keys import bindings_of
from sims.catalog import load_game

EXAMPLES = Path(__file__).parents[3] / "examples"


def keys(game, seat):
    return {binding.label: "/".join(binding.keys) for binding in bindings_of(game, seat, alone=False)}


@pytest.fixture
def send():
    """Hands an event to some devices, and returns the controls of the step after it."""
    pygame.display.init()
    devices = Devices()

    def controls_after(game, kind, seats=(0,), **fields):
        fields |= {"key": pygame.key.key_code(fields["key"])} if "key" in fields else {}
        devices.handle(pygame.event.Event(kind, **fields))
        return [game.controls[seat].build(own) for seat, own in devices.controls(game, seats).items()]

    yield controls_after
    pygame.display.quit()


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("tanks", "left:a right:d forward:w back:s fire:f", "left:left right:right forward:up back:down fire:j"),
        ("hockey", "x-:a x+:d y-:s y+:w", "x-:left x+:right y-:down y+:up"),
        ("footsies", "FORWARD:d BACK:a LIGHT:f HEAVY:g SPECIAL:h", "FORWARD:left BACK:right LIGHT:j HEAVY:k SPECIAL:l"),
    ],
)
def test_the_default_keys_follow_the_names(name, first, second):
    game = load_game(EXAMPLES / f"{name}.py")
    found = [" ".join(f"{label.replace(' ', '')}:{key}" for label, key in keys(game, seat).items()) for seat in (0, 1)]
    assert found == [first, second]


def test_moving_gets_the_direction_keys_before_aiming():
    sticks = make_dataclass("Sticks", [(name, float) for name in ("aim_x", "aim_y", "moveY", "moveX")])
    assert "".join(keys(replace(MIRRORED, buttons=sticks, mirror=None), 0).values()) == "fghqswad"


def test_a_games_own_keys_may_leave_out_a_choices_first_member():
    own = "Space", ("q", "e"), ("z", "x"), "c", ("k", "i")
    assert list(keys(replace(MIRRORED, keys=(own,)), 0).values()) == ["space", *"qezxcki"]
    assert keys(replace(TWO_SEATS, keys=(own, ("1", "2", "3"))), 1) == {"STAY": "1", "LEFT": "2", "RIGHT": "3"}
    with pytest.raises(evo.UserError, match="a key for each of: fire, steer -, steer \\+, STAY"):
        keys(replace(MIRRORED, keys=(own[:2],)), 0)


def test_a_choice_takes_the_key_pressed_last_and_rests_when_none_is_down(send):
    events = (pygame.KEYDOWN, "left"), (pygame.KEYDOWN, "d"), (pygame.KEYUP, "d"), (pygame.KEYUP, "left")
    moves = [send(TWO_SEATS, kind, (1,), key=key)[0] for kind, key in events]
    assert moves == [Move.LEFT, Move.RIGHT, Move.LEFT, Move.STAY]


def test_an_axis_follows_keys_and_a_stick(send):
    hockey = load_game(EXAMPLES / "hockey.py")
    events = (pygame.KEYDOWN, "a"), (pygame.KEYDOWN, "right"), (pygame.KEYUP, "a"), (pygame.KEYUP, "right")
    assert [send(hockey, kind, key=key)[0].x for kind, key in events] == [-1, 0, 1, 0]
    tilts = [send(hockey, pygame.JOYAXISMOTION, instance_id=3, axis=1, value=value)[0].y for value in (-1, 0.575, 0.1)]
    assert tilts == pytest.approx([1, -0.5, 0])  # A stick's y points down, and it has a dead zone.
    first, second = send(hockey, pygame.JOYAXISMOTION, (0, 1), instance_id=9, axis=0, value=1)
    assert (first.x, second.x) == (0, 1)


def test_a_gamepad_has_a_second_stick_and_buttons_for_the_rest(send):
    (pad,) = send(MIRRORED, pygame.JOYHATMOTION, instance_id=3, hat=0, value=(-1, 0))
    assert (pad.move, pad.steer) == (Move.LEFT, 0)
    right_x = pygame.CONTROLLER_AXIS_RIGHTX
    assert send(MIRRORED, pygame.CONTROLLERAXISMOTION, instance_id=3, axis=right_x, value=32767)[0].steer == 1
    (pad,) = send(MIRRORED, pygame.JOYBUTTONDOWN, instance_id=3, button=1)
    assert pad.duck and not pad.fire


def test_a_person_plays_the_second_of_two_different_seats_by_its_rules(here, monkeypatch):
    def script(window):
        hold("right")
        yield from until(lambda: window.playback.ended)
        allowed = [seen[-3:].tolist() for seen in window.playback.timeline.observations[1][:-1]]
        expected = [2 if flags[2] else flags.index(1) if any(flags) else 0 for flags in allowed]
        assert read_replay(next(Path("mine").iterdir())).actions[:, 1, 0].tolist() == expected
        assert set(expected) == {0, 1, 2}

    driving(monkeypatch, script)
    assert evo.play("random", second=True, game=TWO_SEATS, record="mine", speed=4, seed=0) == (0, 1, 0)
    assert evo.replay("mine", game=TWO_SEATS, out="steps.csv")


def test_a_d_pad_of_buttons_steers(send):
    game = load_game("pushoff")
    for down, up in (
        (pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP),
        (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP),
    ):
        assert send(game, down, instance_id=0, button=13) == [(True, False, False, False)]
        assert send(game, up, instance_id=0, button=13) == [(False,) * 4]
