"""What surrounds the scene: names, score, controls, banners, the timeline and the list of keys."""

from collections.abc import Sequence

import pygame
from pygame import Surface

from evo.viewer.drawing.paint import BACKGROUND, EDGE, FAINT, MUTED, box, disc, mix, text, text_width
from evo.viewer.playlists import AnyTimeline
from evo.viewer.realtime import RealTimeTimeline
from sims.controls import Control, Kind
from sims.shapes import INK, SEAT

KeyLines = Sequence[Sequence[tuple[str, str]]]  # lines of (key, what it does)


def draw_head(surface: Surface, timeline: AnyTimeline, step: int, score: str, unit: float) -> None:
    width = surface.get_width()
    clock = f"{step * timeline.seconds_per_step:.1f} s" if timeline.real_time else f"move {step}"
    if timeline.opening and step <= timeline.opening:
        clock = "random opening"
    middle = text(surface, score or clock, (width / 2, 20 * unit), 20 * unit, INK, bold=True)
    text(surface, clock if score else "", (width / 2, 45 * unit), 12 * unit, MUTED)
    room = min(middle.left - 28 * unit, width / 2 - 76 * unit)
    for seat, (x, align) in enumerate(((16 * unit, "midleft"), (width - 16 * unit, "midright"))):
        text(surface, timeline.sides[seat].name, (x, 20 * unit), 16 * unit, SEAT[seat], align, bold=True, room=room)
        if isinstance(timeline, RealTimeTimeline) and not timeline.hides:
            _controls(surface, timeline.game.controls[seat].fields, timeline.action_before(step)[seat], seat, unit)


def _controls(surface: Surface, controls: Sequence[Control], numbers: Sequence[float], seat: int, unit: float) -> None:
    """Draw a chip for each control: a button is lit while down, an axis fills from the middle, a choice is named."""
    width, size, gap, top, height = surface.get_width(), 10 * unit, 4 * unit, 36 * unit, 18 * unit
    names = (name for control in controls for name in [member.name for member in control.members] or [control.name])
    wanted = max(text_width(name, size) for name in names) + 20 * unit
    wanted = max(wanted, 56 * unit) if any(control.kind is Kind.AXIS for control in controls) else wanted
    each = min(wanted, (width / 2 - 44 * unit) / len(controls))
    left, chip = width - 16 * unit + gap - each * len(controls) if seat else 16 * unit, each - gap
    for index, (control, number) in enumerate(zip(controls, numbers, strict=True)):
        x, axis = left + index * each, control.kind is Kind.AXIS
        lit = bool(number or control.members) and not axis
        box(surface, x, top, chip, height, SEAT[seat] if lit else EDGE, 5 * unit)
        if axis:
            start = x + chip / 2 * (1 + min(number, 0))
            box(surface, start, top, max(chip / 2 * abs(number), 1), height, mix(EDGE, SEAT[seat], 0.6), 2 * unit)
        name = control.members[int(number)].name if control.members else control.name
        text(surface, name, (x + chip / 2, 45 * unit), size, BACKGROUND if lit else INK if axis else MUTED, room=chip)


def draw_banner(surface: Surface, words: str, y: float, size: float, color: str, bold: bool = False) -> None:
    if words:
        width = surface.get_width()
        half = min(text_width(words, size, bold) / 2 + size, width / 2)
        box(surface, width / 2 - half, y - size, 2 * half, 2 * size, EDGE, size)
        text(surface, words, (width / 2, y), size, color, bold=bold, room=width - size)


def draw_foot(surface: Surface, done: float, status: str, keys: KeyLines, unit: float) -> pygame.Rect:
    """Draw the timeline, of which the share `done` has passed, and the keys. Return the timeline's Rect."""
    width = surface.get_width()
    surface.fill(EDGE)
    text(surface, status, (width - 14 * unit, 15 * unit), 11 * unit, INK, "midright", room=width / 2 - 44 * unit)
    track = pygame.Rect(round(16 * unit), 0, width // 2, round(28 * unit))
    box(surface, track.x, 13 * unit, track.width, 4 * unit, FAINT, 2 * unit)
    box(surface, track.x, 13 * unit, done * track.width, 4 * unit, INK, 2 * unit)
    disc(surface, (track.x + done * track.width, 15 * unit), 6 * unit, INK)
    for row, line in enumerate(keys):
        whole = text_width("".join(f"{key} {meaning}    " for key, meaning in line), 20, bold=True)
        size = int(min(11 * unit, 20 * (width - 28 * unit) / max(whole, 1)))
        x, y = 14 * unit, (37 + 17 * row) * unit
        for key, meaning in line:
            x = text(surface, key, (x, y), size, INK, "midleft", bold=True).right + 0.4 * size if key else x
            x = text(surface, meaning, (x, y), size, MUTED, "midleft").right + 1.3 * size
    return track.move(surface.get_offset())
