"""Ctrl-C while code compiles. An exception in the middle of a call into LLVM, or out of it, can crash the process."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

from numba.core import event

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class _Passes(event.Listener):
    def __init__(self, callback: Callable[[], None]):
        self._callback, self._thread = callback, threading.current_thread()

    def on_start(self, _: event.Event) -> None:
        if threading.current_thread() is self._thread:
            self._callback()

    def on_end(self, _: event.Event) -> None:
        pass


def between_passes(callback: Callable[[], None]) -> contextlib.AbstractContextManager[object]:
    """Inside this, `callback` is called before each compiler pass that this thread runs."""
    return event.install_listener("numba:run_pass", _Passes(callback))


@contextlib.contextmanager
def signals_deferred() -> Iterator[None]:
    """Inside this, a signal's handler runs only between two compiler passes, or at the end."""
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {int(n): handler for n in _SIGNALS if is_main and callable(handler := signal.getsignal(n))}
    arrived: list[int] = []

    def deliver() -> None:
        while arrived:
            number = arrived.pop(0)
            handlers[number](number, None)

    try:
        for number in handlers:
            signal.signal(number, lambda number, _: arrived.append(number))
        with between_passes(deliver):
            yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        deliver()
