"""`pygame.Vector2` and the functions of `pygame.math`, as pygame-ce 2.5 computes them."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

Point: TypeAlias = "Vector2 | Sequence[float]"

EPSILON = 1e-6
QUARTER_TURN, TO_RADIANS, TO_DEGREES = math.pi / 2, math.pi / 180, 180 / math.pi


def coordinates(point: Point) -> tuple[float, float]:
    if isinstance(point, Vector2):
        return point._x, point._y
    if len(point) != 2:
        raise NotImplementedError("a point that is not two numbers")
    return point[0] * 1.0, point[1] * 1.0  # float() would take a string


class Vector2:
    def __init__(self, x: "float | Point" = 0.0, y: float | None = None) -> None:
        self._x = self._y = 0.0
        self.update(x, y)

    def update(self, x: "float | Point" = 0.0, y: float | None = None) -> None:
        if isinstance(x, (int, float)):
            self._x, self._y = float(x), float(x) if y is None else y * 1.0
        else:
            self._x, self._y = coordinates(x)

    @property
    def x(self) -> float:
        return self._x

    @x.setter
    def x(self, value: float) -> None:
        self._x = value * 1.0

    @property
    def y(self) -> float:
        return self._y

    @y.setter
    def y(self, value: float) -> None:
        self._y = value * 1.0

    @property
    def xy(self) -> "Vector2":
        return self.copy()

    @xy.setter
    def xy(self, point: Point) -> None:
        self._x, self._y = coordinates(point)

    @property
    def angle_rad(self) -> float:
        return math.atan2(self._y, self._x)

    @property
    def angle(self) -> float:
        return self.angle_rad * TO_DEGREES

    def __len__(self) -> int:
        return 2

    def _as_tuple(self) -> tuple[float, float]:
        return self._x, self._y

    def __iter__(self) -> Iterator[float]:
        return iter(self._as_tuple())

    def __getitem__(self, index: int | slice) -> float | list[float]:
        return [self._x, self._y][index] if isinstance(index, slice) else (self._x, self._y)[index]

    def __setitem__(self, index: int, value: float) -> None:
        if (True, False)[index]:
            self.x = value
        else:
            self.y = value

    def __bool__(self) -> bool:
        return self._x != 0.0 or self._y != 0.0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (Vector2, tuple, list)):
            return False
        x, y = coordinates(other)
        return abs(self._x - x) < EPSILON and abs(self._y - y) < EPSILON

    def copy(self) -> "Vector2":
        return Vector2(self._x, self._y)

    __pos__ = __copy__ = copy

    def __neg__(self) -> "Vector2":
        return Vector2(-self._x, -self._y)

    def __add__(self, other: Point) -> "Vector2":
        x, y = coordinates(other)
        return Vector2(self._x + x, self._y + y)

    def __sub__(self, other: Point) -> "Vector2":
        x, y = coordinates(other)
        return Vector2(self._x - x, self._y - y)

    def __rsub__(self, other: Point) -> "Vector2":
        return Vector2(other) - self

    def _scaled(self, factor: float) -> "Vector2":
        return Vector2(self._x * factor, self._y * factor)

    def __mul__(self, other: "float | Point") -> "Vector2 | float":
        if isinstance(other, (int, float)):
            return self._scaled(other)
        return self.dot(other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, divisor: float) -> "Vector2":
        return self._scaled(1.0 / divisor)

    def __floordiv__(self, divisor: float) -> "Vector2":
        x, y = coordinates(self / divisor)
        return Vector2(math.copysign(math.floor(x), x), math.copysign(math.floor(y), y))

    def _become(self, other: "Vector2") -> "Vector2":
        self._x, self._y = other._x, other._y
        return self

    def __iadd__(self, other: Point) -> "Vector2":
        return self._become(self + other)

    def __isub__(self, other: Point) -> "Vector2":
        return self._become(self - other)

    def __imul__(self, factor: float) -> "Vector2":  # type: ignore[misc]
        return self._become(self._scaled(float(factor)))

    def __itruediv__(self, divisor: float) -> "Vector2":
        return self._become(self / divisor)

    def __ifloordiv__(self, divisor: float) -> "Vector2":
        return self._become(self // divisor)

    def dot(self, other: Point) -> float:
        x, y = coordinates(other)
        return 0.0 + self._x * x + self._y * y  # the zero sets the sign of a zero result

    def cross(self, other: Point) -> float:
        x, y = coordinates(other)
        return self._x * y - self._y * x

    def length_squared(self) -> float:
        return self._x * self._x + self._y * self._y

    def length(self) -> float:
        return math.sqrt(self.length_squared())

    magnitude, magnitude_squared = length, length_squared

    def distance_squared_to(self, other: Point) -> float:
        return (self - other).length_squared()

    def distance_to(self, other: Point) -> float:
        return (self - other).length()

    def is_normalized(self) -> bool:
        return abs(self.length_squared() - 1.0) < EPSILON

    def normalize(self) -> "Vector2":
        length = self.length()
        if length == 0.0:
            raise ValueError
        return Vector2(self._x / length, self._y / length)

    def scale_to_length(self, length: float) -> None:
        if self.length() < EPSILON:
            raise ValueError
        self._become(self._scaled(length / self.length()))

    def clamp_magnitude(self, first: float, second: float | None = None) -> "Vector2":
        least, most = (0.0, float(first)) if second is None else (float(first), float(second))
        squared = self.length_squared()
        if least < 0.0 or least > most or (squared == 0.0 and least > 0.0):
            raise ValueError
        if squared < least * least:
            return self._scaled(least / math.sqrt(squared))
        return self._scaled(most / math.sqrt(squared) if squared > most * most else 1.0)

    def move_towards(self, target: Point, most: float) -> "Vector2":
        way = Vector2(target) - self
        distance = way.length()
        if most == 0 or distance == 0.0:
            return self.copy()
        return Vector2(target) if distance <= most else self + way._scaled(most / distance)

    def lerp(self, other: Point, share: float) -> "Vector2":
        if share < 0 or share > 1:
            raise ValueError
        return self._scaled(1.0 - share) + Vector2(other)._scaled(share)

    def reflect(self, normal: Point) -> "Vector2":
        if Vector2(normal).length_squared() < EPSILON:
            raise ValueError
        unit = Vector2(normal).normalize()
        return self - unit._scaled(2.0)._scaled(self.dot(unit))

    def project(self, other: Point) -> "Vector2":
        onto = Vector2(other)
        if onto.length_squared() < EPSILON:
            raise ValueError
        return onto._scaled(self.dot(onto) / onto.length_squared())

    def rotate_rad(self, angle: float) -> "Vector2":
        """Within EPSILON of a right angle, the result is exact."""
        x, y, turn = self._x, self._y, math.fmod(angle, math.tau)
        if turn < 0.0:
            turn += math.tau
        if math.fmod(turn + EPSILON, QUARTER_TURN) < 2 * EPSILON:
            for _ in range(int((turn + EPSILON) / QUARTER_TURN)):
                x, y = -y, x
            return Vector2(x, y)
        sin, cos = math.sin(turn), math.cos(turn)
        return Vector2(cos * x - sin * y, sin * x + cos * y)

    def rotate(self, angle: float) -> "Vector2":
        return self.rotate_rad(angle * TO_RADIANS)

    def angle_to(self, other: Point) -> float:
        return (Vector2(other).angle_rad - self.angle_rad) * TO_DEGREES

    def as_polar(self) -> tuple[float, float]:
        return self.length(), self.angle

    def from_polar(self, polar: Point) -> None:
        length, angle = coordinates(polar)
        self.update(length * math.cos(angle * TO_RADIANS), length * math.sin(angle * TO_RADIANS))

    def normalize_ip(self) -> None:
        self._become(self.normalize())

    def clamp_magnitude_ip(self, first: float, second: float | None = None) -> None:
        self._become(self.clamp_magnitude(first, second))

    def move_towards_ip(self, target: Point, most: float) -> None:
        self._become(self.move_towards(target, most))

    def reflect_ip(self, normal: Point) -> None:
        self._become(self.reflect(normal))

    def rotate_ip(self, angle: float) -> None:
        self._become(self.rotate(angle))

    def rotate_rad_ip(self, angle: float) -> None:
        self._become(self.rotate_rad(angle))


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def lerp(a: float, b: float, share: float, do_clamp: bool = True) -> float:
    return a + (float(b) - a) * (clamp(float(share), 0.0, 1.0) if do_clamp else float(share))


MODELS = {"pygame.math.Vector2": Vector2, "pygame.math.clamp": clamp, "pygame.math.lerp": lerp}
CONVERTERS = {"pygame.math.Vector2": Vector2}
