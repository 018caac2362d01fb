"""Ctrl-C and SIGTERM: finish the generation if that is quick, and otherwise break it off."""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any, Self

GRACE_SECONDS = 0.6


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Inside this, SIGTERM is as good as Ctrl-C, and neither is lost.

    While code compiles, a signal tends to arrive in a callback from LLVM, which drops its exception. It is sent again.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    resends: list[threading.Timer] = []

    def dropped(report: Any) -> None:
        if not issubclass(report.exc_type, KeyboardInterrupt):
            return hook(report)
        resends.append(threading.Timer(0.02, _thread.interrupt_main, [signal.SIGTERM]))
        resends[-1].start()

    hook, sys.unraisablehook = sys.unraisablehook, dropped
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        for timer in resends:
            timer.cancel()
        sys.unraisablehook = hook
        signal.signal(signal.SIGTERM, signal.SIG_DFL if handler is None else handler)


class StopSignals:
    """While this is entered, a signal sets `requested`. A second one, or the end of the grace, raises."""

    def __init__(self) -> None:
        self.requested = False
        self._shielded = False
        self._previous: dict[Any, Any] = {}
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
        self._timer.cancel()
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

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
