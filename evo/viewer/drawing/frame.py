"""One whole frame: the score line, the scene, the brain, and in a window the timeline and the keys."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pygame

from evo.viewer.brain import think
from evo.viewer.drawing import paint
from evo.viewer.drawing.neurons import BrainView
from evo.viewer.drawing.scene import Camera, draw_scene
from evo.viewer.pictures import Pictures
from evo.viewer.timeline import Timeline
from sims.game import DRAW, FIRST_WINS, PLAYING, RealTimeGame
from sims.shapes import INK, SEAT, Spot

_HEAD, _FOOT, _BRAIN = 62, 66, 390  # in units, which are pixels in a small frame


@dataclass(frozen=True)
class Overlay:
    """What a frame shows besides the match."""

    brain: int | None = None  # whose
    score: str = ""
    status: str = ""  # beside the timeline
    keys: Sequence[Sequence[tuple[str, str]]] = ()  # lines of (key, what it does); with none, no timeline either
    message: str = ""
    marked: Sequence[Spot] = ()


class Frames:
    """Draws one timeline. After each frame, `scene`, `camera` and `track` say where things were, for the mouse."""

    def __init__(self, timeline: Timeline):
        self.timeline, self.pictures = timeline, Pictures(timeline)
        self.scene, self.track, self.camera = pygame.Rect(0, 0, 0, 0), pygame.Rect(0, 0, 0, 0), Camera(1, 0, 0)
        self._panel = functools.lru_cache(maxsize=1)(self._draw_brain)
        self._view = functools.lru_cache(maxsize=2)(self._brain_view)

    def draw(self, surface: Any, position: float, overlay: Overlay) -> None:
        (width, height), timeline = surface.get_size(), self.timeline
        unit = max(0.6, min(width / (640 if overlay.brain is None else 960), height / (600 if overlay.keys else 450)))
        step = min(math.ceil(position), timeline.steps)
        height -= round(_FOOT * unit) if overlay.keys else 0
        if overlay.brain is not None:
            panel = self._panel(
                self._last_decision(step, overlay.brain), overlay.brain, (round(_BRAIN * unit), height), unit
            )
            width -= panel.get_width()
            surface.blit(panel, (width, 0))
        head = round(_HEAD * unit)
        self.scene = pygame.Rect(0, head, width, height - head)
        stage = surface.subsurface(self.scene)
        self.camera = draw_scene(stage, self.pictures, position, unit)
        for spot in overlay.marked:
            paint.box(stage, *self.camera.corners(spot), paint.faded(INK, 0.15), 8 * unit)
        self._head(surface.subsurface(0, 0, width, head), step, overlay.score, unit)
        ended = timeline.over and position >= timeline.steps
        self._banners(stage, ended, overlay.message, unit)
        if overlay.keys:
            self._foot(surface, height, min(position, timeline.steps), overlay, unit)

    def _head(self, surface: Any, step: int, score: str, unit: float) -> None:
        timeline, width = self.timeline, surface.get_width()
        real_time = isinstance(timeline.game, RealTimeGame)
        surface.fill(paint.BACKGROUND)
        clock = f"{step * timeline.seconds_per_step:.1f} s" if real_time else f"move {step}"
        clock = "random opening" if timeline.opening and step <= timeline.opening else clock
        paint.text(surface, score or clock, (width / 2, 20 * unit), 20 * unit, INK, bold=True)
        paint.text(surface, clock if score else "", (width / 2, 45 * unit), 12 * unit, paint.MUTED)
        room = width / 2 - 76 * unit
        for seat, (x, align) in enumerate(((16 * unit, "midleft"), (width - 16 * unit, "midright"))):
            paint.text(
                surface, timeline.sides[seat].name, (x, 20 * unit), 16 * unit, SEAT[seat], align, bold=True, room=room
            )
            if real_time:
                names = timeline.game.buttons._fields
                each = min(50 * unit, (room + 30 * unit) / len(names))
                for index, name in enumerate(names):
                    held = step > 0 and timeline.actions[step - 1][seat][index]
                    left = x + (index - seat * len(names)) * each + seat * 4 * unit
                    paint.box(
                        surface,
                        left,
                        36 * unit,
                        each - 4 * unit,
                        18 * unit,
                        SEAT[seat] if held else paint.EDGE,
                        5 * unit,
                    )
                    tone = paint.BACKGROUND if held else paint.MUTED
                    paint.text(
                        surface, name, (left + each / 2 - 2 * unit, 45 * unit), 10 * unit, tone, room=each - 5 * unit
                    )

    def _banners(self, stage: Any, ended: bool, message: str, unit: float) -> None:
        timeline, (width, height) = self.timeline, stage.get_size()
        banners = [(timeline.warning, 14 * unit, 12, paint.WARNING), (message, height - 18 * unit, 13, INK)]
        if ended:
            color = INK if timeline.outcome in (DRAW, PLAYING) else SEAT[timeline.outcome != FIRST_WINS]
            low = 52 if timeline.warning else 24
            banners.append((timeline.verdict, low * unit, 22, color))
        for words, y, size, color in banners:
            if words:
                half = min(paint.text_width(words, size * unit, size > 20) / 2 + 14 * unit, width / 2)
                paint.box(stage, width / 2 - half, y - size * unit, 2 * half, 2 * size * unit, paint.EDGE, size * unit)
                paint.text(stage, words, (width / 2, y), size * unit, color, bold=size > 20, room=width - 20 * unit)

    def _foot(self, surface: Any, top: int, position: float, overlay: Overlay, unit: float) -> None:
        width = surface.get_width()
        surface.fill(paint.EDGE, (0, top, width, surface.get_height() - top))
        paint.text(
            surface, overlay.status, (width - 14 * unit, top + 15 * unit), 11 * unit, INK, "midright", room=width * 0.46
        )
        self.track = pygame.Rect(round(16 * unit), top, round(width / 2), round(28 * unit))
        done = self.track.width * position / max(self.timeline.steps, 1)
        paint.box(surface, self.track.x, top + 13 * unit, self.track.width, 4 * unit, paint.FAINT, 2 * unit)
        paint.box(surface, self.track.x, top + 13 * unit, done, 4 * unit, INK, 2 * unit)
        paint.disc(surface, (self.track.x + done, top + 15 * unit), 6 * unit, INK)
        for row, line in enumerate(overlay.keys):
            whole = paint.text_width("".join(f"{key} {meaning}    " for key, meaning in line), 20, bold=True)
            size = int(min(11 * unit, 20 * (width - 28 * unit) / max(whole, 1)))
            x, y = 14 * unit, top + (37 + 17 * row) * unit
            for key, meaning in line:
                x = paint.text(surface, key, (x, y), size, INK, "midleft", bold=True).right + 0.4 * size
                x = paint.text(surface, meaning, (x, y), size, paint.MUTED, "midleft").right + 1.3 * size

    def _last_decision(self, step: int, seat: int) -> int | None:
        """On a board, the other side may have moved since."""
        return next((at for at in range(step - 1, -1, -1) if self.timeline.decides(at, seat)), None)

    def _brain_view(self, seat: int, size: tuple[int, int], unit: float) -> BrainView:
        network = self.timeline.sides[seat].network
        assert network is not None
        return BrainView(network, self.timeline.input_names(), size, unit)

    def _draw_brain(self, decision: int | None, seat: int, size: tuple[int, int], unit: float) -> Any:
        view, panel = self._view(seat, size, unit), pygame.Surface(size, depth=32)
        thought = None if decision is None else think(view.network, self.timeline.senses(decision, seat))
        view.draw(panel, self.timeline.sides[seat].name, SEAT[seat], thought, self.timeline.output_names(seat))
        return panel
