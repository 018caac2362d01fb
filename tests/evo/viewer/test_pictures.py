import functools
from dataclasses import replace

import pygame
import pytest

import evo
from evo.viewer.drawing.scene import draw_scene
from evo.viewer.pictures import Pictures
from evo.viewer.playlists import timeline_of
from evo.viewer.timeline import Occupant
from sims.catalog import load_game
from sims.shapes import FIRST, SEAT, Bar, Burst, Circle, Flame, Name, Picture


def pictures(first="center", second="center", **changes):
    game = replace(load_game("pushoff"), **changes)
    timeline = timeline_of(game, [Occupant.of(evo.load(player)) for player in (first, second)], 1)
    timeline.reach(100)
    return Pictures(timeline)


def of_kind(picture, kind):
    return [shape for shape in picture.shapes if isinstance(shape, kind)]


def test_a_ball_glides_between_steps():
    shown = pictures()
    before, after = (state.first for state in shown.timeline.states[9:11])
    (ball,) = (circle for circle in of_kind(shown.between(10, 0.25), Circle) if circle.color == FIRST)
    assert before.x != after.x
    assert ball[:2] == pytest.approx((0.75 * before.x + 0.25 * after.x, 0.75 * before.y + 0.25 * after.y))


def test_a_jump_does_not_glide():
    shown = pictures(picture=lambda rules, state: Picture(0, 0, 10, 10, [Circle(9 * (state.t % 2), 0, 1)]))
    assert shown.between(1, 0.5).shapes[0].x == 9


def test_pushoff_shows_boosts_energy_and_hits():
    boosting = pictures("random")
    for step, ((_, _, boost, dive), _) in enumerate(boosting.timeline.actions[:20], 1):
        assert len(of_kind(boosting.at(step), Flame)) == boost + dive
        assert of_kind(boosting.at(step), Bar)[0].full == boosting.timeline.states[step].first.energy
    meeting = pictures()
    speeds = [state.first.vx for state in meeting.timeline.states]
    first_hit = next(step for step in range(1, 100) if speeds[step] < speeds[step - 1] - 2)
    assert next(step for step in range(100) if of_kind(meeting.at(step), Burst)) == first_hit


@pytest.mark.parametrize(
    ("picture", "words"),
    [
        (lambda rules, state: state.nothing, r"test_pictures.py, line \d+: AttributeError"),
        (lambda rules, state: [Circle(0, 0, 1)], "or a Picture"),
        (lambda rules, state: Picture(0, 0, 0, 1, []), "left < right"),
        (lambda rules, state: Picture(0, 0, 1, 1, [(0, 0)]), "not one of the shapes"),
        (lambda rules, state: Picture(0, 0, 1, 1, [Circle(0, 0, 1, "#12")]), "#12"),
        (lambda rules, state, befor: None, "Did you mean 'before'"),
    ],
)
def test_a_faulty_picture_gets_a_message(picture, words):
    with pytest.raises(evo.UserError, match=words):
        pictures(picture=picture).at(0)


@pytest.mark.parametrize(("dx", "dy"), [(0, 0), (0.3, 0), (-0.3, 0.1), (1, -0.2), (0.1, 0.5), (4, 0)])
def test_names_do_not_overlap(dx, dy):
    shown = pictures(picture=lambda rules, state: Picture(-6, -4, 6, 4, [Name(0, 0, 0), Name(dx, dy, 1)]))
    surface = pygame.Surface((720, 400), depth=32)
    draw_scene(surface, shown, 0, 1)
    masks = [pygame.mask.from_threshold(surface, pygame.Color(color), (30, 30, 30)) for color in SEAT]
    first, second = (functools.reduce(pygame.Rect.union, mask.get_bounding_rects()) for mask in masks)
    assert min(first.width, second.width) > 35 and not first.colliderect(second)
