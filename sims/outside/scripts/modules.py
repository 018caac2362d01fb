"""The modules that a script gets in place of pygame, `time`, `random` and a few more."""

import atexit
import contextlib
import datetime
import dbm
import functools
import importlib
import inspect
import os
import random
import shelve
import time
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Protocol

import pygame

from sims.errors import UserError
from sims.outside.scripts import sound, surfaces
from sims.outside.scripts.clock import Clock, Time
from sims.outside.scripts.events import Events
from sims.outside.scripts.project import Importer
from sims.outside.scripts.variables import Variables

Members = Mapping[str, object]

DESKTOP = (1920, 1080)  # for a script that fills the screen, whatever the machine has
_SHAPES = ["rect", "circle", "ellipse", "arc", "line", "lines", "aaline", "aalines", "polygon"]
_SHAPES += ["aacircle"] * hasattr(pygame.draw, "aacircle")
_RANDOM_METHODS = [name for name in random.__all__ if hasattr(random.Random, name)]


class Running(Protocol):
    """What the modules need of a `ScriptRun`."""

    seed: int
    draws: bool
    sounds: bool
    screen: Any
    time: Time
    events: Events
    importer: Importer
    variables: Variables

    def flip(self) -> None: ...
    def set_mode(self) -> object: ...
    def current_folder(self) -> str: ...


class _Active:
    run: Running | None = None  # whose code is running, or is being observed


active = _Active()


def found(file: Any) -> Any:
    """Return a path as the running script means it."""
    if active.run is None or not isinstance(file, str | os.PathLike):
        return file
    return os.path.join(active.run.current_folder(), file)  # noqa: PTH118  (pathlib is slow)


def _nothing(*args: object, **kwargs: object) -> None:
    pass


def _always(answer: object) -> Callable[..., object]:
    return lambda *args, **kwargs: answer


def _like(module: ModuleType, members: Members) -> ModuleType:
    """Return a copy of the module with these members replaced."""
    vars(copy := ModuleType(module.__name__)).update(vars(module), **members)
    return copy


def _inert(module: ModuleType, members: Members, stand_in: Callable[[str], object] = lambda _: _nothing) -> ModuleType:
    """Return a copy of the module in which all other functions are replaced too."""
    functions = [name for name, value in vars(module).items() if inspect.isroutine(value) and name[0] != "_"]
    return _like(module, {**{name: stand_in(name) for name in functions}, **members})


def _guarded(module: ModuleType, members: Members) -> ModuleType:
    """Return a copy of the module whose other functions ask for real surfaces."""

    def guard(name: str) -> Callable[..., object]:
        def call(*args: object, **kwargs: object) -> object:
            if any(isinstance(value, surfaces.Surface) for value in (*args, *kwargs.values())):
                surfaces.need_pixels()
            return getattr(module, name)(*args, **kwargs)

        return call

    return _inert(module, members, guard)


def _reading(module: ModuleType, prefix: str) -> Members:
    return {
        name: surfaces.reading(value)
        for name, value in vars(module).items()
        if name.startswith(prefix) and callable(value)
    }


class Sprite(pygame.sprite.Sprite):
    """pygame-ce makes these properties, which take as long as a tenth of a small game's frame."""

    image: Any = None
    rect: Any = None


class DirtySprite(Sprite, pygame.sprite.DirtySprite):
    pass


class Group(pygame.sprite.Group):
    def draw(self, surface: pygame.Surface, *args: Any, **kwargs: Any) -> list[pygame.FRect | pygame.Rect]:
        return [] if surfaces.is_unknown(surface) else super().draw(surface, *args, **kwargs)


def _collide_mask(left: Any, right: Any) -> tuple[int, int] | None:
    first, second = (each.mask if hasattr(each, "mask") else surfaces.mask_of(each.image) for each in (left, right))
    return first.overlap(second, (right.rect[0] - left.rect[0], right.rect[1] - left.rect[1]))


@functools.cache
def _undrawn() -> dict[str, object]:
    """Return the members of pygame that work on stand-ins for surfaces."""
    gfxdraw = importlib.import_module("pygame.gfxdraw")
    quick = {f"_unread_{name}": staticmethod(surfaces.unread(getattr(pygame.draw, name))) for name in _SHAPES}
    draw = _guarded(pygame.draw, {name: surfaces.drawing(getattr(pygame.draw, name)) for name in _SHAPES})
    draw.__class__ = type("module", (ModuleType,), quick)
    lenders = ("pixels2d", "pixels3d", "pixels_alpha")
    views = {name: surfaces.lending(getattr(pygame.surfarray, name)) for name in lenders}
    groups = dict.fromkeys(("Group", "RenderPlain", "RenderClear"), Group)
    return {
        "Surface": surfaces.Surface,
        "SurfaceType": surfaces.Surface,
        "surface": _like(pygame.surface, {"Surface": surfaces.Surface, "SurfaceType": surfaces.Surface}),
        "PixelArray": surfaces.lending(pygame.PixelArray),
        "draw": draw,
        "gfxdraw": _inert(gfxdraw, {}, lambda name: surfaces.unread(getattr(gfxdraw, name))),
        "transform": _guarded(
            pygame.transform, {**surfaces.transforms(), **_reading(pygame.transform, "average_color")}
        ),
        "mask": _guarded(pygame.mask, {"from_surface": surfaces.mask_of, **_reading(pygame.mask, "from_threshold")}),
        "surfarray": _guarded(pygame.surfarray, {**_reading(pygame.surfarray, "array"), **views}),
        "pixelcopy": _guarded(pygame.pixelcopy, {}),
        "sprite": _like(
            pygame.sprite, {**groups, "Sprite": Sprite, "DirtySprite": DirtySprite, "collide_mask": _collide_mask}
        ),
    }


@functools.cache
def _absent() -> dict[str, ModuleType]:
    """Return the modules for devices that a match does not have, to be completed by each match."""
    display = {
        "get_init": _always(True), "get_active": _always(True), "get_caption": _always(("", "")),
        "get_desktop_sizes": _always([DESKTOP]), "list_modes": _always([DESKTOP]), "mode_ok": _always(32),
        "Info": _always(SimpleNamespace(current_w=DESKTOP[0], current_h=DESKTOP[1], bitsize=32)),
        "get_num_displays": _always(1), "get_current_refresh_rate": _always(60), "get_driver": _always("dummy"),
    }  # fmt: skip
    key = {"name": pygame.key.name, "key_code": _key_code, "get_focused": _always(True)}
    mouse = {"get_rel": _always((0, 0)), "get_focused": _always(True), "set_cursor": _nothing}
    mixer = {"Channel": sound.Channel, "music": _inert(pygame.mixer.music, {}, sound.silenced)}
    return {
        "display": _inert(pygame.display, display),
        "event": _inert(pygame.event, {"Event": pygame.event.Event, "event_name": pygame.event.event_name}),
        "key": _inert(pygame.key, key),
        "mouse": _inert(pygame.mouse, mouse),
        "joystick": _inert(pygame.joystick, {"get_count": _always(0), "Joystick": _no_joystick}),
        "mixer": _inert(pygame.mixer, mixer, sound.silenced),
        "image": _guarded(pygame.image, _reading(pygame.image, "to")),
    }


def _key_code(name: str) -> int:
    surfaces.ensure_display()
    return pygame.key.key_code(name)


def _no_joystick(_: int) -> None:
    raise pygame.error("Invalid joystick device number")


def _pygame(run: Running) -> ModuleType:
    own, events, absent = run.time, run.events, _absent()
    clock = type("Clock", (Clock,), {"__init__": lambda self: Clock.__init__(self, own)})
    timing = {"get_ticks": own.get_ticks, "wait": own.wait, "delay": own.wait, "set_timer": events.set_timer}
    queue = ["get", "poll", "wait", "peek", "clear", "post", "pump", "custom_type"]
    queue += ["set_blocked", "set_allowed", "get_blocked"]
    keys = ["get_pressed", "get_just_pressed", "get_just_released", "get_mods", "set_repeat", "get_repeat"]
    mouse = {
        "get_pos": events.mouse_position, "get_pressed": events.mouse_buttons,
        "get_just_pressed": events.mouse_just_pressed, "get_just_released": events.mouse_just_released,
    }  # fmt: skip
    screen = {"flip": run.flip, "update": run.flip, "set_mode": run.set_mode, "get_surface": lambda: run.screen}
    screen["get_window_size"] = lambda: run.screen and run.screen.get_size()
    members: dict[str, object] = {
        "init": _always((5, 0)), "quit": _nothing, "get_init": _always(True), "Clock": clock,
        "time": _like(pygame.time, {**timing, "Clock": clock}),
        "display": _like(absent["display"], screen),
        "event": _like(absent["event"], {name: getattr(events, name) for name in queue}),
        "key": _like(absent["key"], {name: getattr(events, name) for name in keys}),
        "mouse": _like(absent["mouse"], mouse),
        "joystick": absent["joystick"],
        **({} if run.draws else _undrawn()),
        **_assets(run.draws, run.sounds),
    }  # fmt: skip
    return _like(pygame, members)


@functools.cache
def _assets(draws: bool, sounds: bool) -> dict[str, object]:
    """Return the members of pygame that load files, which they look for in the script's folder."""

    def load(file: object, namehint: str = "") -> object:
        if not isinstance(path := found(file), str):
            return pygame.image.load(path, namehint) if draws else surfaces.need_pixels()
        return surfaces.pixels(surfaces.load(path)).copy() if draws else surfaces.load(path)

    def font_file(name: object) -> object:
        return name if name == pygame.font.get_default_font() else found(name)

    class Font(pygame.font.Font if draws else surfaces.Font):  # type: ignore[misc]
        def __init__(self, filename: object = None, size: int = 20):
            pygame.font.init()
            super().__init__(font_file(filename), size)

    def system_font(name: object, size: int, bold: bool = False, italic: bool = False) -> object:
        pygame.font.init()
        args: Any = (name, size, bold, italic)
        return pygame.font.SysFont(*args) if draws else surfaces.Font.of(pygame.font.SysFont, *args)

    class Sound(pygame.mixer.Sound if sounds else sound.Sound):  # type: ignore[misc]
        def __init__(self, file: object = None, **others: object):
            super().__init__(*[] if file is None else [found(file)], **others)

    def load_music(filename: object, namehint: str = "") -> None:
        pygame.mixer.music.load(found(filename), namehint)

    mixer = _absent()["mixer"]
    if sounds:
        music = _like(pygame.mixer.music, {"load": load_music})
        mixer = _like(pygame.mixer, {"music": music, "init": _nothing, "pre_init": _nothing, "quit": _nothing})
    fonts = {"Font": Font, "SysFont": system_font, "quit": _nothing}
    return {
        "Font": Font,
        "Sound": Sound,
        "font": _like(pygame.font, fonts),
        "image": _like(_absent()["image"], {"load": load, "save": _nothing}),
        "mixer": _like(mixer, {"Sound": Sound}),
        "sndarray": _like(pygame.sndarray, {} if sounds else {"make_sound": lambda array: Sound()}),
    }


def _time(run: Running) -> ModuleType:
    members = {"time": run.time.time, "time_ns": run.time.time_ns, "sleep": run.time.sleep}
    for name in ("monotonic", "perf_counter", "process_time"):
        members |= {name: run.time.monotonic, f"{name}_ns": run.time.monotonic_ns}
    return _like(time, members)


def _datetime(run: Running) -> ModuleType:
    class Moment(datetime.datetime):
        @classmethod
        def now(cls, tz: datetime.tzinfo | None = None) -> "Moment":
            return cls.fromtimestamp(run.time.time(), tz or datetime.UTC).replace(tzinfo=tz)

        today = utcnow = now

    return _like(datetime, {"datetime": Moment})


def _random(run: Running) -> ModuleType:
    seeds = random.Random(run.seed)

    class Random(random.Random):
        def seed(self, a: Any = None, version: int = 2) -> None:
            super().seed(seeds.getrandbits(64) if a is None else a, version)

    own = Random()
    members = {name: getattr(own, name) for name in _RANDOM_METHODS}
    return _like(random, {**members, "Random": Random, "SystemRandom": Random})


def _asyncio(run: Running) -> ModuleType:
    """Games for the web have their loop in one coroutine."""

    async def sleep(delay: float, result: object = None) -> object:
        run.time.sleep(delay)
        return result

    def run_coroutine(main: Coroutine[object, None, object], **_: object) -> object:
        try:
            main.send(None)
        except StopIteration as end:
            return end.value
        raise UserError("from_pygame can play a script that awaits only asyncio.sleep")

    return _like(importlib.import_module("asyncio"), {"sleep": sleep, "run": run_coroutine})


def _threading(run: Running) -> ModuleType:
    class Thread:
        def __init__(self, *args: object, **kwargs: object):
            pass

        def start(self) -> None:
            raise UserError("from_pygame cannot play a script that starts a thread, as no match would repeat itself")

    class Timer:
        def __init__(self, interval: float, function: Callable[..., object], args: Any = None, kwargs: Any = None):
            self._millis, self._ring = max(1, 1000 * interval), functools.partial(function, *args or (), **kwargs or {})

        def start(self) -> None:
            run.events.schedule(self, self._millis, 1, self._ring)

        def cancel(self) -> None:
            run.events.schedule(self, 0, 1, self._ring)

    return _like(importlib.import_module("threading"), {"Thread": Thread, "Timer": Timer})


def _atexit(run: Running) -> ModuleType:
    """A match never exits. What it registered would run when evoduel does, and could write to the user's files."""
    return _like(atexit, {"register": lambda function, *args, **kwargs: function})


def _shelve(run: Running) -> ModuleType:
    """Shelves are kept in memory, as a real one writes to its files whenever it is collected."""
    shelves: dict[str, dict[bytes, bytes]] = {}

    def open_shelf(filename: str, flag: str = "c", protocol: int | None = None, writeback: bool = False) -> object:
        if (path := found(filename)) not in shelves:
            shelves[path] = {}
            with contextlib.suppress(*dbm.error), dbm.open(path) as stored:
                shelves[path] = dict(stored)  # type: ignore[arg-type]
        return shelve.Shelf(shelves[path], protocol, writeback)

    return _like(shelve, {"open": open_shelf})


def _importlib(run: Running) -> ModuleType:
    return _like(importlib, {"import_module": run.importer.import_module})


STAND_INS: dict[str, Callable[[Running], ModuleType]] = {
    "pygame": _pygame, "time": _time, "datetime": _datetime, "random": _random, "asyncio": _asyncio,
    "threading": _threading, "importlib": _importlib, "atexit": _atexit, "shelve": _shelve,
}  # fmt: skip


def _match_clock(module: ModuleType, name: str, own: str) -> Callable[[], float]:
    return lambda: getattr(active.run.time, own)() if active.run else getattr(module, name)()


def share_clock(names: dict[str, Any]) -> None:
    """Make the clocks in a game file, and in its helpers, tell the time of the match that is being observed."""
    ticks = _match_clock(pygame.time, "get_ticks", "get_ticks")
    own = {"time": "time", "monotonic": "monotonic", "perf_counter": "monotonic"}
    timers = {name: _match_clock(time, name, method) for name, method in own.items()}
    pygame_time = _like(pygame.time, {"get_ticks": ticks})
    swaps = {
        id(pygame): _like(pygame, {"time": pygame_time, "__getattr__": functools.partial(getattr, pygame)}),
        id(pygame.time): pygame_time,
        id(pygame.time.get_ticks): ticks,
        id(time): _like(time, timers),
        **{id(getattr(time, name)): timer for name, timer in timers.items()},
    }
    folder, found = Path(names.get("__file__") or "").parent, [names]
    for namespace in found:
        namespace |= {name: swaps[id(value)] for name, value in namespace.items() if id(value) in swaps}
        homes = [vars(value) for value in namespace.values() if inspect.ismodule(value)]
        homes += [value.__globals__ for value in namespace.values() if inspect.isfunction(value)]
        for home in homes:
            if home.get("__file__") and Path(home["__file__"]).parent == folder and all(home is not n for n in found):
                found.append(home)
