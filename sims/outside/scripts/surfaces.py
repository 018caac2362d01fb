"""Surfaces that are not drawn until something reads their pixels, which in training hardly ever happens.

A stand-in holds a recipe: the calls that would have made its pixels. Equal recipes are one object, so all matches share
an image that has been loaded, cut and scaled in the same way, and its mask. What is drawn on without end, such as the
screen, has no recipe. Reading its pixels raises `NeedsPixels`, and the game is then played with real surfaces.
"""

import functools
import inspect
import math
import os
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
import pygame
from pygame import Rect

Size = tuple[int, int]
Function = Callable[..., Any]  # one of pygame's, whose arguments are passed on as they come

_Real = pygame.Surface
_MAX_LENGTH = 512  # of a recipe, in changes
_NEW_SURFACE = 4  # counts as this many changes, as following it takes recursion
_SEQUENCES = (tuple, list, Rect, pygame.FRect, pygame.Vector2, pygame.Color)
_SETTINGS = (_Real.set_alpha, _Real.set_colorkey)  # These leave the pixels alone.
_READERS = {
    *("get_at", "get_at_mapped", "get_bounding_rect", "get_alpha", "get_colorkey", "get_flags", "get_bitsize"),
    *("get_bytesize", "get_masks", "get_shifts", "get_palette", "get_palette_at", "map_rgb", "unmap_rgb"),
}


class NeedsPixels(BaseException):
    """A script may catch even this, so it is counted too."""

    count: ClassVar[int] = 0


def need_pixels(*_: object, **__: object) -> NoReturn:
    NeedsPixels.count += 1
    raise NeedsPixels


def ensure_display() -> None:
    """Give pygame a display, without which it converts no image. It has no window, and the viewer replaces it."""
    if pygame.display.get_init() and pygame.display.get_surface():
        return
    with_dummy_driver("SDL_VIDEODRIVER", pygame.display.init)
    pygame.display.set_mode((1, 1), pygame.HIDDEN)


def with_dummy_driver(variable: str, init: Callable[[], object]) -> None:
    chosen, os.environ[variable] = os.environ.get(variable), "dummy"
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # SDL would turn SIGTERM into an event that nobody reads.
    try:
        init()
    finally:
        del os.environ[variable]
        os.environ.update({} if chosen is None else {variable: chosen})


class Recipe:
    """A call that makes a surface, or one that `changes` its first argument. Arguments may be recipes."""

    def __init__(self, function: Function, changes: bool, /, *args: Any, **kwargs: Any):
        values = (*args, *kwargs.values())
        if _frozen(values) != values:
            raise TypeError("an argument could change")
        parts = [value for value in values if isinstance(value, Recipe)]
        self.function, self.changes, self.args, self.kwargs = function, changes, args, kwargs
        self.exact: bool = function is not _blank and all(part.exact for part in parts)
        lengths = (part.length + (1 if changes and part is args[0] else _NEW_SURFACE) for part in parts)
        self.length: int = max(lengths, default=0)
        if self.length > _MAX_LENGTH:
            vars(self).update(vars(recipe(_blank, False, self.size)))

    @functools.cached_property
    def size(self) -> Size:
        """Common calls need not be made for their size."""
        function, args, transform = self.function, self.args, pygame.transform
        if self.changes or function in (_Real.convert, _Real.convert_alpha, _Real.copy, transform.flip):
            return self._first.size
        if function in (_blank, _lent, _Real) and args:
            return _whole(args[0])
        if function is _Real.subsurface:
            return _whole(args[1][2:])
        if function in (transform.scale, transform.smoothscale) and len(args) == 2:
            return _whole(args[1])
        if function is transform.rotate and len(args) == 2:
            return _rotated(self._first.size, args[1])
        return _drawn(self).get_size()

    @property
    def _first(self) -> "Recipe":
        first: Recipe = self.args[0]
        while first.changes:
            first = first.args[0]
        return first

    def call(self, *args: object) -> Any:
        """Call the function with these first arguments in place of its own."""
        rest = [_drawn(value) if isinstance(value, Recipe) else value for value in self.args[len(args) :]]
        named = {key: _drawn(value) if isinstance(value, Recipe) else value for key, value in self.kwargs.items()}
        return self.function(*args, *rest, **named)


recipe = functools.lru_cache(maxsize=16_384)(Recipe)


def _blank(size: Size) -> pygame.Surface:
    """Stands for pixels that are not known."""
    return _Real(size)


def _lent(_: Size) -> NoReturn:
    """Stands for pixels that an array may have changed."""
    need_pixels()


def _is_place(value: Any) -> bool:
    return isinstance(value, _SEQUENCES) and isinstance(value[0], int | float)


def _whole(size: Sequence[float]) -> Size:
    return int(size[0]), int(size[1])


def _rotated(size: Size, degrees: float) -> Size:
    """Return the size that `transform.rotate` gives, which takes its angle as a float32."""
    (width, height), degrees = size, float(np.float32(degrees))
    if not (width and height) or degrees % 180 == 0:
        return size
    if degrees % 90 == 0:
        return height, width
    sine, cosine = (abs(function(degrees * 0.01745329251994329)) for function in (math.sin, math.cos))
    return int(cosine * width + sine * height), int(sine * width + cosine * height)


@functools.lru_cache(maxsize=128)
def _drawn(wanted: Recipe) -> pygame.Surface:
    """Return the real surface. It is shared, and must not be changed."""
    ensure_display()
    changes = []
    while wanted.changes:
        changes.append(wanted)
        wanted = wanted.args[0]
    surface: pygame.Surface = _drawn(wanted).copy() if changes else wanted.call()
    for change in reversed(changes):
        change.call(surface)
    return surface


@functools.lru_cache(maxsize=8)
def _scratch(size: Size) -> pygame.Surface:
    return _Real(size)


def _frozen(value: Any) -> Any:
    """Return a value that can stand in a recipe, or raise TypeError."""
    if isinstance(value, Surface):
        return value._recipe
    if isinstance(value, _SEQUENCES):
        return tuple(map(_frozen, value))
    if value is None or isinstance(value, int | float | str | bytes | Recipe | Real) or value in _FONT_MAKERS:
        return value
    raise TypeError("not a plain value")


def _recipe_of(function: Function, changes: bool, args: tuple[object, ...], kwargs: dict[str, object]) -> Recipe:
    return recipe(function, changes, *map(_frozen, args), **{key: _frozen(value) for key, value in kwargs.items()})


def made(function: Function, *args: object, **kwargs: object) -> "Surface":
    """Return the stand-in for the surface that this call would make."""
    surface = object.__new__(Surface)
    try:
        surface._recipe = recipe(function, False, *args, **kwargs)
    except TypeError:
        try:
            surface._recipe = _recipe_of(function, False, args, kwargs)
        except TypeError:
            need_pixels()
    return surface


def unknown(size: Sequence[float]) -> "Surface":
    return made(_blank, _whole(size))


def _maker(function: Function) -> Function:
    """Return the stand-in for a function that makes a new surface from another."""

    def make(surface: "Surface", *args: object, **kwargs: object) -> "Surface":
        result = object.__new__(Surface)
        try:
            result._recipe = recipe(function, False, surface._recipe, *args, **kwargs)
        except (TypeError, AttributeError):
            for value in (*args[function is _Real.convert :], *kwargs.values()):
                if isinstance(value, Surface):  # It is drawn on, and returned.
                    value._forget()
                    return value
            if isinstance(surface, _Real):  # such as `Mask.to_surface` gives
                return function(surface, *args, **kwargs)
            return made(function, surface, *args, **kwargs)
        return result

    return make


def unread(function: Function) -> Function:
    """Return the stand-in for a function that draws on a surface, where nothing reads its result."""

    def draw(surface: "Surface", *args: object, **kwargs: object) -> None:
        if surface._recipe.exact:
            surface._change(function, args, kwargs)

    return draw


def drawing(function: Function) -> Function:
    """Return the stand-in for a function that draws on a surface, and returns the rectangle that it covered."""

    def draw(surface: "Surface", *args: object, **kwargs: object) -> object:
        if surface._recipe.exact:
            surface._change(function, args, kwargs)
        (scratch := _scratch(surface.get_size())).set_clip(surface._clip)
        args = tuple(_drawn(value._recipe) if isinstance(value, Surface) else value for value in args)
        return function(scratch, *args, **kwargs)

    return draw


class Surface:
    """Stands in for `pygame.Surface`. A method whose name begins `_unread_` is called where its result is dropped."""

    _recipe: Recipe
    _clip: Rect | None = None
    _sharers: "weakref.WeakSet[Surface] | None" = None  # all that have the same pixels, through `subsurface`

    def __init__(self, size: Sequence[float], *args: object, **kwargs: object):
        if min(size := _whole(size)) < 0:
            raise pygame.error("Invalid resolution for Surface")
        self._recipe = made(_Real, size, *args, **kwargs)._recipe

    def __getattr__(self, name: str) -> object:
        if name in ("size", "width", "height"):  # A subclass may assign these, which a property would refuse.
            return getattr(self, f"get_{name}")()
        if name in _READERS:
            return getattr(pixels(self), name)
        if not name.startswith("_") and hasattr(_Real, name):
            need_pixels()
        raise AttributeError(f"'Surface' object has no attribute '{name}'")

    convert, convert_alpha, copy = _maker(_Real.convert), _maker(_Real.convert_alpha), _maker(_Real.copy)
    __copy__ = copy
    fill, _blit = drawing(_Real.fill), drawing(_Real.blit)
    _unread_fill, _unread_blit = unread(_Real.fill), unread(_Real.blit)
    set_at, scroll = unread(_Real.set_at), unread(_Real.scroll)
    set_alpha, set_colorkey = unread(_Real.set_alpha), unread(_Real.set_colorkey)

    def __deepcopy__(self, _: object) -> "Surface":
        return made(_Real.copy, self)

    def get_size(self) -> Size:
        return self._recipe.size

    def get_width(self) -> int:
        return self._recipe.size[0]

    def get_height(self) -> int:
        return self._recipe.size[1]

    def get_rect(self, **places: object) -> Rect:
        rect = Rect((0, 0), self._recipe.size)
        for name, value in places.items():
            setattr(rect, name, value)
        return rect

    def get_frect(self, **places: object) -> pygame.FRect:
        return _scratch(self.get_size()).get_frect(**places)

    def get_clip(self) -> Rect:
        return self.get_rect() if self._clip is None else self._clip.copy()

    def set_clip(self, *area: Any) -> None:
        (scratch := _scratch(self.get_size())).set_clip(*area)
        self._clip = scratch.get_clip()
        self._forget()

    def lock(self) -> None:
        pass

    unlock = lock

    def blit(self, source: "Surface", dest: Any = (0, 0), area: object = None, special_flags: int = 0) -> Rect:
        if area is not None or not isinstance(source, Surface) or not _is_place(dest):
            covered: Rect = Surface._blit(self, source, dest, area, special_flags)
            return covered
        if self._recipe.exact:
            self._change(_Real.blit, (source, dest, None, special_flags), {})
        return Rect((dest[0], dest[1]), source.get_size()).clip(self.get_clip())

    def blits(self, blit_sequence: Iterable[Sequence[Any]], doreturn: bool = True) -> list[Rect] | None:
        covered = [self.blit(*each) for each in blit_sequence]
        return covered if doreturn else None

    def fblits(self, blit_sequence: Iterable[Sequence[Any]], special_flags: int = 0) -> None:
        for source, dest in blit_sequence:
            Surface._unread_blit(self, source, dest, None, special_flags)

    def subsurface(self, *area: Any) -> "Surface":
        rect, (width, height) = Rect(*area), self.get_size()
        if min(rect) < 0 or rect.right > width or rect.bottom > height:
            raise ValueError("subsurface rectangle outside surface area")
        part = made(_Real.subsurface, self._recipe, tuple(rect))
        if self._recipe.exact:
            part._sharers = self._sharers = self._sharers or weakref.WeakSet([self])
            self._sharers.add(part)
        return part

    def _change(self, function: Function, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        before = self._recipe
        if function in _SETTINGS:
            before = before.args[0] if before.function is function else before  # A fade sets it in every frame.
        elif before.function is _lent:  # The array may still be read.
            need_pixels()
        elif self._sharers and len(self._sharers) > 1:
            return self._forget()
        try:
            self._recipe = _recipe_of(function, True, (before, *args), kwargs)
        except TypeError:
            self._forget()

    def _forget(self) -> None:
        for surface in self._sharers or [self]:
            surface._recipe = unknown(surface.get_size())._recipe


def pixels(surface: Surface) -> pygame.Surface:
    """Return the real surface, to be read."""
    return _drawn(surface._recipe) if surface._recipe.exact else need_pixels()


def reading(function: Function) -> Function:
    """Return the stand-in for a function that only reads the surfaces that it gets."""

    def read(*args: object, **kwargs: object) -> object:
        real = [pixels(value) if isinstance(value, Surface) else value for value in args]
        return function(*real, **{k: pixels(v) if isinstance(v, Surface) else v for k, v in kwargs.items()})

    return read


def lending(function: Function) -> Function:
    """Return the stand-in for a function that gives an array of a surface's pixels, as to change a sprite's colours."""

    def lend(surface: Surface) -> object:
        if not isinstance(surface, Surface):
            return function(surface)
        own = need_pixels() if surface._sharers else pixels(surface).copy()
        surface._recipe = recipe(_lent, False, surface.get_size())
        return function(own)

    return lend


def is_unknown(surface: object) -> bool:
    """Whether drawing on it can be left out."""
    return isinstance(surface, Surface) and not surface._recipe.exact


def transforms() -> dict[str, Function]:
    names = ["flip", "scale", "smoothscale", "scale_by", "smoothscale_by", "rotate", "rotozoom", "scale2x", "grayscale"]
    return {name: _maker(getattr(pygame.transform, name)) for name in names}


def mask_of(surface: Surface, threshold: int = 127) -> pygame.Mask:
    if not isinstance(surface, Surface):
        return pygame.mask.from_surface(surface, threshold)
    return _mask(surface._recipe, threshold).copy() if surface._recipe.exact else need_pixels()


@functools.lru_cache(maxsize=2048)
def _mask(source: Recipe, threshold: int) -> pygame.Mask:
    return pygame.mask.from_surface(_drawn(source), threshold)


def load(path: str) -> Surface:
    """The file is opened even if its image is at hand, so that it is seen to be one of the game's files."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        surface = made(_load, path, os.fstat(file.fileno()).st_mtime_ns)
    surface.get_size()  # A file that is no image fails here.
    return surface


def _load(path: str, _: int) -> pygame.Surface:
    return pygame.image.load(path)


_FONT_MAKERS = (pygame.font.Font, pygame.font.SysFont)


@functools.lru_cache(maxsize=64)
def _font(maker: Function, args: tuple[Any, ...], settings: tuple[tuple[str, object], ...]) -> pygame.font.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # A font does not outlive `pygame.quit`.
    with warnings.catch_warnings(action="ignore"):  # about a system font that a server lacks
        font: pygame.font.Font = maker(*args)
    for name, value in settings:
        setattr(font, name, value)
    return font


def _render(font: tuple[Any, ...], *args: object, **kwargs: object) -> pygame.Surface:
    return _font(*font).render(*args, **kwargs)  # type: ignore[arg-type]


class Font:
    """Stands in for `pygame.font.Font`."""

    _key: tuple[Any, ...]  # the arguments of `_font`

    def __init__(self, *args: object):
        self._open(pygame.font.Font, args)

    @classmethod
    def of(cls, maker: Function, *args: object) -> Self:
        return object.__new__(cls)._open(maker, args)

    def _open(self, maker: Function, args: tuple[object, ...]) -> Self:
        vars(self)["_key"] = maker, _frozen(args), ()
        _font(*self._key)
        return self

    def render(self, *args: object, **kwargs: object) -> Surface:
        return made(_render, self._key, *args, **kwargs)

    def __getattr__(self, name: str) -> object:
        if name.startswith("set_"):
            return functools.partial(setattr, self, name[4:])
        return getattr(_font(*self._key), name) if not name.startswith("_") else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if inspect.isgetsetdescriptor(getattr(pygame.font.Font, name, None)):
            maker, args, settings = self._key
            name, value = "_key", (maker, args, tuple((dict(settings) | {name: value}).items()))
        vars(self)[name] = value
