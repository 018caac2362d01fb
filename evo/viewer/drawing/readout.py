"""What stands in for the picture of a real-time game: each seat's observations and controls, with their recent past."""

import enum
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Rect, Surface

from evo.viewer.drawing import paint
from evo.viewer.realtime import RealTimeTimeline
from sims import fields
from sims.controls import Control, Kind
from sims.observations import Branch, Field, Observation
from sims.shapes import INK, SEAT

_STEPS_SHOWN = 90
_LONGEST_LISTED = 4  # a longer sequence of numbers takes one row, as bars
_ROW, _SMALLEST_ROW = 26, 12  # in units


class ReadoutRow(NamedTuple):
    name: str
    value: str = ""
    past: np.ndarray | None = None  # (steps, numbers), up to now; a heading has none
    limits: tuple[float, float] | None = None


def rows_of(timeline: RealTimeTimeline, step: int, seat: int) -> tuple[list[ReadoutRow], list[ReadoutRow]]:
    """Return a seat's observation at this step, and the controls that led there."""
    steps, game = range(max(step - _STEPS_SHOWN, 0), step + 1), timeline.game
    seen = np.array(timeline.observations[seat][steps.start : steps.stop])
    done = np.array([timeline.action_before(at)[seat] for at in steps])
    controls = [_control_row(control, done[:, [at]]) for at, control in enumerate(game.controls[seat].fields)]
    return list(_observation_rows(game.observations[seat].root, seen)), controls


def draw_readout(timeline: RealTimeTimeline, step: int, area: tuple[int, int], unit: float) -> Surface:
    (width, height), surface = area, Surface(area, depth=32)
    surface.fill(paint.BACKGROUND)
    seats = [rows_of(timeline, step, seat) for seat in (0, 1)]
    pitch = min(_ROW * unit, (height - 12 * unit) / max(len(seen) + len(done) + 2 for seen, done in seats))
    pitch = max(pitch, _SMALLEST_ROW * unit)
    for seat, (seen, done) in enumerate(seats):
        room = max(int((height - 12 * unit) / pitch + 1e-6) - len(done) - 2, 1)
        if len(seen) > room:
            seen = [*seen[: room - 1], ReadoutRow(f"and {len(seen) - room + 1} more, which --out FILE.csv has")]
        card = Rect(seat * (width / 2 - 4 * unit) + 8 * unit, 2 * unit, width / 2 - 12 * unit, height - 4 * unit)
        paint.box(surface, card.x, card.y, card.width, card.height, paint.PANEL, 8 * unit)
        rows, size = [ReadoutRow("Controls"), *done, ReadoutRow("Observation"), *seen], min(13 * unit, 0.8 * pitch)
        widest = max(paint.text_width(row.name, size) for row in rows if row.past is not None)
        names = min(widest, 0.36 * card.width)
        for line, row in enumerate(rows):
            place = Rect(card.x + 10 * unit, card.y + 4 * unit + line * pitch, card.width - 20 * unit, pitch)
            _draw_row(surface, place, row, size, names, SEAT[seat])
    return surface


def _draw_row(surface: Surface, area: Rect, row: ReadoutRow, size: float, names: float, color: str) -> None:
    if row.past is None:
        paint.text(surface, row.name, area.midleft, 0.9 * size, color, "midleft", bold=True, room=area.width)
        return
    values = min(6.4 * size, 0.34 * area.width)
    paint.text(surface, row.name, area.midleft, size, paint.MUTED, "midleft", room=names)
    paint.text(surface, row.value, (area.x + names + values, area.centery), size, INK, "midright", room=values - 4)
    past = np.nan_to_num(row.past, posinf=0, neginf=0).astype(np.float64)
    left = names + (values if row.value else 0) + size
    plot = Rect(area.x + left, area.y + 0.15 * area.height, area.width - left, 0.7 * area.height)
    low, high = row.limits or (past.min(), past.max())
    if past.shape[1] > 1:
        _bars(surface, plot, past[-1], min(low, 0), max(high, 0), color)
    elif len(past) > 1:
        heights = (past[:, 0] - low) / (high - low) if high > low else np.full(len(past), 0.5)
        x = plot.right - np.arange(len(past))[::-1] * plot.width / _STEPS_SHOWN
        points = np.column_stack([x, plot.bottom - plot.height * heights]).tolist()
        pygame.draw.aalines(surface, paint.channels(color), False, points)


def _bars(surface: Surface, plot: Rect, numbers: np.ndarray, low: float, high: float, color: str) -> None:
    numbers = numbers[:: -(-len(numbers) // max(plot.width, 1))]
    each, scale = plot.width / len(numbers), plot.height / ((high - low) or 1)
    zero, tone = plot.bottom + low * scale, paint.mix(paint.PANEL, color, 0.75)
    for at, number in enumerate(numbers.tolist()):
        top, width = zero - max(number, 0) * scale, max(each - 2, 1)
        paint.box(surface, plot.x + at * each, top, width, max(abs(number) * scale, 1), tone)


def _observation_rows(node: Field | Branch, past: np.ndarray) -> Iterator[ReadoutRow]:
    """`past` has a column for each of the node's numbers."""
    if isinstance(node, Field):
        limits = (0, len(node.members) - 1) if node.members else (0, 1) if node.type is bool else None
        yield ReadoutRow(node.name, _written(past[-1, 0], node.type, node.members), past, limits)
        return
    plain = not fields.is_record(node.type) and all(isinstance(i, Field) and not i.members for i in node.items)
    if plain and len(node.items) > _LONGEST_LISTED:
        yield ReadoutRow(node.name, "", past)
        return
    for item in node.items:
        count = len(Observation(item)) if isinstance(item, Branch) else 1
        yield from _observation_rows(item, past[:, :count])
        past = past[:, count:]


def _control_row(control: Control, past: np.ndarray) -> ReadoutRow:
    if control.kind is Kind.AXIS:
        return ReadoutRow(control.name, f"{past[-1, 0]:+.2f}", past, (-1, 1))
    return ReadoutRow(
        control.name, _written(past[-1, 0], bool, control.members), past, (0, max(len(control.members) - 1, 1))
    )


def _written(number: float, kind: type, members: Sequence[enum.Enum]) -> str:
    if members:
        return members[int(number)].name
    if kind is bool:
        return "yes" if number else "no"
    return f"{number:.3g}" if not abs(number) < 1e6 else f"{number:.0f}" if kind is int else f"{number + 0:.3f}"
