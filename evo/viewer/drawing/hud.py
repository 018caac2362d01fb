"""What surrounds the scene: names, score, buttons, banners, the timeline and the list of keys."""

from collections.abc import Sequence

import pygame
from pygame import Surface

from evo.viewer.drawing.paint import BACKGROUND, EDGE, FAINT, MUTED, box, disc, text, text_width
from evo.viewer.timeline import Timeline
from sims.shapes import INK, SEAT

KeyLines = Sequence[Sequence[tuple[str, str]]]  # lines of (key, what it does)


def draw_head(surface: Surface, timeline: Timeline, step: int, score: str, unit: float) -> None:
    width = surface.get_width()
    clock = f"{step * timeline.seconds_per_step:.1f} s" if timeline.real_time else f"move {step}"
    if timeline.opening and step <= timeline.opening:
        clock = "random opening"
    middle = text(surface, score or clock, (width / 2, 20 * unit), 20 * unit, INK, bold=True)
    text(surface, clock if score else "", (width / 2, 45 * unit), 12 * unit, MUTED)
    room = min(middle.left - 28 * unit, width / 2 - 76 * unit)
    for seat, (x, align) in enumerate(((16 * unit, "midleft"), (width - 16 * unit, "midright"))):
        text(surface, timeline.sides[seat].name, (x, 20 * unit), 16 * unit, SEAT[seat], align, bold=True, room=room)
        if timeline.real_time:
            names = timeline.game.buttons._fields
            _buttons(surface, names, timeline.actions[step - 1][seat] if step else [False] * len(names), seat, unit)


def _buttons(surface: Surface, names: Sequence[str], held: Sequence[bool], seat: int, unit: float) -> None:
    width, size, gap = surface.get_width(), 10 * unit, 4 * unit
    wanted = max(text_width(name, size) for name in names) + 20 * unit
    each = min(wanted, (width / 2 - 44 * unit) / len(names))
    left = width - 16 * unit + gap - each * len(names) if seat else 16 * unit
    for index, (name, down) in enumerate(zip(names, held, strict=True)):
        x = left + index * each
        box(surface, x, 36 * unit, each - gap, 18 * unit, SEAT[seat] if down else EDGE, 5 * unit)
        text(surface, name, (x + (each - gap) / 2, 45 * unit), size, BACKGROUND if down else MUTED, room=each - gap)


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
