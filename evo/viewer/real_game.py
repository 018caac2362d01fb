"""Playing a pygame script as it is: in its own window, with its own keys and its sound."""

import contextlib
import time

import pygame

from evo.viewer.drawing.hud import draw_banner
from evo.viewer.playlists import Playlist
from evo.viewer.realtime import RealTimeTimeline
from sims.outside.scripts.clock import SECOND
from sims.outside.scripts.game import PygameGame
from sims.outside.scripts.matches import Match
from sims.outside.scripts.run import ScriptRun
from sims.shapes import INK
from sims.user_code import guard

_READY_SECONDS = 1.5
_LONGEST_LAG = 0.1  # seconds; after a stall, the match goes on from where it was


class _Closed(Exception):
    pass


def play(playlist: Playlist, game: PygameGame, speed: float) -> None:
    """Play one match after another, until the window is closed."""
    pygame.display.init()
    with contextlib.suppress(pygame.error):  # There may be no sound card.
        pygame.mixer.init()
    try:
        while True:
            timeline = playlist.match()
            assert isinstance(timeline, RealTimeTimeline)
            stage = _Stage(game, timeline, speed)
            stage.play()
            playlist.finish(timeline)
            stage.show(timeline.verdict, f"{playlist.score_line()}  ·  Enter for the next match, Esc to quit")
            stage.wait_for((pygame.K_RETURN, pygame.K_KP_ENTER))
            playlist.go_on()
    except _Closed:
        pass
    finally:
        pygame.mixer.quit()
        pygame.display.quit()


class _Stage:
    """The timeline plays the match, so that it can be recorded. A second run follows it, to be seen and heard."""

    def __init__(self, game: PygameGame, timeline: RealTimeTimeline, speed: float):
        self._game, self._script, self._timeline, self._speed = game, game.script, timeline, speed
        self._down: set[int] = set()
        self._tapped: set[int] = set()  # since the last step, however briefly
        if not pygame.display.get_surface():
            pygame.display.set_mode((1, 1), pygame.HIDDEN)
        if has_sound := bool(pygame.mixer.get_init()):
            pygame.mixer.stop()
        self._match = Match(timeline.seed, [], 0)  # It ends the run when it is dropped.
        self._run: ScriptRun = self._script.played(self._match, draws=True, sounds=has_sound)
        self._match.__run__ = self._run
        names = " against ".join(side.name for side in timeline.sides)
        pygame.display.set_caption(f"{game.name}: {names}, {timeline.title}")

    def play(self) -> None:
        timeline, run, frame = self._timeline, self._run, 1 / self._game.steps_per_second / self._speed
        self.show("Get ready", "  ·  ".join(map(self._key_list, timeline.people)))
        self._wait_until(due := time.monotonic() + _READY_SECONDS)
        self._tapped.clear()
        while not timeline.over:
            self._wait_until(due + frame)
            held, self._tapped, before = self._down | self._tapped, set(), run.time.now
            timeline.advance([[key in held for key in keys] for keys in self._script.keys])
            pressed = (zip(*pair, strict=True) for pair in zip(self._script.keys, timeline.actions[-1], strict=True))
            with guard():
                self._script.follow(run, tuple(key for seat in pressed for key, is_down in seat if is_down))
            due = max(due + (run.time.now - before) / SECOND / self._speed, time.monotonic() - _LONGEST_LAG)
            self._wait_until(due)
            self.show()

    def show(self, headline: str = "", details: str = "") -> None:
        window, (_, height) = pygame.display.get_surface(), (size := self._run.screen.get_size())
        if window is None or window.get_size() != size:
            window = pygame.display.set_mode(size, pygame.SHOWN)
        window.blit(self._run.screen, (0, 0))
        draw_banner(window, headline, 0.38 * height, 24, INK, bold=True)
        draw_banner(window, details, 0.38 * height + 42, 13, INK)
        pygame.display.flip()

    def wait_for(self, keys: tuple[int, ...]) -> None:
        self._wait_until(time.monotonic() + 0.5)  # The key may be one that the person was hammering.
        self._tapped.clear()
        while not self._tapped.intersection(keys):
            self._wait_until(time.monotonic() + 0.02)

    def _key_list(self, seat: int) -> str:
        pairs = zip(self._script.keys[seat], self._game.controls[seat].names, strict=True)
        return ", ".join(f"{pygame.key.name(key).capitalize()}: {name}" for key, name in pairs)

    def _wait_until(self, moment: float) -> None:
        while True:
            for event in pygame.event.get():
                if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                    raise _Closed
                if event.type == pygame.KEYDOWN:
                    self._down.add(event.key)
                    self._tapped.add(event.key)
                elif event.type == pygame.KEYUP:
                    self._down.discard(event.key)
            if (left := moment - time.monotonic()) <= 0:
                return
            time.sleep(min(left, 0.02))
