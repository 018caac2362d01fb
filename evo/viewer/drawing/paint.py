"""Smooth-edged primitives in pixels. They use only what both pygame and pygame-ce have."""

import functools
import importlib.util
import math
from pathlib import Path

import numpy as np
import pygame
from pygame import Surface

from evo.viewer.pictures import rgba

BACKGROUND, PANEL, EDGE, FAINT, MUTED, WARNING = "#0b1020", "#111830", "#1f2a48", "#475569", "#94a3b8", "#fbbf24"

Point = tuple[float, float]
Color = str | tuple[int, ...]

_LARGEST_SPRITE = 200  # a radius; past it, the edge of a disc is left rough
_FAR = 30_000  # pixels; SDL's coordinates overflow some way beyond


def channels(color: Color) -> tuple[int, ...]:
    return rgba(color) if isinstance(color, str) else (*color, 255)[:4]


def mix(color: Color, other: Color, share: float) -> tuple[int, ...]:
    return tuple(round(a + (b - a) * share) for a, b in zip(channels(color), channels(other), strict=True))


def faded(color: Color, opacity: float) -> tuple[int, ...]:
    """Return the colour at this opacity, rounded to eighths so that there are few sprites and GIF colours."""
    *shade, alpha = channels(color)
    return (*shade, int(alpha * round(8 * min(max(opacity, 0), 1)) / 8))


def disc(surface: Surface, centre: Point, radius: float, color: Color, ring: float = 0, shaded: bool = False) -> None:
    if radius <= 0 or max(radius, abs(centre[0]), abs(centre[1])) > _FAR:
        return
    if radius > _LARGEST_SPRITE:
        pygame.draw.circle(surface, channels(color), centre, radius, math.ceil(ring))
        return
    sprite = _disc_sprite(round(2 * radius) / 2, channels(color), round(2 * ring) / 2, shaded)
    surface.blit(sprite, (round(centre[0]) - sprite.get_width() // 2, round(centre[1]) - sprite.get_height() // 2))


def box(
    surface: Surface, left: float, top: float, width: float, height: float, color: Color, rounding: float = 0
) -> None:
    limit = surface.get_width() + surface.get_height()
    x0, y0, x1, y1 = (round(min(max(edge, -limit), limit)) for edge in (left, top, left + width, top + height))
    if x1 <= x0 or y1 <= y0:
        return
    r = int(max(0, min(rounding, (x1 - x0) / 2, (y1 - y0) / 2, _LARGEST_SPRITE)))
    for part in (
        (x0 + r, y0, x1 - x0 - 2 * r, r),
        (x0, y0 + r, x1 - x0, y1 - y0 - 2 * r),
        (x0 + r, y1 - r, x1 - x0 - 2 * r, r),
    ):
        _fill(surface, pygame.Rect(part).clip(surface.get_rect()), channels(color))
    if r:
        sprite = _disc_sprite(r, channels(color), 0, False)
        for x, from_x in ((x0, 1), (x1 - r, 1 + r)):
            for y, from_y in ((y0, 1), (y1 - r, 1 + r)):
                surface.blit(sprite, (x, y), (from_x, from_y, r, r))


def stroke(surface: Surface, start: Point, end: Point, thickness: float, color: Color) -> None:
    if thickness < 0 or max(map(abs, (*start, *end, thickness))) > _FAR:
        return
    *shade, alpha = channels(color)
    if alpha < 255:
        corner, size = np.minimum(start, end) - thickness - 1, np.abs(np.subtract(end, start)) + 2 * thickness + 3
        area = pygame.Rect(*map(int, corner), *map(int, size)).clip(surface.get_rect())
        if area:
            layer = surface.subsurface(area).copy()
            start, end = ((x - area.x, y - area.y) for x, y in (start, end))
            stroke(layer, start, end, thickness, tuple(shade))
            layer.set_alpha(alpha)
            surface.blit(layer, area)
        return
    if thickness <= 1.5:
        pygame.draw.aaline(surface, shade, start, end)
        return
    angle = math.atan2(end[1] - start[1], end[0] - start[0])
    dx, dy = -math.sin(angle) * (thickness - 1) / 2, math.cos(angle) * (thickness - 1) / 2
    ends = ((start, 1), (end, 1), (end, -1), (start, -1))
    corners = [(x + side * dx - 0.5, y + side * dy - 0.5) for (x, y), side in ends]
    pygame.draw.aalines(surface, shade, True, corners)
    pygame.draw.polygon(surface, shade, [(round(x), round(y)) for x, y in corners])
    if thickness > 3:
        disc(surface, start, thickness / 2, color)
        disc(surface, end, thickness / 2, color)


def text(
    surface: Surface, words: str, at: Point, size: float, color: Color, align: str = "center", *,
    bold: bool = False, room: float = _FAR,
) -> pygame.Rect:  # fmt: skip
    """Draw a line and return its Rect. `align` names a point of that. Text wider than `room` loses its middle."""
    image = _rendered(words, min(max(round(size), 5), 400), channels(color), bold, int(room))
    area = image.get_rect(**{align: tuple(round(min(max(value, -_FAR), _FAR)) for value in at)})
    surface.blit(image, area)
    return area


def text_width(words: str, size: float, bold: bool = False) -> int:
    return int(_font(max(round(size), 5), bold).size(words)[0])


def _fill(surface: Surface, area: pygame.Rect, color: tuple[int, ...]) -> None:
    if color[3] == 255:
        surface.fill(color, area)
    elif area:
        layer = Surface(area.size, pygame.SRCALPHA)
        layer.fill(color)
        surface.blit(layer, area)


@functools.lru_cache(maxsize=1024)
def _disc_sprite(radius: float, color: tuple[int, ...], ring: float, shaded: bool) -> Surface:
    side = 2 * math.ceil(radius) + 2
    y, x = np.ogrid[:side, :side]
    x, y = x + 0.5 - side / 2, y + 0.5 - side / 2
    distance = np.hypot(x, y)
    cover = np.clip(radius + 0.5 - distance, 0, 1) * (np.clip(distance - radius + ring + 0.5, 0, 1) if ring else 1)
    pixels = np.empty((side, side, 4))
    pixels[:] = color
    if shaded:  # A crescent of shadow and a glint: flat tones, which a GIF keeps as they are.
        shadow = np.clip(np.hypot(x + 0.16 * radius, y + 0.2 * radius) - 0.98 * radius, 0, 1)[..., None]
        glint = np.clip(0.16 * radius - np.hypot(x + 0.46 * radius, y + 0.54 * radius), 0, 1)[..., None]
        pixels[..., :3] = (pixels[..., :3] + (255 - pixels[..., :3]) * 0.45 * glint) * (1 - 0.22 * shadow)
    pixels[..., 3] *= cover
    return pygame.image.frombuffer(pixels.astype(np.uint8).tobytes(), (side, side), "RGBA").copy()


@functools.lru_cache(maxsize=1024)
def _rendered(words: str, size: int, color: tuple[int, ...], bold: bool, room: int) -> Surface:
    font, shown = _font(size, bold), "".join(letter for letter in words[:300] if letter.isprintable())
    whole, kept = shown, len(shown)
    while kept > 3 and font.size(shown)[0] > room:
        kept -= 1
        shown = f"{whole[: kept // 2]}…{whole[kept // 2 - kept :]}"
    image = font.render(shown or " ", True, color[:3])
    image.set_alpha(color[3])
    return image


@functools.lru_cache(maxsize=64)
def _font(size: int, bold: bool) -> pygame.font.Font:
    """Return matplotlib's DejaVu, which is there on every system and has arrows and most alphabets."""
    pygame.font.init()
    spec = importlib.util.find_spec("matplotlib")
    folder = Path(spec.origin if spec and spec.origin else "").parent / "mpl-data" / "fonts" / "ttf"
    path = folder / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    return pygame.font.Font(str(path) if path.is_file() else None, size)
