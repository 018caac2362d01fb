"""The brain view."""

from collections.abc import Mapping

import numpy as np
import pygame
from pygame import Surface

from evo.nets.features import count_features
from evo.viewer.brain import MOST_EXPLAINED, Drivers, drivers_of, strongest_paths
from evo.viewer.drawing import paint
from evo.viewer.graph import places, wiring_of
from evo.viewer.playlists import AnyTimeline
from evo.viewer.realtime import RealTimeTimeline
from evo.viewer.timeline import DecisionView, OutputView
from sims.controls import Kind
from sims.shapes import INK, SEAT

POSITIVE, NEGATIVE = "#4ade80", "#f472b6"
_MOST_LABELLED = 32  # outputs
_MEMORY_ACROSS = 64


class BrainView:
    """The network of one seat at one size. The wiring is drawn once, and what changes is drawn over it."""

    def __init__(self, timeline: AnyTimeline, seat: int, size: tuple[int, int], unit: float):
        network = timeline.sides[seat].network
        assert network is not None
        self.network, self.size, self.unit = network, size, unit
        self._name, self._color, topology = timeline.sides[seat].name, SEAT[seat], network.topology
        self._memory = slice(topology.inputs - topology.memory, topology.inputs)
        self._inputs = timeline.input_names(seat) | ({self._memory.start: "memory"} if topology.memory else {})
        self._outputs = timeline.output_names(seat)
        controls = timeline.game.controls[seat].fields if isinstance(timeline, RealTimeTimeline) else ()
        axes, draws = any(control.kind is Kind.AXIS for control in controls), bool(topology.temperatures)
        self._foot = size[1] - (20 * min(len(controls) or 1, MOST_EXPLAINED) + 14) * unit
        self._memory_height = (8 * -(-topology.memory // _MEMORY_ACROSS) + 6) * unit if topology.memory else 0
        top, height = 50 * unit, self._foot - 56 * unit - self._memory_height
        fitting = max(20 * 0.28 * size[0] / max(_widest(self._inputs, 20), 1), 9 * unit)
        self._label_size = min(12 * unit, fitting, max(height / len(self._inputs) - 1, 8))
        self._label_room = min(_widest(self._inputs, self._label_size), 0.3 * size[0])
        figure = 78 if axes and draws else 40 if axes or draws else 0  # the room for a number beside the name
        wanted = _widest(self._outputs, 11 * unit, bold=True) + (14 + figure) * unit
        self._pill = min(max(wanted, 54 * unit), 0.36 * size[0])
        self._pill_height = min(18 * unit, max(0.76 * height / len(self._outputs), 11 * unit))
        left = self._label_room + 24 * unit
        self._at = places(topology, tuple(self._inputs), tuple(self._outputs))
        self._at = self._at * (size[0] - left - self._pill - 20 * unit, height) + (left, top)
        hidden = sorted(set(range(topology.inputs, topology.values)) - set(topology.outputs))
        self._learnt = hidden[count_features(topology, self._memory.start) :]
        groups = list(self._inputs), hidden, [topology.outputs[index] for index in self._outputs]
        radii = [_radius(self._at[group], 9 * unit) for group in groups]
        self._radii = {value: radius for group, radius in zip(groups, radii, strict=True) for value in group}
        self._wiring, self._rings = self._draw_wiring(), Surface(size, pygame.SRCALPHA)
        for value, radius in self._radii.items():
            paint.disc(self._rings, self._at[value].tolist(), radius, paint.PANEL)
            paint.disc(self._rings, self._at[value].tolist(), radius, paint.FAINT, ring=1)

    def draw(self, decision: DecisionView | None) -> Surface:
        """Return the view of a decision, or of the network at rest."""
        surface, unit = self._wiring.copy(), self.unit
        values = np.nan_to_num(decision.values) if decision else np.zeros(self.network.topology.values)
        outputs = decision.outputs if decision else {index: OutputView(name) for index, name in self._outputs.items()}
        drivers = drivers_of(decision) if decision else {}
        note, corner = decision.note if decision else "", (self.size[0] - 14 * unit, 18 * unit)
        room = paint.text(surface, note, corner, 11 * unit, paint.MUTED, "midright").left - 22 * unit
        paint.text(surface, self._name, (14 * unit, 18 * unit), 14 * unit, self._color, "midleft", bold=True, room=room)
        for source, target, weight in sorted(strongest_paths(self.network, values, drivers)):
            if np.isfinite(ends := self._at[[source, target]]).all():
                start, end = ends.tolist()
                paint.stroke(surface, start, end, 2 * unit, POSITIVE if weight > 0 else NEGATIVE)
        surface.blit(self._rings, (0, 0))
        self._draw_neurons(surface, values)
        self._draw_memory(surface, values[self._memory])
        self._label_inputs(surface, [source for found in drivers.values() for source, _ in found])
        for index, output in outputs.items():
            if output.push or len(outputs) <= _MOST_LABELLED:
                self._draw_output(surface, self._at[self.network.topology.outputs[index], 1], output)
        self._explain(surface, drivers, outputs)
        return surface

    def _draw_neurons(self, surface: Surface, values: np.ndarray) -> None:
        shown = values.astype(np.float64)
        shown[self._learnt] /= np.abs(shown[self._learnt]).max(initial=1)  # ReLU neurons have no ceiling
        if len(memory := values[self._memory]):
            shown[self._memory.start] = np.abs(memory).mean()
        sizes, at = (np.round(8 * np.sqrt(np.minimum(np.abs(shown), 1))) / 8).tolist(), self._at.tolist()
        for value, radius in self._radii.items():
            paint.disc(surface, at[value], radius * sizes[value], POSITIVE if shown[value] > 0 else NEGATIVE)

    def _draw_memory(self, surface: Surface, memory: np.ndarray) -> None:
        if not len(memory):
            return
        unit, top = self.unit, self._foot - self._memory_height
        label = paint.text(surface, "memory", (14 * unit, top + 3 * unit), 10 * unit, paint.MUTED, "midleft")
        left = label.right + 8 * unit
        each = min((self.size[0] - left - 14 * unit) / min(len(memory), _MEMORY_ACROSS), 24 * unit)
        for at, value in enumerate(memory.tolist()):
            row, column = divmod(at, _MEMORY_ACROSS)
            color = paint.mix(paint.EDGE, POSITIVE if value > 0 else NEGATIVE, round(8 * min(abs(value), 1)) / 8)
            paint.box(surface, left + column * each, top + 8 * unit * row, each - 1, 7 * unit, color)

    def _label_inputs(self, surface: Surface, driving: list[int]) -> None:
        """Label every input where there is room for all, and otherwise the drivers that do not cover each other."""
        crowded = len(self._inputs) > 1 and np.diff(self._at[list(self._inputs)[:2], 1])[0] < 8
        taken: list[float] = []
        for index in driving if crowded else self._inputs:
            x, y = self._at[index].tolist()
            if index in self._inputs and all(abs(y - other) >= 8 for other in taken):
                taken += [y] * bool(crowded)
                tone, at = paint.WARNING if index in driving else paint.MUTED, (x - 14 * self.unit, y)
                paint.text(surface, self._inputs[index], at, self._label_size, tone, "midright", room=self._label_room)

    def _draw_output(self, surface: Surface, y: float, output: OutputView) -> None:
        """Draw a pill, which is lit if the output was acted on, and is otherwise filled as far as its probability."""
        unit, width, height = self.unit, self._pill, self._pill_height
        left, size, on = self.size[0] - width - 6 * unit, min(11 * unit, 0.8 * height), bool(output.push)
        figure = "" if output.probability is None else f"{output.probability:.0%}"
        if output.spread is not None:
            figure = f"{min(max(output.value, -1), 1):+.2f}" + f" ±{output.spread:.2f}" * bool(output.spread)
        if on or figure:
            paint.box(surface, left, y - height / 2, width, height, self._color if on else paint.EDGE, 5 * unit)
        if output.probability and not on:
            filled = paint.mix(paint.EDGE, self._color, 0.4)
            paint.box(surface, left, y - height / 2, width * output.probability, height, filled, 5 * unit)
        tone = paint.BACKGROUND if on else INK if figure else paint.MUTED
        room = width - 8 * unit
        if figure:
            room -= paint.text(surface, figure, (left + width - 5 * unit, y), size, tone, "midright").width + 5 * unit
        paint.text(surface, output.name, (left + 6 * unit, y), size, tone, "midleft", bold=on, room=room)

    def _explain(self, surface: Surface, drivers: Drivers, outputs: Mapping[int, OutputView]) -> None:
        unit, size = self.unit, 12 * self.unit
        room = min(max(_widest(self._outputs, size, bold=True), 50 * unit), 0.25 * self.size[0])
        left, rest = room + 22 * unit, self.size[0] - room - 28 * unit
        for row, (output, found) in enumerate(drivers.items()):
            y, name = self._foot + (17 + 20 * row) * unit, outputs[output].name
            paint.text(surface, name, (14 * unit, y), size, self._color, "midleft", bold=True, room=room)
            causes = [f"{share:.0%} {self._inputs[source]}" for source, share in found]
            while len(causes) > 1 and paint.text_width(f"← {',  '.join(causes)}", size) > rest:
                causes.pop()
            words = f"← {',  '.join(causes) or 'by default: no input adds to it'}"
            paint.text(surface, words, (left, y), size, INK, "midleft", room=rest)

    def _draw_wiring(self) -> Surface:
        unit, total = self.unit, self.network.topology.connections
        sources, targets, weights = wiring_of(self.network, np.isfinite(self._at[:, 0]))
        # Drawn at twice the size and shrunk: the faint lines then blend where they cross.
        large = Surface((2 * self.size[0], 2 * self.size[1]), depth=32)
        large.fill(paint.PANEL)
        sparse, strong = len(weights) < 200, np.quantile(np.abs(weights), 0.97) if len(weights) else 1
        for link, strength in enumerate(np.minimum(np.abs(weights) / strong, 1) ** (1 if sparse else 2)):
            share = 0.22 + 0.45 * strength if sparse else 0.06 + 0.4 * strength
            color = paint.mix(paint.PANEL, POSITIVE if weights[link] > 0 else NEGATIVE, share)
            start, end = (2 * self._at[[sources[link], targets[link]]]).tolist()
            pygame.draw.line(large, color, start, end, max(1, round((1.2 + 1.8 * strength) * unit)))
        wiring = pygame.transform.smoothscale(large, self.size)
        paint.box(wiring, 14 * unit, self._foot, self.size[0] - 28 * unit, 1, paint.EDGE)
        shown = f"{total:,} connections" if len(weights) else f"strongest paths of {total:,} connections"
        x = paint.text(wiring, shown, (14 * unit, 37 * unit), 10 * unit, paint.MUTED, "midleft").right
        for word, tone in (("positive", POSITIVE), ("negative", NEGATIVE)):
            x = paint.text(wiring, f"● {word}", (x + 12 * unit, 37 * unit), 10 * unit, tone, "midleft").right
        return wiring


def _widest(names: Mapping[int, str], size: float, bold: bool = False) -> int:
    return max((paint.text_width(name, size, bold) for name in names.values()), default=0)


def _radius(at: np.ndarray, largest: float) -> float:
    """Return the radius at which the discs of these neurons do not touch."""
    if len(at) < 2:
        return largest
    distances = np.linalg.norm(at[:: -(-len(at) // 200), None] - at, axis=2)
    return float(np.clip(0.46 * np.partition(distances, 1, axis=1)[:, 1].min(), 1.5, largest))
