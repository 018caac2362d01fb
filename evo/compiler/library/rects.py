"""`pygame.Rect` and `pygame.FRect`, as pygame-ce 2.5 computes them. The two differ only in their arithmetic."""

from collections.abc import Iterator, Sequence
from typing import Self, TypeAlias

from evo.compiler.library.primitives import float32, quotient, wrapping_add, wrapping_sub
from evo.compiler.library.vectors import Point, clamp, coordinates

Argument: TypeAlias = "float | Point | Rectangle | Sequence[Argument]"
Pair = tuple[float, float]

LARGEST = 1 << 29  # no sum of a few such numbers overflows a C int
NEAR, MIDDLE, FAR = 0, 1, 2  # places along one axis
ABOVE, BELOW, LEFT, RIGHT = 1, 2, 4, 8


def _number(value: Argument) -> float:
    if isinstance(value, (int, float)):
        return value
    raise TypeError


def _pair(arguments: Argument) -> Pair:
    """Read `(x, y)` or `((x, y),)`."""
    if isinstance(arguments, (int, float, Rectangle)):
        raise TypeError
    if isinstance(arguments, tuple) and len(arguments) == 1:
        return _pair(arguments[0])
    return coordinates(arguments)  # type: ignore[arg-type]


def _four(arguments: Argument) -> tuple[float, float, float, float]:
    """Read a rectangle, four numbers, two pairs, or an object that has a `rect`."""
    if isinstance(arguments, Rectangle):
        return arguments._x, arguments._y, arguments._w, arguments._h
    if not isinstance(arguments, (tuple, list)):
        return _four(arguments.rect)  # type: ignore[union-attr]
    if isinstance(arguments, tuple) and len(arguments) == 1:
        return _four(arguments[0])
    if len(arguments) == 2:
        return _pair(arguments[0]) + _pair(arguments[1])
    x, y, w, h = arguments
    return _number(x), _number(y), _number(w), _number(h)


def _along_x(place: int) -> property:
    def get(self: "Rectangle") -> float:
        return self._reach(self._x, self._w, place)

    def put(self: "Rectangle", value: float) -> None:
        self._x = self._start(self._cast(value), self._w, place)

    return property(get, put)


def _along_y(place: int) -> property:
    def get(self: "Rectangle") -> float:
        return self._reach(self._y, self._h, place)

    def put(self: "Rectangle", value: float) -> None:
        self._y = self._start(self._cast(value), self._h, place)

    return property(get, put)


def _point(across: int, down: int) -> property:
    def get(self: "Rectangle") -> Pair:
        return self._at(self._x, self._w, across), self._at(self._y, self._h, down)

    def put(self: "Rectangle", point: Point) -> None:
        x, y = _pair(point)
        self._x = self._moved(self._x, self._w, across, self._cast(x))
        self._y = self._moved(self._y, self._h, down, self._cast(y))

    return property(get, put)


class Rectangle:
    """Every result goes through `_cast`, which does what storing it in a C int or a C float would."""

    _FIELDS = "_x", "_y", "_w", "_h"

    def _cast(self, value: float) -> float:
        raise NotImplementedError

    def _sum(self, a: float, b: float) -> float:
        """Add two numbers that have been cast. The result may be compared, but must be cast to be stored."""
        raise NotImplementedError

    def _half(self, value: float) -> float:
        raise NotImplementedError

    def _centred(self, start: float, size: float, to: float) -> float:
        raise NotImplementedError

    def _crossing(self, start: float, rise: float, part: float, run: float) -> float:
        """Return start + rise * part / run."""
        raise NotImplementedError

    def _new(self, *arguments: Argument) -> Self:
        raise NotImplementedError

    def _create(self) -> None:
        self._x = self._y = self._w = self._h = self._cast(0)

    def __init__(self, *arguments: Argument) -> None:
        self._create()
        if len(arguments) > 0:
            self.update(*arguments)

    def update(self, *arguments: Argument) -> None:
        x, y, w, h = _four(arguments)
        self._x, self._y, self._w, self._h = self._cast(x), self._cast(y), self._cast(w), self._cast(h)

    def _reach(self, start: float, size: float, place: int) -> float:
        """pygame hands out `right`, `centerx` and their kin unrounded, but not the points."""
        return start if place == NEAR else start + (size if place == FAR else self._half(size))

    def _at(self, start: float, size: float, place: int) -> float:
        return start if place == NEAR else self._cast(self._reach(start, size, place))

    def _right(self) -> float:
        return self._sum(self._x, self._w)

    def _bottom(self) -> float:
        return self._sum(self._y, self._h)

    def _start(self, at: float, size: float, place: int) -> float:
        return at if place == NEAR else self._cast(at - (size if place == FAR else self._half(size)))

    def _moved(self, start: float, size: float, place: int, to: float) -> float:
        return self._centred(start, size, to) if place == MIDDLE else self._start(to, size, place)

    x, left, centerx, right = _along_x(NEAR), _along_x(NEAR), _along_x(MIDDLE), _along_x(FAR)
    y, top, centery, bottom = _along_y(NEAR), _along_y(NEAR), _along_y(MIDDLE), _along_y(FAR)
    topleft, midtop, topright = _point(NEAR, NEAR), _point(MIDDLE, NEAR), _point(FAR, NEAR)
    midleft, center, midright = _point(NEAR, MIDDLE), _point(MIDDLE, MIDDLE), _point(FAR, MIDDLE)
    bottomleft, midbottom, bottomright = _point(NEAR, FAR), _point(MIDDLE, FAR), _point(FAR, FAR)

    @property
    def w(self) -> float:
        return self._w

    @w.setter
    def w(self, value: float) -> None:
        self._w = self._cast(value)

    @property
    def h(self) -> float:
        return self._h

    @h.setter
    def h(self, value: float) -> None:
        self._h = self._cast(value)

    width, height = w, h

    @property
    def size(self) -> Pair:
        return self._w, self._h

    @size.setter
    def size(self, size: Point) -> None:
        self.w, self.h = _pair(size)

    def __len__(self) -> int:
        return 4

    def _as_tuple(self) -> tuple[float, float, float, float]:
        return self._x, self._y, self._w, self._h

    def __iter__(self) -> Iterator[float]:
        return iter(self._as_tuple())

    def __getitem__(self, index: int | slice) -> float | list[float]:
        return list(self)[index] if isinstance(index, slice) else _four(self)[index]

    def __contains__(self, other: Argument) -> bool:
        return other in _four(self) if type(other) is type(self._x) else self.contains(other)

    def __bool__(self) -> bool:
        return self._w != 0 and self._h != 0

    def __eq__(self, other: "Argument | None") -> bool:  # type: ignore[override]
        return other is not None and _four(self) == _four(self._new(other))

    def copy(self) -> Self:
        return self._new(self)

    __copy__ = copy

    def move(self, *by: Argument) -> Self:
        x, y = _pair(by)
        return self._new(self._x + self._cast(x), self._y + self._cast(y), self._w, self._h)

    def move_to(self, **places: "float | Point") -> Self:
        moved = self.copy()
        for name, value in places.items():
            setattr(moved, name, value)
        return moved

    def inflate(self, *by: Argument) -> Self:
        x, y = _pair(by)
        wider, taller = self._cast(x), self._cast(y)
        return self._new(self._x - self._half(wider), self._y - self._half(taller), self._w + wider, self._h + taller)

    def _clamped(self, start: float, size: float, low: float, room: float) -> float:
        if size >= room:
            return self._at(low, room, MIDDLE) - self._half(size)
        if start < low:
            return low
        high = self._cast(low + room)
        return high - size if self._cast(start + size) > high else start

    def clamp(self, *arguments: Argument) -> Self:
        x, y, w, h = self._read(arguments)
        return self._new(self._clamped(self._x, self._w, x, w), self._clamped(self._y, self._h, y, h), self._w, self._h)

    def union(self, *arguments: Argument) -> Self:
        other = self._new(*arguments)
        x, y = min(other._x, self._x), min(other._y, self._y)
        return self._new(x, y, max(other._right(), self._right()) - x, max(other._bottom(), self._bottom()) - y)

    def clip(self, *arguments: Argument) -> Self:
        other = self._new(*arguments)
        x, y = max(other._x, self._x), max(other._y, self._y)
        w, h = min(other._right(), self._right()) - x, min(other._bottom(), self._bottom()) - y
        return self._new(self._x, self._y, 0, 0) if w <= 0 or h <= 0 else self._new(x, y, w, h)

    def move_ip(self, *by: Argument) -> None:
        self.update(self.move(*by))

    def inflate_ip(self, *by: Argument) -> None:
        self.update(self.inflate(*by))

    def clamp_ip(self, *arguments: Argument) -> None:
        self.update(self.clamp(*arguments))

    def union_ip(self, *arguments: Argument) -> None:
        self.update(self.union(*arguments))

    def normalize(self) -> None:
        if self._w < 0:
            self._x, self._w = self._cast(self._right()), -self._w
        if self._h < 0:
            self._y, self._h = self._cast(self._bottom()), -self._h

    def _read(self, arguments: Argument) -> tuple[float, float, float, float]:
        if isinstance(arguments, tuple) and len(arguments) == 1:
            return self._read(arguments[0])
        x, y, w, h = _four(arguments)
        if type(arguments) is type(self):
            return x, y, w, h
        return self._cast(x), self._cast(y), self._cast(w), self._cast(h)

    # Below, `&` takes the place of `and`, as a CPU cannot guess which way such branches go.

    def _holds(self, x: float, y: float) -> bool:
        return (self._x <= x) & (x < self._right()) & (self._y <= y) & (y < self._bottom())

    def contains(self, *arguments: Argument) -> bool:
        x, y, w, h = self._read(arguments)
        return self._holds(x, y) & (self._sum(x, w) <= self._right()) & (self._sum(y, h) <= self._bottom())

    def collidepoint(self, *point: Argument) -> bool:
        x, y = _pair(point)
        return self._holds(self._cast(x), self._cast(y))

    def _overlap(self, a: float, a_size: float, b: float, b_size: float) -> bool:
        a_end, b_end = self._sum(a, a_size), self._sum(b, b_size)
        return (a_size != 0) & (b_size != 0) & (min(a, a_end) < max(b, b_end)) & (max(a, a_end) > min(b, b_end))

    def colliderect(self, *arguments: Argument) -> bool:
        x, y, w, h = self._read(arguments)
        return self._overlap(self._x, self._w, x, w) & self._overlap(self._y, self._h, y, h)

    def collidelist(self, others: Sequence[Argument]) -> int:
        for index in range(len(others)):
            if self.colliderect(others[index]):
                return index
        return -1

    def collidelistall(self, others: Sequence[Argument]) -> list[int]:
        return [index for index in range(len(others)) if self.colliderect(others[index])]

    def _side(self, x: float, y: float) -> int:
        across = LEFT if x < self._x else RIGHT if x >= self._right() else 0
        return across | (ABOVE if y < self._y else BELOW if y >= self._bottom() else 0)

    def clipline(self, *line: Argument) -> tuple[Pair, ...]:
        """Cohen and Sutherland's clipping, with SDL's rounding."""
        cast = self._cast
        x1, y1, x2, y2 = self._read(line)
        if self._w < 0 or self._h < 0:
            raise NotImplementedError("a line clipped to a Rect of negative size")
        left, top, right, bottom = self._x, self._y, cast(self._right() - 1), cast(self._bottom() - 1)
        if not self or max(x1, x2) < left or min(x1, x2) > right or max(y1, y2) < top or min(y1, y2) > bottom:
            return ()
        if y1 == y2:
            return (clamp(x1, left, right), y1), (clamp(x2, left, right), y2)
        if x1 == x2:
            return (x1, clamp(y1, top, bottom)), (x2, clamp(y2, top, bottom))
        while True:
            first, second = self._side(x1, y1), self._side(x2, y2)
            if first & second:
                return ()
            side = first or second
            if not side:
                return (x1, y1), (x2, y2)
            if side & (ABOVE | BELOW):
                y = top if side & ABOVE else bottom
                x = self._crossing(x1, cast(x2 - x1), cast(y - y1), cast(y2 - y1))
            else:
                x = left if side & LEFT else right
                y = self._crossing(y1, cast(y2 - y1), cast(x - x1), cast(x2 - x1))
            if first:
                x1, y1 = x, y
            else:
                x2, y2 = x, y


class Rect(Rectangle):
    def _cast(self, value: float) -> int:
        if not (abs(value) < LARGEST if isinstance(value, float) else -LARGEST < value < LARGEST):
            raise NotImplementedError("a Rect too large for C")
        return int(value)

    def _sum(self, a: float, b: float) -> float:
        return wrapping_add(int(a), int(b))

    def _half(self, value: float) -> int:
        return quotient(int(value), 2)

    def _centred(self, start: float, size: float, to: float) -> float:
        return self._cast(wrapping_sub(int(to), self._half(size)))

    def _crossing(self, start: float, rise: float, part: float, run: float) -> float:
        return self._cast(start + quotient(int(rise * part), int(run)))

    def _new(self, *arguments: Argument) -> "Rect":
        return Rect(*arguments)


class FRect(Rectangle):
    def _cast(self, value: float) -> float:
        return float32(value * 1.0)

    def _sum(self, a: float, b: float) -> float:
        return float32(a + b)

    def _half(self, value: float) -> float:
        return float32(value * 0.5)

    def _centred(self, start: float, size: float, to: float) -> float:
        """pygame moves by the difference, which rounds in its own way."""
        return float32(start + float32(to - self._at(start, size, MIDDLE)))

    def _crossing(self, start: float, rise: float, part: float, run: float) -> float:
        return float32(start + rise * part / run)

    def _new(self, *arguments: Argument) -> "FRect":
        return FRect(*arguments)


MODELS = {"pygame.rect.Rect": Rect, "pygame.rect.FRect": FRect}
CONVERTERS = {"pygame.rect.Rect": lambda real: Rect(*real), "pygame.rect.FRect": lambda real: FRect(*real)}
