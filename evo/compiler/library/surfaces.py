"""Things of pygame's that are only drawn. A surface knows its size, since a sprite's `rect` often comes from it."""

import math

from evo.compiler.library.primitives import float32
from evo.compiler.library.rects import FRect, Rect
from evo.compiler.library.vectors import Point, coordinates


class Drawn:
    """A colour, or the area that a drawing changed. A game that looks into one is left to CPython."""

    def __init__(self, *args: object) -> None:
        pass

    def __bool__(self) -> bool:
        raise NotImplementedError("reading what was drawn")

    def __eq__(self, other: object) -> bool:
        raise NotImplementedError("reading what was drawn")


class Color(Drawn):
    pass


class Sound(Drawn):
    def play(self, *args: object, **kwargs: object) -> Drawn:
        return Drawn()

    stop = set_volume = fadeout = play


class Font(Drawn):
    def render(self, *args: object, **kwargs: object) -> "Lettering":
        return Lettering()


class Lettering(Drawn):
    """A surface whose size only pygame knows."""

    def set_alpha(self, *args: object) -> Drawn:
        return Drawn()


def draw(*args: object, **kwargs: object) -> Drawn:
    return Drawn()


class Surface:
    def __init__(self, size: Point, flags: int = 0, depth: int = 0) -> None:
        width, height = coordinates(size)
        self._width, self._height = int(width), int(height)
        if not (0 <= width < 16384 and 0 <= height < 16384):
            raise NotImplementedError("a surface of an unusual size")

    def get_width(self) -> int:
        return self._width

    def get_height(self) -> int:
        return self._height

    def get_size(self) -> tuple[int, int]:
        return self._width, self._height

    width, height, size = property(get_width), property(get_height), property(get_size)

    def get_rect(self, **places: "float | Point") -> Rect:
        return Rect(0, 0, self._width, self._height).move_to(**places)

    def get_frect(self, **places: "float | Point") -> FRect:
        return FRect(0, 0, self._width, self._height).move_to(**places)

    def copy(self) -> "Surface":
        return Surface(self.get_size())

    convert = convert_alpha = copy
    fill = blit = set_at = set_alpha = set_colorkey = draw


def scale(surface: Surface, size: Point) -> Surface:
    return Surface(size)


def flip(surface: Surface, flip_x: bool, flip_y: bool) -> Surface:
    return surface.copy()


def rotate(surface: Surface, angle: float) -> Surface:
    degrees, width, height = float32(float(angle)), surface._width, surface._height
    if width == 0 or height == 0 or degrees % 180.0 == 0.0:
        return surface.copy()
    if degrees % 90.0 == 0.0:
        return Surface((height, width))
    sin, cos = abs(math.sin(degrees * 0.01745329251994329)), abs(math.cos(degrees * 0.01745329251994329))
    return Surface((cos * width + sin * height, sin * width + cos * height))


MODELS = {
    "pygame.surface.Surface": Surface,
    "pygame.color.Color": Color,
    "pygame.font.Font": Font,
    "pygame.font.SysFont": lambda *args, **kwargs: Font(),
    "pygame.mixer.Sound": Sound,
    "pygame.transform.smoothscale": scale,
    **{f"pygame.transform.{model.__name__}": model for model in (scale, flip, rotate)},
    **{f"pygame.draw.{name}": draw for name in ("rect", "polygon", "circle", "ellipse", "arc", "line", "lines")},
}
CONVERTERS = {
    "pygame.surface.Surface": lambda real: Surface(real.get_size()),
    **dict.fromkeys(("pygame.color.Color", "pygame.font.Font", "pygame.mixer.Sound"), Drawn),
}
