"""The window and its event loop."""

import contextlib
import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence

import pygame

from evo.viewer.board import BoardTimeline
from evo.viewer.devices import Devices
from evo.viewer.drawing.frame import Frames, Overlay
from evo.viewer.keys import bindings_of
from evo.viewer.playback import Playback
from evo.viewer.realtime import Action, RealTimeTimeline
from sims.shapes import Spot

FRAMES_PER_SECOND = 60
_SIZE, _SMALLEST = (1120, 660), (480, 320)
_LONGEST_TICK = 0.1  # seconds; after a stall, the match goes on from where it was
_REPEAT_AFTER, _REPEAT_EVERY = 300, 30  # milliseconds, for a step key that is held
_STEP_KEYS = {pygame.K_LEFT: -1, pygame.K_COMMA: -1, pygame.K_RIGHT: 1, pygame.K_PERIOD: 1}
_GLYPHS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}


def has_display() -> bool:
    """Return whether a window can be seen. SDL's drivers that show nothing count only if the user asked for one."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        return False  # SDL's search for one would print errors of its own
    pygame.display.quit()  # A pygame script may have been given a display that has no window.
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("dummy", "offscreen") or bool(os.environ.get("SDL_VIDEODRIVER"))


def show(playback: Playback) -> None:
    """Run the event loop until the window is closed."""
    with _opened(), contextlib.closing(Window(playback)) as window:
        clock = pygame.time.Clock()
        while window.open:
            seconds = min(clock.tick(FRAMES_PER_SECOND) / 1000, _LONGEST_TICK)
            for event in pygame.event.get():
                window.handle(event)
            window.update(seconds)
            pygame.display.flip()


@contextlib.contextmanager
def _opened() -> Iterator[None]:
    pygame.display.init()
    pygame.joystick.init()
    try:
        pygame.display.set_mode(_SIZE, pygame.RESIZABLE)
        pygame.display.set_caption("evoduel")
        pygame.key.set_repeat(_REPEAT_AFTER, _REPEAT_EVERY)
        yield
    finally:
        pygame.joystick.quit()
        pygame.display.quit()


class Window:
    def __init__(self, playback: Playback):
        self.playback, self.open = playback, True
        self.frames, self._devices = Frames(playback.timeline), Devices()
        self._keys_down: set[int] = set()
        self._clicks: list[str] = []
        self._pointer, self._scrubbing = (-1, -1), False
        bindings: list[tuple[tuple[int, ...], Callable[[], None]]] = [
            ((pygame.K_SPACE, pygame.K_p), playback.pause),
            ((pygame.K_UP, pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS), lambda: playback.change_speed(1)),
            ((pygame.K_DOWN, pygame.K_MINUS, pygame.K_KP_MINUS), lambda: playback.change_speed(-1)),
            ((pygame.K_HOME,), lambda: playback.seek(0)),
            ((pygame.K_END,), lambda: playback.seek(playback.timeline.steps)),
            ((pygame.K_n,), playback.next_match),
            ((pygame.K_RETURN,), self._enter),
            ((pygame.K_x,), playback.swap_sides),
            ((pygame.K_b,), playback.next_brain),
            ((pygame.K_r,), playback.save),
            ((pygame.K_1,), lambda: playback.take_over(0)),
            ((pygame.K_2,), lambda: playback.take_over(1)),
        ]
        self._commands = {key: command for keys, command in bindings for key in keys}

    def close(self) -> None:
        self.playback.timeline.close()

    def handle(self, event: pygame.event.Event) -> None:
        self._devices.handle(event)
        if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
            self.open = False
        elif event.type == pygame.KEYDOWN:
            self._press(event.key)
        elif event.type == pygame.KEYUP:
            self._keys_down.discard(event.key)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._pointer, self._scrubbing = event.pos, bool(self.frames.track.inflate(24, 0).collidepoint(event.pos))
            self._click()
        elif event.type == pygame.MOUSEMOTION:
            self._pointer = event.pos
        elif event.type == pygame.MOUSEBUTTONUP:
            self._scrubbing = False
        if self._scrubbing:
            track = self.frames.track
            self.playback.seek(round(min((self._pointer[0] - track.x) / track.width, 1) * self.playback.timeline.steps))

    def update(self, seconds: float) -> None:
        playback = self.playback
        playback.tick(seconds, self._controls)
        if self.frames.timeline is not playback.timeline:
            self.frames, self._clicks = Frames(playback.timeline), []
        screen = pygame.display.get_surface()
        assert screen is not None
        if screen.get_width() >= _SMALLEST[0] and screen.get_height() >= _SMALLEST[1]:
            self.frames.draw(screen, playback.position, self._overlay())
        else:
            small = pygame.Surface(_SMALLEST, depth=32)
            self.frames.draw(small, playback.position, self._overlay())
            screen.blit(small, (0, 0))

    def _controls(self, timeline: RealTimeTimeline) -> Action:
        pressed = self._devices.controls(timeline.game, timeline.people)
        return [pressed.get(seat, ()) for seat in (0, 1)]

    def _press(self, key: int) -> None:
        playback, repeated = self.playback, key in self._keys_down
        timeline = playback.timeline
        self._keys_down.add(key)
        people = [] if playback.paused else timeline.people
        has_keys = not timeline.move_count and not (key == pygame.K_RETURN and playback.awaits_move)
        if isinstance(timeline, RealTimeTimeline) and has_keys and self._devices.uses(key, timeline.game, people):
            return
        if key in _STEP_KEYS:
            playback.seek(playback.step + _STEP_KEYS[key])
        elif key in self._commands and not repeated:
            self._commands[key]()

    def _enter(self) -> None:
        """It also plays a move, so pressing it too soon must not throw a person's match away."""
        playback, timeline = self.playback, self.playback.timeline
        if playback.covered:
            playback.uncover()
        elif playback.ended or not timeline.people:
            playback.next_match()
        elif playback.awaits_move and isinstance(timeline, RealTimeTimeline) and not timeline.move_count:
            playback.move(self._controls(timeline))

    def _click(self) -> None:
        playback = self.playback
        if playback.covered:
            return playback.uncover()
        if playback.ended and playback.timeline.people and self.frames.scene.collidepoint(self._pointer):
            return playback.next_match()
        for spot in self._spots(under_pointer=True)[-1:]:
            legal = playback.timeline.legal_moves()
            self._clicks = _after_click(self._clicks, spot.text, legal)
            if (name := "".join(self._clicks)) in legal:
                self._clicks = []
                playback.move(legal[name])

    def _spots(self, under_pointer: bool = False) -> list[Spot]:
        frames = self.frames
        if not self.playback.awaits_move or self.playback.covered or frames.timeline is not self.playback.timeline:
            return []
        pointer = self._pointer[0] - frames.scene.x, self._pointer[1] - frames.scene.y
        spots = [shape for shape in frames.pictures.at(self.playback.step).shapes if isinstance(shape, Spot)]
        return [s for s in spots if not under_pointer or pygame.Rect(frames.camera.corners(s)).collidepoint(pointer)]

    def _overlay(self) -> Overlay:
        playback, timeline = self.playback, self.playback.timeline
        hovered = [
            s
            for s in self._spots(under_pointer=True)
            if _after_click(self._clicks, s.text, playback.timeline.legal_moves())
        ]
        marked = [spot for spot in self._spots() if spot.text in self._clicks or spot in hovered]
        pace = "paused" if playback.paused else f"{playback.speed:g}x"
        status = f"{timeline.title}  ·  step {playback.step}/{timeline.steps}  ·  {pace}"
        return Overlay(
            playback.brain,
            playback.playlist.score_line(),
            status,
            self._key_list(),
            self._message(),
            marked,
            playback.covered,
        )

    def _message(self) -> str:
        playback, timeline = self.playback, self.playback.timeline
        if playback.message or timeline.real_time:
            return playback.message or "Get ready" * (playback.countdown > 0)
        if playback.ended:
            return f"{timeline.verdict}. Click for the next match" * bool(timeline.people)
        if playback.covered:
            return f"Click when only {timeline.sides[timeline.viewpoint(playback.step)].name} can see the screen"
        mover = timeline.sides[timeline.movers[-1]].name
        if playback.awaits_move:
            how = ": press your keys, and then Enter" * (not timeline.move_count)
            return ("Your move" if mover == "you" else f"{mover} to move") + how
        return f"{mover} is thinking" * (playback.position == timeline.steps and not playback.paused)

    def _key_list(self) -> list[list[tuple[str, str]]]:
        playback, timeline = self.playback, self.playback.timeline
        playing = not timeline.move_count and timeline.people and not playback.paused
        moving = (
            [("P", "pause"), (", .", "step"), ("- +", "speed")]
            if playing
            else [("Space", "pause"), ("← →", "step"), ("↓ ↑", "speed")]
        )
        swap = [("X", "swap sides")] * playback.playlist.endless
        general = [*moving, ("N", "next match"), *swap, ("B", "brain"), ("R", "save replay"), ("Esc", "quit")]
        if not playing or isinstance(timeline, BoardTimeline):
            offers = ("play on from here" if s.person else f"take over from {s.name[-30:]}" for s in timeline.sides)
            return [general, [("", "When paused:"), *zip("12", offers, strict=True)]]
        own = []
        for seat in timeline.people:
            own.append((f"{timeline.sides[seat].name}:", ""))
            for binding in bindings_of(timeline.game, seat, len(timeline.people) == 1):
                own.append(("/".join(_GLYPHS.get(name, name.capitalize()) for name in binding.keys), binding.label))
        return [general, own]


def _after_click(clicks: Sequence[str], click: str, legal: Collection[str]) -> list[str]:
    """Return the clicks so far with one more. A click that leads to no legal move starts afresh."""
    for attempt in ([*clicks, click], [click]):
        if any(name.startswith("".join(attempt)) for name in legal):
            return attempt
    return []
