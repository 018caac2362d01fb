"""Running a user's Python: with `random` and `numpy.random` to itself, and stopped if it hangs.

with guard():
    caller.enter()
    ...  # the user's function
    caller.leave()
"""

import contextlib
import ctypes
import os
import queue
import signal
import sys
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent import futures
from types import TracebackType
from typing import Protocol, TypeVar

from sims.errors import UserError
from sims.generators import seed_new_generators
from sims.global_random import Installed, OwnRandom, install, installed

HANG_VARIABLE = "EVODUEL_HANG_SECONDS"
_HANG_SECONDS, _CHECKS = 15.0, 15
_DEBUGGERS = ("bdb.py", "pydevd.py")
_WAKE = getattr(signal, "SIGURG", None)  # ignored unless handled, and otherwise of use to raw sockets only

Result = TypeVar("Result")


def hang_seconds() -> float:
    """Return how long one call of a user's function may take."""
    text = os.environ.get(HANG_VARIABLE) or _HANG_SECONDS
    try:
        if 0 < float(text) <= 1e6:
            return float(text)
    except ValueError:
        pass
    raise UserError(f"{HANG_VARIABLE} must be a number of seconds, above 0 and up to 1000000, not '{text}'.")


class Hung(BaseException):
    """Raised inside a function that takes too long. It is no Exception, so that the user's code does not catch it."""

    def __str__(self) -> str:
        return f"stopped after {hang_seconds():g} seconds in one call. If it needs longer, set {HANG_VARIABLE}"


FAILURES = (Exception, SystemExit, Hung)


class Blamer(Protocol):
    def blame(self, error: BaseException) -> UserError: ...


class Caller(OwnRandom, ABC):
    """One match's caller of a user's functions. It has generators of its own, so matches can take turns."""

    @abstractmethod
    def blame(self, error: BaseException) -> UserError:
        """Return the message for an error in the call that is under way."""

    def enter(self) -> None:
        """Give the global generators this caller's state."""
        _guard.watch(self)
        super().enter()


class _Guard:
    """Lets one thread at a time use the global generators, puts them back afterwards, and watches for a hang."""

    def __init__(self) -> None:
        self.caller: Blamer | None = None
        self.calls = 0
        self.stuck: UserError | None = None  # for a call that not even `Hung` has ended
        self._lock, self._thread, self._watching = threading.RLock(), 0, False
        self._outer: list[tuple[Installed, Blamer | None]] = []

    def __enter__(self) -> None:
        if getattr(threading.current_thread(), "unwanted", False):
            raise futures.CancelledError
        if not self._watching:
            self._start_watching()
        self._lock.acquire()
        self._thread = threading.get_ident()
        self.calls += 1
        self._outer.append((installed(), self.caller))

    def __exit__(self, *_: object) -> None:
        generators, self.caller = self._outer.pop()
        install(*generators)
        self.stuck = None
        self._lock.release()

    def watch(self, caller: Blamer) -> None:
        """Note that a new call begins, and who can say where it hangs."""
        self.caller = caller
        self.calls += 1

    def is_held(self) -> bool:
        """Return whether this thread is inside it."""
        return bool(self._outer) and self._thread == threading.get_ident()

    def _start_watching(self) -> None:
        hang_seconds()
        self._watching = True
        if _WAKE and threading.current_thread() is threading.main_thread() and not signal.getsignal(_WAKE):
            signal.signal(_WAKE, _wake)
        threading.Thread(target=self._watch, name="evoduel-watchdog", daemon=True).start()

    def _watch(self) -> None:
        """Counts its own checks and not the clock, which runs on while the process is suspended."""
        call, checks, seconds = (0, self.caller), 0, hang_seconds()
        while _guard is self:
            time.sleep(seconds / _CHECKS)
            before, call = call, (self.calls, self.caller)
            checks = checks + 1 if self._outer and call == before else 0
            if checks < _CHECKS or not (frame := sys._current_frames().get(self._thread)):
                continue
            stack = list(traceback.walk_stack(frame))
            if any(frame.f_code.co_filename.endswith(_DEBUGGERS) for frame, _ in stack):
                checks = 0
            elif checks > _CHECKS + 1 and self.caller and self._thread != threading.main_thread().ident:
                trace = None
                for frame, line in stack:
                    trace = TracebackType(trace, frame, frame.f_lasti, line)
                self.stuck = self.caller.blame(Hung().with_traceback(trace))
            elif call == (self.calls, self.caller):
                _raise_hung_in(self._thread)
                if _WAKE and self._thread == threading.main_thread().ident and signal.getsignal(_WAKE) is _wake:
                    signal.pthread_kill(self._thread, _WAKE)


def _raise_hung_in(thread: int) -> None:
    """Python 3.11 keeps one flag for all threads' pending exceptions, and traced code spins while it is set.

    A thread that never wakes would leave it so. Taking one here clears it, and the other thread sets it on waking.
    """
    with contextlib.suppress(Hung):
        for each in (thread, threading.get_ident()):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(each), ctypes.py_object(Hung))


def _wake(*_: object) -> None:
    """A thread that sleeps or waits gets `Hung` only once it runs some Python, such as this signal handler."""


_guard = _Guard()
seed_new_generators(lambda: _guard.is_held())


def guard() -> _Guard:
    """Return the context in which a user's functions are called."""
    return _guard


class _Thread(threading.Thread):
    """Does one job after another, as a pygame script can only be resumed in the thread that started it."""

    def __init__(self) -> None:
        super().__init__(name="evoduel-python", daemon=True)
        self.unwanted, self.jobs = False, queue.SimpleQueue[Callable[[], None]]()
        self.start()

    def run(self) -> None:
        while not self.unwanted:
            self.jobs.get()()


_idle_threads: list[_Thread] = []


def watched(
    work: Callable[[], Result], waiting: Callable[[], None] = lambda: None, stop: Callable[[], None] = lambda: None
) -> Result:
    """Return `work()`, machine code that calls a user's Python, from a thread that can be left behind if it hangs.

    Ctrl-C cannot cross machine code, so it has to arrive in another thread too. `work` fails at its next `guard()`
    after that, or after `waiting`, which is called now and then, has raised. `stop` can end it sooner.
    """
    future: futures.Future[Result] = futures.Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    try:
        thread = _idle_threads.pop()
    except IndexError:
        thread = _Thread()
    try:
        thread.jobs.put(run)
        while futures.wait([future], 0.1).not_done:
            if error := _guard.stuck:
                install(*_guard._outer[0][0])
                _renew()
                raise error
            waiting()
    except BaseException:
        thread.unwanted = True
        stop()
        futures.wait([future], 1)
        raise
    _idle_threads.append(thread)
    return future.result()


def _renew() -> None:
    global _guard
    _guard = _Guard()
    _idle_threads.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew)
