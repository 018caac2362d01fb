"""One run of a script, from its first line. It is a greenlet, which pauses whenever the script shows a frame."""

import contextlib
import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

import greenlet
import pygame

from sims.draws import seed_global_random
from sims.errors import UserError
from sims.global_random import OwnRandom, install, installed
from sims.outside.scripts import modules, surfaces, undrawn
from sims.outside.scripts.clock import Time
from sims.outside.scripts.events import Events, Keys, Tap
from sims.outside.scripts.files import PrivateFiles
from sims.outside.scripts.modules import active
from sims.outside.scripts.project import Importer, Project
from sims.outside.scripts.variables import Variables

_STREAM = 3  # of a match's seed; the seats' bots and the game's functions have the others
_MOST_TITLE_FRAMES = 5000
_MOST_STALLS = 50
_FRAMES_BETWEEN_TAPS = 60  # A logo may ignore the first taps.
# With any other import a script may open files in any frame, and entering its folder takes as long as a small frame.
_OPEN_NO_FILES = {
    *("pygame", "pygame.locals", "pygame.math", "pygame.sprite", "sys", "math", "random", "time", "enum", "typing"),
    *("dataclasses", "collections", "itertools", "functools", "copy", "abc", "__future__", "asyncio"),
}


class ScriptRun:
    """`draws` gives it real surfaces, and `sounds` the real mixer. Set `active.run` before calling it."""

    def __init__(self, project: Project, seed: int, taps: Sequence[Tap], draws: bool, sounds: bool = False):
        self.project, self.seed, self.draws, self.sounds = project, seed, draws, sounds
        self.thread, self.ended = threading.get_ident(), False
        self.time = Time(seed)
        self.events = Events(self.time, self._stall)
        self.variables = Variables(str(project.folder))
        self.screen: Any = None  # a surface or its stand-in
        self._files = files = PrivateFiles(self.current_folder)
        replaced = {"open": files.open, "print": _print, "input": _no_input, "exit": sys.exit, "quit": sys.exit}
        self.importer = Importer(project, draws, self._library, replaced)
        self._taps, self._stalls = taps, 0
        self._folder, self._is_inside, self._opens_files = str(project.folder), False, False
        self._generators: OwnRandom | None = None  # once it has imported a library that may use the global ones
        self._greenlet, self._resume_caller = greenlet.greenlet(self._main), greenlet.getcurrent().switch

    def begin(self, objection_to: Callable[[Variables], object]) -> None:
        """Run to the first frame of the match: it has read the keys, and there is no objection."""
        self.events.taps.extend(self._taps)
        objection: object = "it never reads pygame.event"
        waited = 0
        with self._as_main():
            for _ in range(_MOST_TITLE_FRAMES):
                self.advance(())
                if self.ended:
                    raise UserError(
                        f"{self.project.main.name} ended before its match began{f', as {objection}' if waited else ''}"
                    )
                if not self.events.has_looked:
                    continue
                if not (objection := objection_to(self.variables)):
                    return
                waited += 1
                if waited % _FRAMES_BETWEEN_TAPS == 0:
                    self.events.taps.extend(self._taps)
        raise UserError(
            f"After {_MOST_TITLE_FRAMES:,} frames of {self.project.main.name}, its match had not begun, "
            f"as {objection}. `begin` lists the keys that get past a title screen"
        )

    def advance(self, keys: Keys) -> None:
        """Run to the next frame, with these keys down."""
        self.events.next_frame(keys)
        if self._opens_files:
            self._resume_in_its_surroundings()
            return
        try:
            self._greenlet.switch()
        finally:
            if self._opens_files or self.importer.displaced:  # It has imported something in this frame.
                self._restore("")

    def _resume_in_its_surroundings(self) -> None:
        outside = "" if self._is_inside else self._enter_folder()
        if self._generators:
            self._outer_generators = installed()
            self._generators.enter()
        self._files.enter()
        try:
            self._greenlet.switch()
        finally:
            self._restore(outside)

    def _restore(self, outside: str) -> None:
        self._files.leave()
        if self._generators:
            self._generators.leave()
            install(*self._outer_generators)
        if outside:
            self._leave_folder(outside)
        self.importer.withdraw()

    def close(self) -> None:
        """Unwind the script, as a paused greenlet is never collected. One that catches everything is left."""
        outer, active.run = active.run, self
        self._files.enter()  # It may save its high score on the way out.
        for _ in range(3):
            if self._greenlet:
                with contextlib.suppress(Exception, surfaces.NeedsPixels):
                    self._greenlet.throw()
        self._files.leave()
        active.run = outer

    def current_folder(self) -> str:
        return os.getcwd() if self._is_inside else self._folder  # noqa: PTH109

    def flip(self, *_: object, **__: object) -> None:
        self._stalls = 0
        self.variables(sys._getframe(1))
        self._resume_caller()

    def set_mode(self, size: Sequence[int] = (0, 0), flags: int = 0, *_: object, **__: object) -> object:
        """As in pygame, a second call gives the same object."""
        if flags & pygame.OPENGL:
            raise UserError("from_pygame cannot play a script that draws with OpenGL")
        size = tuple(int(given) or whole for given, whole in zip(size, modules.DESKTOP, strict=True))
        if not self.draws:
            self.importer.builtins[undrawn.SCREEN] = self.screen = self.screen or surfaces.unknown(size)
            vars(self.screen).update(vars(surfaces.unknown(size)), _clip=None)
        elif self.screen is None:
            self.screen = pygame.Surface(size, 0, 32)
        else:
            pygame.Surface.__init__(self.screen, size, 0, 32)
        return self.screen

    def _main(self) -> None:
        with contextlib.suppress(SystemExit):
            self.importer.run_main()
        self.ended = True
        self.variables()

    def _stall(self, is_busy: bool) -> None:
        """The script waits for a key without showing a frame. If no seat's key will do, the title's keys may."""
        self._stalls += 1
        if is_busy and self._stalls > _MOST_STALLS:
            raise UserError(
                "it waits here for a key that no seat has. Add it to `begin`, or let `outcome` end the match sooner"
            )
        if is_busy or self._stalls % _FRAMES_BETWEEN_TAPS == 0:
            self.events.taps.extend(self._taps)
        self.variables(sys._getframe(1))
        self._resume_caller()

    def _enter_folder(self) -> str:
        outside, self._is_inside = os.getcwd(), True  # noqa: PTH109
        os.chdir(self._folder)
        return outside

    def _leave_folder(self, outside: str) -> None:
        self._is_inside = False
        os.chdir(outside)

    @contextlib.contextmanager
    def _as_main(self) -> Iterator[None]:
        path, argv, outside = sys.path[:], sys.argv, self._enter_folder()
        sys.path.insert(0, self._folder)
        sys.argv = [str(self.project.main)]
        try:
            yield
        finally:
            self._folder = self.current_folder()
            self._leave_folder(outside)
            sys.path[:], sys.argv = path, argv

    def _library(self, name: str) -> ModuleType:
        self._opens_files |= name not in _OPEN_NO_FILES
        if name in _OPEN_NO_FILES or greenlet.getcurrent() is not self._greenlet:
            return self._module(name)
        self._files.leave()  # A library must not take the stand-ins for Python's own functions.
        try:
            return self._module(name)
        finally:
            self._files.enter()

    def _module(self, name: str) -> ModuleType:
        if name in modules.STAND_INS:
            return modules.STAND_INS[name](self)
        (outer, _, last), top = name.rpartition("."), name.partition(".")[0]
        if outer.startswith("pygame") and isinstance(
            own := vars(self.importer.import_module(outer)).get(last), ModuleType
        ):
            return own
        module = importlib.import_module(name)
        if top not in sys.stdlib_module_names and top != "pygame":
            if _draws_by_itself(name) and not self.draws:
                surfaces.need_pixels()
            if not self._generators:
                self._seed_global_generators()
        return module

    def _seed_global_generators(self) -> None:
        """Take them over in the middle of a frame. `advance` gives them back."""
        self._outer_generators, self._generators = installed(), OwnRandom()
        self._generators.enter()
        seed_global_random(self.seed, _STREAM)


@functools.cache
def _draws_by_itself(name: str) -> bool:
    """Whether a library has imported the real pygame, which takes no stand-ins."""
    parts = [module for key, module in list(sys.modules.items()) if f"{key}.".startswith(f"{name}.")]
    return any(getattr(module, "__dict__", {}).get("pygame") is pygame for module in parts)


def _print(*values: object, file: Any = None, **options: Any) -> None:
    """The terminal is spared, but a script may read back what it prints to a file."""
    if file not in (None, sys.stdout, sys.stderr):
        print(*values, file=file, **options)


def _no_input(_: object = "") -> str:
    raise UserError("from_pygame cannot answer a script that asks for input() in the terminal")
