"""Runs the real game, with an opponent that presses one seat's keys. An exported launcher holds a copy of this file."""

import argparse
import math
import os
import random
import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any

import pygame

from sims.outside.scripts.keyboard import key_events
from sims.outside.scripts.variables import Variables

_TAPS = (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN)
_STILL_FRAMES = 10  # Once a match is decided, a scene that stands still for so long is taken for a menu.


class WithKeys:
    """The keys that are really down, and these too."""

    def __init__(self, real: Sequence[bool], keys: Sequence[int]):
        self._real, self._keys = real, keys

    def __getitem__(self, key: int) -> bool:
        return key in self._keys or self._real[key]

    def __iter__(self) -> Iterator[bool]:
        return iter([*tuple.__iter__(self._real), bool(self._keys)])  # type: ignore[arg-type]


class Opponent:
    """Decides after each frame that the script shows. `game` holds the arguments of `from_pygame`."""

    def __init__(self, game: SimpleNamespace, keys: Sequence[int], seat: int, agent: Callable[[], Any], folder: Path):
        self._game, self._keys, self._seat, self._new_agent = game, keys, seat, agent
        self._variables, self._agent, self._noise = Variables(str(folder)), agent(), random.Random()
        self._down: tuple[int, ...] = ()
        self._before: tuple[int, ...] = ()
        self._seen, self._still, self._was_decided = "", 0, False
        self.failure: Exception | None = None  # why it has seen nothing so far
        self._taps = game.taps  # The title screen is the person's, so it waits for so many keys or clicks.

    def install(self) -> None:
        for name in ("flip", "update"):
            setattr(pygame.display, name, self._after(getattr(pygame.display, name)))
        for name in ("get", "poll", "wait"):
            setattr(pygame.event, name, self._counting(getattr(pygame.event, name)))
        self._add("get_pressed", lambda: self._down)
        self._add("get_just_pressed", lambda: [key for key in self._down if key not in self._before])
        self._add("get_just_released", lambda: [key for key in self._before if key not in self._down])

    def _add(self, name: str, keys: Callable[[], Sequence[int]]) -> None:
        if real := getattr(pygame.key, name, None):
            setattr(pygame.key, name, lambda: WithKeys(real(), keys()))

    def _counting(self, read: Callable[..., Any]) -> Callable[..., object]:
        def counted(*args: object, **kwargs: object) -> object:
            events = read(*args, **kwargs)
            for event in events if isinstance(events, list) else [events]:
                self._taps -= event.type in _TAPS
            return events

        return counted

    def _after(self, show: Callable[..., None]) -> Callable[..., None]:
        def shown(*args: object, **kwargs: object) -> None:
            show(*args, **kwargs)
            self._before, self._down = self._down, self._decide(sys._getframe(1))
            for event in key_events(self._before, self._down):
                pygame.event.post(event)

        return shown

    def _is_decided(self) -> bool:
        """The clock reads 0 meanwhile, as a time limit that was added for training does not end the real game."""
        real, pygame.time.get_ticks = pygame.time.get_ticks, int
        try:
            return bool(self._game.outcome(self._variables))
        finally:
            pygame.time.get_ticks = real

    def _decide(self, frame: FrameType) -> tuple[int, ...]:
        game, script = self._game, self._variables
        script(frame)
        if self._taps > 0 and pygame.event.peek(_TAPS, False):  # A script may leave all events unread.
            self._taps -= 1
        try:
            if self._taps > 0 or (game.ready and not game.ready(script)):
                return ()
            seen, is_decided = game.observe(script, self._seat), self._is_decided()
        except Exception as error:  # On a title screen, the match's variables are not there yet.
            self.failure = None if self._seen else error
            return ()
        self.failure = None
        if self._was_decided and not is_decided:
            self._agent = self._new_agent()
        self._still = self._still + 1 if repr(seen) == self._seen else 0
        self._seen, self._was_decided = repr(seen), is_decided
        if is_decided and self._still > _STILL_FRAMES:
            return ()
        buttons = self._agent.act(seen, self._noise.random(), *[self._seat] * game.seats_differ)
        return tuple(key for key, is_down in zip(self._keys, buttons, strict=False) if is_down)


class _Absent(ModuleType):
    """Stands in for evoduel's modules, of which `observe` and `outcome` need no more than a few constants."""

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *args, **kwargs: None


def _read_game(source: str, file: Path, constants: dict[str, dict[str, object]]) -> SimpleNamespace:
    """Run the game file that the opponent was trained with, and return what it gives to `from_pygame`."""
    game, known, path = SimpleNamespace(ready=None), set(sys.modules), sys.path[:]
    absent = {name: _Absent(name) for name in constants}
    for name, module in absent.items():
        vars(module).update(constants[name], __path__=[], __all__=[*constants[name], "AtMost", "Mirror"])
        vars(absent.get(name.rpartition(".")[0], module))[name.rpartition(".")[2]] = module
    vars(absent["sims.outside"])["from_pygame"] = lambda *_, **members: vars(game).update(members)
    vars(absent["sims"])["math"] = math
    vars(own := ModuleType("evoduel_game"))["__file__"] = str(file)
    sys.modules.update(absent, evoduel_game=own, **{"sims.math": math})
    sys.path.insert(0, str(file.parent))
    exec(compile(source, file.name, "exec"), vars(own))
    sys.path[:] = path
    for name in set(sys.modules) - known:  # The script imports its own files afresh.
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(file.parent / name.partition(".")[0])):
            del sys.modules[name]
    return game


def _imported(file: Path) -> Any:
    exec(compile(file.read_bytes(), file, "exec"), vars(module := ModuleType("opponent")))
    return module


def launch(
    script: str, player: str, game_file: str, source: str, constants: dict[str, dict[str, object]],
    keys: Sequence[Sequence[int]], taps: int, seats_differ: bool,
) -> None:  # fmt: skip
    """The paths are taken from the launcher's folder."""
    parser = argparse.ArgumentParser(description="Play the game against its trained opponent.")
    parser.add_argument("--opponent", choices=("first", "second"), default="second", help="whose keys it presses")
    options, rest = parser.parse_known_args()
    seat, here = int(options.opponent == "second"), Path(sys.argv[0]).resolve().parent
    main = (here / script).resolve()
    game = _read_game(source, (here / game_file).resolve(), constants)
    vars(game).update(taps=taps, seats_differ=seats_differ)
    (opponent := Opponent(game, keys[seat], seat, _imported(here / player).Agent, main.parent)).install()
    os.chdir(main.parent)
    sys.path.insert(0, str(main.parent))
    sys.argv = [str(main), *rest]
    try:
        runpy.run_path(str(main), run_name="__main__")
    finally:
        if opponent.failure:
            print(f"The opponent never played, as it could not observe the game: {opponent.failure}", file=sys.stderr)
