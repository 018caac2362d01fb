"""Finding the lines at which a game reads the clock or the system's entropy, and making its clock run fast."""

import contextlib
import datetime
import gc
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import NamedTuple, Self

from evo.jit.failures import is_users

_TIMERS = [
    name + unit for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time") for unit in ("", "_ns")
]
_WARPED = {*(f"time.{name}" for name in _TIMERS), "pygame.time.get_ticks", "datetime.now", "datetime.utcnow"}
_UNWARPED = {f"Clock.{name}" for name in ("tick", "tick_busy_loop", "get_time", "get_rawtime", "get_fps")}
_ENTROPY = {"posix.urandom", "nt.urandom"}


class Reading(NamedTuple):
    """A call by which something other than the seed can get into a match."""

    file: str
    line: int
    function: str

    @property
    def is_clock(self) -> bool:
        return self.function not in _ENTROPY

    @property
    def can_be_warped(self) -> bool:
        return self.function in _WARPED


@contextlib.contextmanager
def readings_noted() -> Iterator[list[Reading]]:
    """Fill the list with this thread's readings, in their order. Python runs several times slower meanwhile."""
    found: list[Reading] = []

    def profile(frame: FrameType, event: str, function: object) -> None:
        if event != "c_call":
            return
        module, name = getattr(function, "__module__", None), getattr(function, "__qualname__", "")
        name = f"{module}.{name}" if module else name
        while name in _ENTROPY and frame.f_back and not is_users(frame.f_code.co_filename):  # through `secrets`, say
            frame = frame.f_back
        if (name in _WARPED or name in _UNWARPED or name in _ENTROPY) and is_users(frame.f_code.co_filename):
            reading = Reading(frame.f_code.co_filename, frame.f_lineno, name)
            found.extend([] if reading in found else [reading])

    before, collects = sys.getprofile(), gc.isenabled()
    gc.disable()  # A library may time each collection, and that is not the game reading the clock.
    sys.setprofile(profile)
    try:
        yield found
    finally:
        sys.setprofile(before)
        if collects:
            gc.enable()


class WarpedClock:
    """Inside this, the clocks that a user's code reads are ahead by `seconds`, which the caller may raise.

    `namespaces` are the globals of the user's files, which may have imported a clock by name.
    """

    def __init__(self, namespaces: Iterable[dict[str, object]]):
        self.seconds = 0.0
        stand_ins = {id(datetime.datetime): self._datetime()}
        clocks = [(getattr(time, name), 10**9 if name.endswith("_ns") else 1.0) for name in _TIMERS]
        modules = [time, datetime]
        if (pygame := sys.modules.get("pygame.time")) is not None:
            clocks.append((pygame.get_ticks, 1000))
            modules.append(pygame)
        stand_ins |= {id(clock): self._ahead(clock, per_second) for clock, per_second in clocks}
        self._swaps = [
            (names, name, value, stand_ins[id(value)])
            for names in (*map(vars, modules), *namespaces)
            for name, value in list(names.items())
            if id(value) in stand_ins
        ]

    def __enter__(self) -> Self:
        for names, name, _, stand_in in self._swaps:
            names[name] = stand_in
        return self

    def __exit__(self, *_: object) -> None:
        for names, name, real, _stand_in in self._swaps:
            names[name] = real

    def _ahead(self, clock: Callable[[], float], per_second: float) -> object:
        def read() -> float:
            is_games = is_users(sys._getframe(1).f_code.co_filename)
            return clock() + type(per_second)(self.seconds * per_second) * is_games

        return read

    def _datetime(self) -> object:
        clock = self

        class Warped(datetime.datetime):
            @classmethod
            def now(cls, tz: datetime.tzinfo | None = None) -> Self:
                return super().now(tz) + datetime.timedelta(seconds=clock.seconds)

            @classmethod
            def utcnow(cls) -> Self:
                return cls.now(datetime.UTC).replace(tzinfo=None)

        return Warped
