"""The brain view."""

import functools
from collections.abc import Sequence

import numpy as np
import pygame
from pygame import Surface

from evo.nets.network import Network
from evo.viewer.brain import Drivers, Explanation
from evo.viewer.drawing import paint
from evo.viewer.graph import places, strongest_connections
from sims.shapes import INK

POSITIVE, NEGATIVE = "#4ade80", "#f472b6"
_DRIVER_ROWS = 4


class BrainView:
    """One network at one size. The wiring is drawn once, and what changes is drawn over it."""

    def __init__(self, network: Network, input_names: Sequence[str], at_once: int, size: tuple[int, int], unit: float):
        """`at_once` is how many outputs can be acted on together."""
        self.network, self.input_names, self.size, self.unit = network, input_names, size, unit
        topology = network.topology
        self._links = strongest_connections(network)
        self._foot = size[1] - (20 * min(at_once, _DRIVER_ROWS) + 14) * unit
        top, height = 50 * unit, self._foot - 56 * unit
        self._row = height / max(topology.inputs, 1)
        self._label_size = min(12 * unit, max(self._row - 1, 8))
        widest = max((paint.text_width(name, self._label_size) for name in input_names[: topology.inputs]), default=0)
        self._label_room = min(widest, 0.26 * size[0])
        left = self._label_room + 24 * unit
        self._at = places(topology) * (size[0] - left - 74 * unit, height) + (left, top)
        self._radii = _radii(self._at, topology.outputs, topology.inputs, 9 * unit)
        self._wiring = self._draw_wiring()

    def draw(
        self, surface: Surface, name: str, color: str, explanation: Explanation | None, outputs: Sequence[str]
    ) -> None:
        unit, topology = self.unit, self.network.topology
        surface.blit(self._wiring, (0, 0))
        paint.text(
            surface, name, (14 * unit, 18 * unit), 14 * unit, color, "midleft", bold=True, room=self.size[0] * 0.4
        )
        values = np.nan_to_num(explanation.values) if explanation else np.zeros(topology.values)
        drivers = explanation.drivers if explanation else {}
        driving = {source for found in drivers.values() for source, _ in found}
        if explanation:
            note = explanation.decision.note
            paint.text(surface, note, (self.size[0] - 14 * unit, 18 * unit), 11 * unit, paint.MUTED, "midright")
            outputs = explanation.decision.output_names
        for link in self._paths(values, drivers):
            paint.stroke(surface, *self._ends(link), 2 * unit, self._color(link, 1))
        sizes = np.sqrt(np.minimum(np.abs(values), 1))
        for at, radius, value, size in zip(self._at.tolist(), self._radii, values, sizes, strict=True):
            paint.disc(surface, at, radius, paint.PANEL)
            paint.disc(surface, at, radius, paint.FAINT, ring=1)
            paint.disc(surface, at, radius * round(8 * size) / 8, POSITIVE if value > 0 else NEGATIVE)
        for index, label in enumerate(self.input_names[: topology.inputs]):
            if index in driving or self._row >= 8:
                x, y = self._at[index]
                tone = paint.WARNING if index in driving else paint.MUTED
                paint.text(
                    surface, label, (x - 14 * unit, y), self._label_size, tone, "midright", room=self._label_room
                )
        for output, (value, label) in enumerate(zip(topology.outputs, outputs, strict=True)):
            x, y, on = self.size[0] - 60 * unit, self._at[value, 1], output in drivers
            if on:
                paint.box(surface, x, y - 9 * unit, 54 * unit, 18 * unit, color, 9 * unit)
            if on or len(outputs) <= 32:
                tone = paint.BACKGROUND if on else paint.MUTED
                paint.text(surface, label, (x + 27 * unit, y), 11 * unit, tone, bold=on, room=50 * unit)
        self._explain(surface, drivers, outputs, color)

    def _explain(self, surface: Surface, drivers: Drivers, outputs: Sequence[str], color: str) -> None:
        unit = self.unit
        for row, (output, found) in enumerate(list(drivers.items())[:_DRIVER_ROWS]):
            y = self._foot + (17 + 20 * row) * unit
            paint.text(surface, outputs[output], (14 * unit, y), 12 * unit, color, "midleft", bold=True, room=56 * unit)
            causes = ",  ".join(f"{share:.0%} {self.input_names[source]}" for source, share in found)
            words = f"← {causes}" if found else "← on by default: no input adds to it"
            paint.text(surface, words, (72 * unit, y), 12 * unit, INK, "midleft", room=self.size[0] - 80 * unit)

    def _paths(self, values: np.ndarray, drivers: Drivers) -> set[int]:
        """For each driver, the chain of connections to its button that carries the most signal."""
        sources, targets, weights = self._links
        signals = np.abs(weights * values[sources])
        found: set[int] = set()
        shares = (signals / np.maximum(np.bincount(targets, signals)[targets], 1e-30)).tolist() if drivers else []
        for output, causes in drivers.items():
            best: dict[int, tuple[float, tuple[int, ...]]] = {self.network.topology.outputs[output]: (1.0, ())}
            for link, source, target in self._backwards:
                if target in best and (carried := best[target][0] * shares[link]) > best.get(source, (0.0,))[0]:
                    best[source] = carried, (link, *best[target][1])
            found.update(link for source, _ in causes if source in best for link in best[source][1])
        return found

    @functools.cached_property
    def _backwards(self) -> list[tuple[int, int, int]]:
        sources, targets = self._links.sources.tolist(), self._links.targets.tolist()
        return sorted(zip(range(len(sources)), sources, targets, strict=True), key=lambda link: -link[2])

    def _ends(self, link: int, zoom: int = 1) -> tuple[paint.Point, paint.Point]:
        start, end = (zoom * self._at[[self._links.sources[link], self._links.targets[link]]]).tolist()
        return start, end

    def _color(self, link: int, strength: float) -> tuple[int, ...]:
        return paint.mix(paint.PANEL, POSITIVE if self._links.weights[link] > 0 else NEGATIVE, strength)

    def _draw_wiring(self) -> Surface:
        unit, weights, total = self.unit, np.abs(self._links.weights), self.network.topology.connections
        # Drawn at twice the size and shrunk: the faint lines then blend where they cross.
        large = Surface((2 * self.size[0], 2 * self.size[1]), depth=32)
        large.fill(paint.PANEL)
        sparse, strong = len(weights) < 200, np.quantile(weights, 0.97) if len(weights) else 1
        for link, strength in enumerate(np.minimum(weights / strong, 1) ** (1 if sparse else 2)):
            color = self._color(link, 0.22 + 0.45 * strength if sparse else 0.06 + 0.4 * strength)
            pygame.draw.line(large, color, *self._ends(link, 2), max(1, round((1.2 + 1.8 * strength) * unit)))
        wiring = pygame.transform.smoothscale(large, self.size)
        paint.box(wiring, 14 * unit, self._foot, self.size[0] - 28 * unit, 1, paint.EDGE)
        shown = f"strongest {len(weights)} of {total:,}" if len(weights) < total else f"{total}"
        x = paint.text(wiring, f"{shown} connections", (14 * unit, 37 * unit), 10 * unit, paint.MUTED, "midleft").right
        for word, tone in (("positive", POSITIVE), ("negative", NEGATIVE)):
            x = paint.text(wiring, f"● {word}", (x + 12 * unit, 37 * unit), 10 * unit, tone, "midleft").right
        return wiring


def _radii(at: np.ndarray, outputs: Sequence[int], inputs: int, largest: float) -> list[float]:
    """One radius each for the inputs, the hidden neurons and the outputs, such that neighbours do not touch."""
    radii = np.full(len(at), largest)
    hidden = sorted(set(range(inputs, len(at))) - set(outputs))
    for group in (list(range(inputs)), hidden, sorted(set(outputs))):
        if len(group) > 1:
            sample = at[group[:: -(-len(group) // 200)]]
            distances = np.linalg.norm(sample[:, None] - at[group], axis=2)
            radii[group] = np.clip(0.46 * np.partition(distances, 1, axis=1)[:, 1].min(), 1.5, largest)
    return [float(radius) for radius in radii]
