"""One whole frame: the score line, the scene, the brain, and in a window the timeline and the keys."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import pygame
from pygame import Surface

from evo.viewer.drawing import paint
from evo.viewer.drawing.hud import KeyLines, draw_banner, draw_foot, draw_head
from evo.viewer.drawing.neurons import BrainView
from evo.viewer.drawing.readout import draw_readout
from evo.viewer.drawing.scene import Camera, draw_scene
from evo.viewer.pictures import Pictures
from evo.viewer.playlists import AnyTimeline
from evo.viewer.realtime import RealTimeTimeline
from sims.game import DRAW, FIRST_WINS, PLAYING
from sims.shapes import INK, SEAT, Spot

_HEAD, _CAPTION, _FOOT, _BRAIN = 62, 44, 66, 390  # in units, which are pixels in a small frame


@dataclass(frozen=True)
class Overlay:
    """What a frame shows besides the match."""

    brain: int | None = None  # whose
    score: str = ""
    status: str = ""  # beside the timeline
    keys: KeyLines = ()  # with none, there is no timeline either
    message: str = ""
    marked: Sequence[Spot] = ()
    covered: bool = False  # whether the scene is left blank, while two people change places


class Frames:
    """Draws one timeline. After each frame, `scene`, `camera` and `track` say where things were, for the mouse."""

    def __init__(self, timeline: AnyTimeline):
        self.timeline, self.pictures = timeline, Pictures(timeline)
        self.scene, self.track, self.camera = pygame.Rect(0, 0, 0, 0), pygame.Rect(0, 0, 0, 0), Camera(1, 0, 0)
        self._panel = functools.lru_cache(maxsize=1)(self._draw_brain)
        self._readout = functools.lru_cache(maxsize=1)(draw_readout)
        self._view = functools.lru_cache(maxsize=2)(functools.partial(BrainView, timeline))
        self._may_cover = timeline.real_time and timeline.game.picture is not None  # a board or a readout stays clear

    def draw(self, surface: Surface, position: float, overlay: Overlay) -> None:
        (width, height), timeline = surface.get_size(), self.timeline
        unit = max(0.6, min(width / (640 if overlay.brain is None else 960), height / (600 if overlay.keys else 450)))
        step = min(math.ceil(position), timeline.steps)
        surface.fill(paint.BACKGROUND)
        if overlay.keys:
            foot = round(_FOOT * unit)
            height, done = height - foot, min(position / max(timeline.steps, 1), 1)
            self.track = draw_foot(surface.subsurface(0, height, width, foot), done, overlay.status, overlay.keys, unit)
        if overlay.brain is not None:
            size = round(_BRAIN * unit), height
            width -= size[0]
            surface.blit(self._panel(self._last_decision(step, overlay.brain), overlay.brain, size, unit), (width, 0))
        head, caption = round(_HEAD * unit), 0 if self._may_cover else round(_CAPTION * unit)
        self.scene = pygame.Rect(0, head, width, height - head - caption)
        stage = surface.subsurface(self.scene)
        plays_turns = timeline.people and not timeline.real_time
        if overlay.covered:
            stage.fill(paint.PANEL)
        elif isinstance(timeline, RealTimeTimeline) and not (timeline.game.picture or plays_turns):
            stage.blit(self._readout(timeline, step, self.scene.size, unit), (0, 0))
        else:
            self.camera = draw_scene(stage, self.pictures, position, unit)
        for spot in overlay.marked:
            paint.box(stage, *self.camera.corners(spot), paint.faded(INK, 0.15), 8 * unit)
        match = surface.subsurface(0, 0, width, height)
        draw_head(match, timeline, step, overlay.score, unit)
        self._banners(match, timeline.over and position >= timeline.steps, overlay.message, unit)

    def _banners(self, surface: Surface, ended: bool, message: str, unit: float) -> None:
        """Draw the warning, the result and the message."""
        timeline, bottom = self.timeline, surface.get_height() - _CAPTION / 2 * unit
        draw_banner(surface, timeline.warning, (_HEAD + 12) * unit, 12 * unit, paint.WARNING)
        if ended and (self._may_cover or not message):
            color = INK if timeline.outcome in (DRAW, PLAYING) else SEAT[timeline.outcome != FIRST_WINS]
            y, size = (0.38 * surface.get_height(), 24) if self._may_cover else (bottom, 16)
            draw_banner(surface, timeline.verdict, y, size * unit, color, bold=True)
        draw_banner(surface, message, bottom, 13 * unit, INK)

    def _last_decision(self, step: int, seat: int) -> int | None:
        """Return the last step before `step` in which the seat decided."""
        return next((at for at in range(step - 1, -1, -1) if self.timeline.decides(at, seat)), None)

    def _draw_brain(self, decided: int | None, seat: int, size: tuple[int, int], unit: float) -> Surface:
        return self._view(seat, size, unit).draw(None if decided is None else self.timeline.decision(decided, seat))
