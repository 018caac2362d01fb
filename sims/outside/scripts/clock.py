"""A match's time, which passes only when the script waits or shows a frame."""

import math

MILLISECOND, SECOND = 10**6, 10**9

FRAME = math.ceil(SECOND / 60)  # for a script that never waits
_FRAMES_A_TICK = 16  # One that does wait may update the display several times in between.
_EPOCH = 1_700_000_000
_BUSY_READS = 10_000  # So many looks at the clock within one frame are a loop that waits for it.


class Time:
    """Its methods stand in for those of `pygame.time` and `time`."""

    def __init__(self, seed: int):
        self.now = 0  # in nanoseconds
        self._epoch = _EPOCH + seed  # A script may seed `random` from the date.
        self.reads = 0  # in this frame
        self.free_frames = 3  # how many more may be shown before time passes by itself

    def get_ticks(self) -> int:
        self.reads += 1
        if self.reads > _BUSY_READS:
            self.now += MILLISECOND
        return self.now // MILLISECOND

    def monotonic_ns(self) -> int:
        self.get_ticks()
        return self.now

    def monotonic(self) -> float:
        return self.monotonic_ns() / SECOND

    def time(self) -> float:
        return self._epoch + self.monotonic()

    def time_ns(self) -> int:
        return self._epoch * SECOND + self.monotonic_ns()

    def wait(self, milliseconds: int) -> int:
        self.sleep((waited := max(0, int(milliseconds))) / 1000)
        return waited

    def sleep(self, seconds: float) -> None:
        if seconds > 0:
            self.now, self.free_frames = self.now + round(seconds * SECOND), _FRAMES_A_TICK


class Clock:
    """Stands in for `pygame.time.Clock`."""

    def __init__(self, time: Time):
        self._time, self._last, self._passed, self._fps = time, time.now, 0, 0.0

    def tick(self, framerate: float = 0) -> int:
        time, last = self._time, self._last
        if framerate > 0:
            time.free_frames, due = _FRAMES_A_TICK, last - int(-SECOND // framerate)
            if time.now < due:
                time.now = due
        self._last = now = time.now
        self._passed = passed = now // MILLISECOND - last // MILLISECOND
        self._fps = SECOND / (now - last) if now > last else self._fps
        return passed

    tick_busy_loop = tick

    def get_time(self) -> int:
        return self._passed

    def get_rawtime(self) -> int:
        return 0

    def get_fps(self) -> float:
        return self._fps
