"""Ctrl-C and SIGTERM: finish the generation if that is quick, and otherwise break it off."""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Self

GRACE_SECONDS = 0.6
_POLL_SECONDS = 0.25

Handler = Callable[[int, FrameType | None], object] | int | None


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Inside this, both SIGTERM and Ctrl-C raise KeyboardInterrupt.

    While code compiles, a signal may arrive in a callback from LLVM, which drops the exception. The signal is then sent
    again. An extension module that is being imported may raise another error instead, which is turned back too.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    resends: list[threading.Timer] = []
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def dropped(report: "sys.UnraisableHookArgs") -> None:
        if not issubclass(report.exc_type, KeyboardInterrupt):
            hook(report)
            return
        resends.append(threading.Timer(0.02, _thread.interrupt_main, [signal.SIGTERM]))
        resends[-1].start()

    numbers = [signal.SIGTERM, *[signal.SIGINT] * (signal.getsignal(signal.SIGINT) is signal.default_int_handler)]
    hook, sys.unraisablehook = sys.unraisablehook, dropped
    previous = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    except Exception as error:
        if received:
            raise KeyboardInterrupt from error
        raise
    finally:
        for timer in resends:
            timer.cancel()
        sys.unraisablehook = hook
        _restore(previous)


def _restore(handlers: Mapping[signal.Signals, Handler]) -> None:
    for number, handler in handlers.items():
        signal.signal(number, signal.SIG_DFL if handler is None else handler)


class StopSignals:
    """While this is entered, a signal sets `requested`. A second one raises, as does waiting too long."""

    def __init__(self) -> None:
        self.requested = False
        self.overdue = False  # whether it was the clock that asked, and no signal
        self._ended = threading.Event()
        self._watchdog: threading.Thread | None = None
        self._shielded = False
        self._previous: dict[signal.Signals, Handler] = {}
        self._timer = threading.Timer(GRACE_SECONDS, _thread.interrupt_main)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):  # a closed terminal; Windows' Ctrl-Break
                number = getattr(signal, name, None)
                if number and not (name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN):  # as by nohup
                    self._previous[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        self._shielded = True
        self._ended.set()
        if self._watchdog:
            self._watchdog.join()
        self._timer.cancel()
        _restore(self._previous)

    def request_when(self, is_overdue: Callable[[], bool]) -> None:
        """Act as on a signal once `is_overdue()`, which another thread asks now and then."""

        def watch() -> None:
            while not (self._ended.wait(_POLL_SECONDS) or self.requested):
                if is_overdue():
                    self.overdue = True
                    return _thread.interrupt_main(signal.SIGTERM)

        if self._previous:  # Only the main thread can be interrupted.
            self._watchdog = threading.Thread(target=watch, daemon=True)
            self._watchdog.start()

    @contextlib.contextmanager
    def shielded(self) -> Iterator[None]:
        """Let a save finish."""
        self._shielded = True
        try:
            yield
        finally:
            self._shielded = False

    def _handle(self, *_: object) -> None:
        if not self.requested:
            self.requested = True
            self._timer.start()
        elif not self._shielded:
            raise KeyboardInterrupt
