"""Which of a game's inputs are the components of a vector, going by their names and by how they move in random play.

A wrong guess only gives a network a few inputs that it learns to ignore.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evo.training.random_play import RandomPlay
from sims.encoding import Input
from sims.game import Game

_COMPONENTS = (("x", "y", "z"), ("x", "y"), ("x", "z"), ("X", "Y", "Z"), ("X", "Y"), ("cos", "sin"), ("col", "row"))
_MOTION = re.compile(r"v[xyz]?|vel\w*|speed|dir\w*|fac(e|ing)|heading|aim|cos|sin|acc\w*|wind|spin")
_OFFSET = re.compile(r"d[xyz]|rel\w*|off\w*|delta|to")
_ANGLE = re.compile(r"angle|heading|rot(ation)?|theta|bearing|yaw|aim|facing|dir(ection)?")
_NOBODY_ELSE = re.compile(r"[xyz]|col|pos\w*|ahead|me|my|own|self|first|second")
_MOSTLY = 0.6  # of the samples
_SIMILAR_SPREAD = 4  # the largest ratio between numbers that are in one unit
_FOLLOWS = -0.4  # An offset's steps have a lower mean cosine than this with those of the place that it is taken from.


class Vector(NamedTuple):
    inputs: tuple[int, ...]  # of its components. A lone number that has a sign is a vector of one
    owner: str  # the words of its name that say whose it is, such as "shots 2"
    seat: int | None
    is_motion: bool  # a velocity or a direction, where others are places
    is_offset: bool  # a place that is known to be measured from the player
    values: np.ndarray  # as observed, without the game's `scale`: (samples, components)
    steps: np.ndarray  # its changes in one step of `random`, likewise

    @property
    def spread(self) -> float:
        return float(np.sqrt(self.values.var(axis=0).sum()))

    @property
    def has_sign(self) -> bool:
        return bool((self.values < 0).any())

    @property
    def is_direction(self) -> bool:
        """Whether its length is 1 wherever it is not 0."""
        squares = np.square(self.values).sum(axis=1)
        return bool(squares.any() and (np.abs(squares[squares > 0] - 1) < 1e-3).all())

    def shares_space_with(self, other: "Vector") -> bool:
        """Whether both are places that are measured from one origin."""
        swings = (self.values < 0).any(axis=0).all() and not other.has_sign
        if swings or any(each.is_motion or each.is_offset for each in (self, other)):
            return False
        if (self.seat, len(self.inputs)) != (other.seat, len(other.inputs)):
            return False
        own, its = (np.sqrt(np.square(each.steps).sum(axis=1)) for each in (self, other))
        cosines = (self.steps * other.steps).sum(axis=1) / (own * its + 1e-30)
        sizes = sorted(float(np.abs(each.values).max()) for each in (self, other))
        return cosines.sum() >= _FOLLOWS * np.count_nonzero(its) and sizes[1] <= _SIMILAR_SPREAD * sizes[0]


class Angle(NamedTuple):
    input: int
    owner: str
    seat: int | None
    radians: float  # in one of its units


def vectors_and_angles(game: Game, play: RandomPlay) -> tuple[list[Vector], list[Angle]]:
    """Return both in the order of the observation."""
    inputs = game.encoding.inputs
    by_seat = {seat: play.of_seat(seat) for seat in {each.seat for each in inputs}}
    numbers = {each.name: at for at, each in enumerate(inputs) if _is_number(each, game)}

    def vector(names: list[str], is_neighbours: bool = False) -> Vector:
        places, words = [numbers[name] for name in names], _words(names[0])
        seat, scales = inputs[places[0]].seat, [inputs[at].scale for at in places]
        values, steps = (samples[:, places] / scales for samples in by_seat[seat])
        stem, _, item = names[0].rpartition(".")
        are_items = item.isdigit() and len(names) > 1 and names[1] == f"{stem}.{int(item) + 1}" and not is_neighbours
        is_motion = _has(words, _MOTION) or (are_items and item == "2")
        # Authors write zeros for a thing that is out of sight, and mostly where they measure from the player.
        is_offset = (
            is_neighbours or _has(words, _OFFSET) or ((values < 0).any() and values.any(axis=1).mean() < _MOSTLY)
        )
        owner = _owner(stem if are_items else names[0])
        return Vector(tuple(places), owner, seat, is_motion, bool(is_offset), values, steps)

    left, vectors, angles = dict.fromkeys(numbers), [], []
    for names in _named_alike(list(numbers)):
        if all(name in left for name in names):
            vectors.append(vector(names))
            for name in names:
                del left[name]
    lone = {name: vector([name]) for name in left}
    for name, own in lone.items():
        if _has(_words(name), _ANGLE) and (radians := _radians(own.values)):
            angles.append(Angle(own.inputs[0], own.owner, own.seat, radians))
            del left[name]
    for first, second in zip(list(left), list(left)[1:], strict=False):
        if first in left and _words(first)[:-1] == _words(second)[:-1] and _belong_together(lone[first], lone[second]):
            vectors.append(vector([first, second], is_neighbours=True))
            del left[first], left[second]
    vectors += [lone[name] for name in left if lone[name].has_sign or "x" in _words(name)]
    return sorted(vectors, key=lambda each: each.inputs), angles


def _is_number(each: Input, game: Game) -> bool:
    fields = game.observations[each.seat or 0].fields
    return each.source is not None and each.scale != 0 and fields[each.source].type in (int, float)


def _named_alike(names: list[str]) -> Iterator[list[str]]:
    """Yield names such as foe_x and foe_y, and then the items of a short tuple: a place, and perhaps a velocity."""
    known = set(names)
    for name in names:
        for parts in _COMPONENTS:
            for found in re.finditer(parts[0], name):
                group = [name[: found.start()] + part + name[found.end() :] for part in parts]
                if known.issuperset(group):
                    yield group
    for stem in (name[:-1] for name in names if name.endswith(".0")):
        for pair in ([f"{stem}0", f"{stem}1"], [f"{stem}2", f"{stem}3"]):
            if known.issuperset(pair) and f"{stem}4" not in known:
                yield pair


def _belong_together(first: Vector, second: Vector) -> bool:
    """Two neighbours, such as foe_ahead and foe_left, are one vector if both swing about 0 by a like amount."""
    swing = all(each.has_sign and (each.values > 0).any() and not each.is_direction for each in (first, second))
    narrow, wide = sorted((first.spread, second.spread))
    is_next = (second.inputs[0] - first.inputs[0], second.is_motion) == (1, first.is_motion)
    return swing and is_next and wide < _SIMILAR_SPREAD * narrow


def _radians(values: np.ndarray) -> float:
    """Return the unit of an angle: degrees, radians, or a share of a turn. Whole numbers near 0 are no angle."""
    if (most := np.abs(values).max()) > 45:
        return np.pi / 180
    if (values == np.round(values)).all():
        return 0.0
    return 1.0 if most > 1.01 else np.pi if (values < 0).any() else 2 * np.pi


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)]


def _has(words: list[str], pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, words))


def _owner(name: str) -> str:
    """Return "" for the player itself."""
    return " ".join(
        w for w in _words(name) if not any(p.fullmatch(w) for p in (_NOBODY_ELSE, _MOTION, _OFFSET, _ANGLE))
    )
