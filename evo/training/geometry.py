"""The features that a network gets for a game's vectors: how far a thing is, which way, and where one points at it.

A small network needs many millions of steps to work out a direction from two coordinates, and stays rough at close
range, where a duel is decided. Every hand-written bot begins with these few lines of geometry.
"""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evo.nets.features import NO_FEATURES, Features
from evo.nets.network import Node
from evo.training.random_play import random_play
from evo.training.vectors import Angle, Vector, vectors_and_angles
from sims.board import BoardGame
from sims.game import Game

MOST_FEATURES = 48
_HEADED_FOR = 3  # of each seat's places are compared with the player's own heading
_FOE = re.compile(r"\b(foe|enemy|opp|rival|other|them|their|target)")
_DISTANCE = re.compile(r"(?i)(gap|dist|distance)$")
_SOFTENING = 0.01  # of a vector's usual length. A shorter one has a direction that fades to 0
_SOFTENING_ON_A_LINE = 0.15  # Without it, a lone number's direction would be only its sign.

Terms = dict[int, float]  # a weight for each of some values


class Direction(NamedTuple):
    components: Sequence[int]  # positions among the values
    owner: str
    seat: int | None
    length: int = -1  # the position of the length, where it comes from a vector


class _Graph:
    """Builds the nodes. Each method returns positions among the values."""

    def __init__(self, game: Game):
        self.scales, self.inputs = [each.scale for each in game.encoding.inputs], game.inputs
        self.nodes: list[Node] = []
        self.biases: list[float] = []
        self.weights: list[float] = []
        self.outputs: list[int] = []

    @property
    def has_room(self) -> bool:
        return len(self.outputs) < MOST_FEATURES

    def sum(self, terms: Terms, bias: float = 0.0, activation: str = "identity") -> int:
        return self._add(Node(tuple(terms), activation), bias, list(terms.values()))

    def product(self, first: int, second: int) -> int:
        return self._add(Node((first, second), "identity", "product"), 0.0, [1.0, 1.0])

    def _add(self, node: Node, bias: float, weights: list[float]) -> int:
        self.nodes.append(node)
        self.biases.append(float(np.float32(bias)))
        self.weights += [float(np.float32(weight)) for weight in weights]
        return self.inputs + len(self.nodes) - 1

    def polar(self, vector: Vector, origin: Vector | None = None) -> Direction:
        """Add the direction and the length of a vector, in units of its usual length."""
        # Coordinates that are never negative begin in a corner, and the middle of the arena says more.
        from_corner = not (origin or vector.has_sign or vector.is_motion or vector.is_offset)
        middle = (vector.values.min(axis=0) + vector.values.max(axis=0)) / 2 * from_corner
        squares = np.square(vector.values - (origin.values if origin else middle)).sum(axis=1)
        unit = float(f"{np.sqrt(squares[squares > 0].mean()) if squares.any() else 1:.2g}")
        components = []
        for axis, at in enumerate(vector.inputs):
            terms = {at: 1 / self.scales[at] / unit}
            if origin:
                terms[origin.inputs[axis]] = -1 / self.scales[origin.inputs[axis]] / unit
            components.append(self.sum(terms, -middle[axis] / unit))
        squared = [self.sum({each: 1.0}, activation="neat_square") for each in components]
        softening = _SOFTENING if len(components) > 1 else _SOFTENING_ON_A_LINE
        square = self.sum(dict.fromkeys(squared, 1.0), softening * softening)
        inverse = self.sum({square: 1.0}, activation="inverse_root")
        direction = [self.product(each, inverse) for each in components]
        self.outputs += [*direction, length := self.product(square, inverse), *(components if origin else ())]
        return Direction(direction, vector.owner, vector.seat, length)

    def turned(self, angle: Angle) -> Direction:
        """Add an angle's cosine and sine."""
        terms = {angle.input: angle.radians / self.scales[angle.input]}
        self.outputs += (direction := [self.sum(terms, phase, "sin") for phase in (np.pi / 2, 0.0)])
        return Direction(direction, angle.owner, angle.seat)

    def between(self, first: Direction, second: Direction) -> None:
        """Add the dot product of two directions and, in a plane, their cross product."""
        one, other = first.components, second.components
        self.outputs.append(self.sum({self.product(*pair): 1.0 for pair in zip(one, other, strict=False)}))
        if len(one) == len(other) == 2:
            self.outputs.append(self.sum({self.product(one[0], other[1]): 1.0, self.product(one[1], other[0]): -1.0}))


@functools.lru_cache(maxsize=8)
def features_for(game: Game) -> Features:
    """The likeliest to help come first, as there is room for only so many."""
    if isinstance(game, BoardGame) or game.inputs < 2:
        return NO_FEATURES
    vectors, angles = vectors_and_angles(game, random_play(game))
    graph = _Graph(game)
    ways = [graph.polar(*each) for each in _places(vectors) if graph.has_room]
    headings = [graph.turned(angle) for angle in angles if graph.has_room]
    headings += [Direction(each.inputs, each.owner, each.seat) for each in vectors if each.is_direction]
    moving = {each.inputs: each for each in vectors if each.is_motion and not each.is_direction}
    for number, way in enumerate(ways):
        is_early = sum(other.seat == way.seat for other in ways[:number]) < _HEADED_FOR
        related = {(way.seat, way.owner), (way.seat, "" if is_early else way.owner)}
        for vector in [each for each in moving.values() if (each.seat, each.owner) in related and graph.has_room]:
            headings.append(graph.polar(moving.pop(vector.inputs)))
        for heading in headings:
            if (heading.seat, heading.owner) in related and graph.has_room:
                graph.between(heading, way)
    if (distance := _distance_to_foe(graph, game, ways)) is not None:
        graph.outputs += [distance] * (distance >= game.inputs and distance not in graph.outputs)
        graph.outputs.append(graph.sum({distance: 0.0}))
    if not graph.nodes:
        return NO_FEATURES
    return Features(game.inputs, tuple(graph.nodes), tuple(graph.biases), tuple(graph.weights), tuple(graph.outputs))


def _distance_to_foe(graph: _Graph, game: Game, ways: list[Direction]) -> int | None:
    """Without a place that is named as the foe's, any other than the player's own will do."""
    found = [(way.seat, way.length) for way in ways if _FOE.search(way.owner)]
    found += [(each.seat, at) for at, each in enumerate(game.encoding.inputs) if _DISTANCE.search(each.name)]
    found += [(way.seat, way.length) for way in ways if way.owner]
    firsts = dict(reversed(found))
    return graph.sum(dict.fromkeys(firsts.values(), 1.0)) if len(firsts) > 1 else next(iter(firsts.values()), None)


def _places(vectors: list[Vector]) -> list[tuple[Vector, Vector | None]]:
    """Return each place with the one to measure it from, if any. The seats take turns, and lists' first items lead."""
    places = [each for each in vectors if not (each.is_motion or each.is_direction)]
    places.sort(key=lambda each: each.owner != "")
    found, counts = [], Counter[int | None]()
    for number, place in enumerate(places):
        origin = next((other for other in places[: min(number, MOST_FEATURES)] if place.shares_space_with(other)), None)
        item = max((int(word) for word in place.owner.split() if word.isdigit()), default=0)
        counts[place.seat] += 1
        # The way from the player comes first. An origin that is not the player's place may itself be seen from it.
        origins = [None] if origin is None else [None, origin] if origin.owner else [origin, None]
        ranks = ((len(place.inputs) == 1, item, choice, counts[place.seat]) for choice in range(2))
        found += [(rank, place, each) for rank, each in zip(ranks, origins, strict=False)]
    return [(place, origin) for _, place, origin in sorted(found, key=lambda entry: entry[0])]
