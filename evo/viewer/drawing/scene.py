"""A game's shapes, with their effects, on a surface."""

import functools
import math
from typing import NamedTuple, Self

from pygame import Surface, transform

from evo.rng import Rng
from evo.viewer.drawing import paint
from evo.viewer.drawing.paint import Point
from evo.viewer.pictures import Drawn, Pictures
from sims import shapes

_EFFECT_SECONDS = 0.4
_MOVE_GLIDES_FOR = 0.35  # of the time that a board's move is given
_SPARKS = 12
_HORIZON = "#2a1f4d"


class Camera(NamedTuple):
    """The mapping from the game's units to pixels."""

    scale: float
    x: float  # the pixel of the origin
    y: float

    @classmethod
    def showing(cls, picture: shapes.Picture, size: tuple[int, int]) -> Self:
        scale = min(size[0] / (picture.right - picture.left), size[1] / (picture.top - picture.bottom))
        middle_x, middle_y = (picture.left + picture.right) / 2, (picture.bottom + picture.top) / 2
        return cls(scale, size[0] / 2 - scale * middle_x, size[1] / 2 + scale * middle_y)

    def pixel(self, x: float, y: float) -> Point:
        return self.x + self.scale * x, self.y - self.scale * y

    def corners(self, shape: shapes.Box | shapes.Spot) -> tuple[float, float, float, float]:
        """Return the left, top, width and height."""
        left, top = self.pixel(shape.x - shape.width / 2, shape.y + shape.height / 2)
        return left, top, self.scale * shape.width, self.scale * shape.height


def draw_scene(surface: Surface, pictures: Pictures, position: float, unit: float) -> Camera:
    """Draw the match at `position`, which counts steps and runs on past the end while the last effects fade."""
    timeline = pictures.timeline
    step = min(math.ceil(position), timeline.steps)
    if isinstance(drawn := pictures.at(step), Drawn):
        return _draw_surface(surface, drawn, unit)
    picture = pictures.between(step, (position - step + 1) / (1 if timeline.real_time else _MOVE_GLIDES_FOR))
    camera = Camera.showing(picture, surface.get_size())
    surface.blit(_sky(surface.get_size(), timeline.real_time), (0, 0))
    lasting = min(_EFFECT_SECONDS / timeline.seconds_per_step, 60)
    recent = [
        (shape, age, earlier)
        for earlier in range(max(0, step - math.ceil(lasting)), step + 1)
        if 0 <= (age := (position - earlier + 1) / lasting) < 1
        for shape in pictures.at(earlier).shapes
    ]
    for shape, age, earlier in recent:
        if isinstance(shape, shapes.Flame):
            _smoke(surface, camera, shape, age, earlier)
    for shape in picture.shapes:
        _draw(surface, camera, shape, unit)
    _draw_names(surface, camera, picture, [side.name for side in timeline.sides], unit)
    for shape, age, earlier in recent:
        if isinstance(shape, shapes.Burst):
            _sparks(surface, camera, shape, age, earlier)
    return camera


def _draw(surface: Surface, camera: Camera, shape: shapes.Shape, unit: float) -> None:
    scale, at = camera.scale, camera.pixel(shape.x, shape.y)
    match shape:
        case shapes.Circle(_, _, radius, color, thickness):
            paint.disc(
                surface, at, scale * radius, color, scale * thickness, not thickness and scale * radius > 9 * unit
            )
        case shapes.Box():
            paint.box(surface, *camera.corners(shape), shape.color, scale * shape.rounding)
        case shapes.Line(_, _, to_x, to_y, thickness, color):
            paint.stroke(surface, at, camera.pixel(to_x, to_y), scale * thickness, color)
        case shapes.Text(_, _, words, height, color):
            paint.text(surface, words, at, scale * height, color)
        case shapes.Bar(_, _, width, full, color):
            left, top, height = at[0] - scale * width / 2, at[1] - 2.5 * unit, 5 * unit
            paint.box(surface, left, top, scale * width, height, paint.EDGE, height)
            paint.box(surface, left, top, scale * width * min(max(full, 0), 1), height, color, height)
        case shapes.Flame(x, y, dx, dy, color):
            for tone, length in ((paint.mix(color, "#ef4444", 0.45), 1.0), (color, 0.7), (shapes.INK, 0.36)):
                for along in (index / 7 for index in range(7)):
                    centre = camera.pixel(x + dx * along * length, y + dy * along * length)
                    paint.disc(surface, centre, 0.3 * scale * math.hypot(dx, dy) * length * (1 - along), tone)


def _draw_surface(surface: Surface, drawn: Drawn, unit: float) -> Camera:
    camera, opaque = Camera.showing(drawn, surface.get_size()), Surface(drawn.surface.get_size(), depth=32)
    opaque.blit(drawn.surface, (0, 0))
    scale = transform.scale_by if camera.scale >= 2 else transform.smoothscale_by  # Pixel art stays sharp.
    surface.blit(scale(opaque, camera.scale), camera.pixel(drawn.left, drawn.top))
    for shape in drawn.shapes:
        _draw(surface, camera, shape, unit)
    return camera


def _draw_names(surface: Surface, camera: Camera, picture: shapes.Picture, names: list[str], unit: float) -> None:
    labels = sorted((shape for shape in picture.shapes if isinstance(shape, shapes.Name)), key=lambda label: label.x)
    size, room = 12 * unit, 150 * unit
    widths = [min(paint.text_width(names[label.seat], size, bold=True), room) + 8 * unit for label in labels]
    places = _moved_apart([camera.pixel(label.x, label.y) for label in labels], widths, 1.3 * size)
    for label, (x, y) in zip(labels, places, strict=True):
        paint.text(surface, names[label.seat], (x, y - 9 * unit), size, shapes.SEAT[label.seat], bold=True, room=room)


def _moved_apart(centres: list[Point], widths: list[float], height: float) -> list[Point]:
    """Return the centres of labels, from left to right, with neighbours pushed sideways until they do not overlap."""
    for at in range(1, len(centres)):
        (left, y), (right, other_y) = centres[at - 1 : at + 1]
        nearness = min(max(2 - abs(y - other_y) / height, 0), 1)  # It eases in, so that no label jumps.
        shift = nearness * max((widths[at - 1] + widths[at]) / 2 - (right - left), 0) / 2
        centres[at - 1 : at + 1] = (left - shift, y), (right + shift, other_y)
    return centres


def _smoke(surface: Surface, camera: Camera, flame: shapes.Flame, age: float, step: int) -> None:
    drift, reach = 0.5 * math.sin(2.4 * step) * age, 0.8 + 0.8 * age
    x, y = flame.x + flame.dx * reach - flame.dy * drift, flame.y + flame.dy * reach + flame.dx * drift
    radius = 0.14 * camera.scale * math.hypot(flame.dx, flame.dy) * (1 - 0.7 * age)
    paint.disc(surface, camera.pixel(x, y), radius, paint.faded(flame.color, 0.6 * (1 - age)))


def _sparks(surface: Surface, camera: Camera, burst: shapes.Burst, age: float, step: int) -> None:
    flown = burst.radius * (1 - (1 - age) ** 3)
    color = paint.faded(burst.color, 1.2 * (1 - age))
    paint.disc(surface, camera.pixel(burst.x, burst.y), 0.7 * camera.scale * flown, color, ring=1 + 3 * (1 - age))
    for spark in range(_SPARKS):
        angle, distance = step + 2 * math.pi * spark / _SPARKS, flown * (1 - 0.25 * (spark % 3) / 2)
        centre = camera.pixel(burst.x + distance * math.cos(angle), burst.y + distance * math.sin(angle))
        radius = 0.06 * camera.scale * burst.radius * (1 - age)
        paint.disc(surface, centre, radius, paint.WARNING if spark % 2 else burst.color)


@functools.lru_cache(maxsize=2)
def _sky(size: tuple[int, int], starry: bool) -> Surface:
    sky = Surface(size, depth=32)
    sky.fill(paint.BACKGROUND)
    for row in range(size[1] * starry):
        sky.fill(paint.mix(paint.BACKGROUND, _HORIZON, (row / size[1]) ** 2), (0, row, size[0], 1))
    for x, y, glow in Rng(0, "stars").uniform(70 * starry, 3).tolist():
        paint.disc(sky, (x * size[0], y * size[1]), 0.8 + glow * glow, paint.faded(paint.MUTED, 0.15 + 0.4 * glow))
    return sky
