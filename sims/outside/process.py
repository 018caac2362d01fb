"""A program that evoduel has started: the end of its output is kept, and nothing of it outlives evoduel."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from sims.errors import UserError

_KEPT_BYTES, _SHOWN_LINES, _LINE_LENGTH = 16_384, 20, 200
_TRACEBACK = b"stack traceback:"
_CONTROL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# It leads the program's process group, and kills that when its input closes, which happens however evoduel ends.
_GUARD = ("/bin/sh", "-c", "read line; kill -s KILL 0")


class Process:
    """It has a process group of its own, so Ctrl-C does not reach it while evoduel saves."""

    def __init__(self, command: Sequence[str], folder: Path | None):
        self._output, self._guard = b"", None
        self.tracebacks = 0  # how many errors Lua has printed
        if sys.platform == "win32":
            self._stream, output = os.pipe()
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        else:
            self._stream, output = os.openpty()  # Into a pipe it would buffer its last lines, and lose them in a crash.
            self._guard = subprocess.Popen(
                _GUARD, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, process_group=0
            )
            apart = {"process_group": self._guard.pid}
        try:
            self._child = subprocess.Popen(  # type: ignore[call-overload]
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **apart
            )
        except OSError as error:
            os.close(self._stream)
            if self._guard:
                self._guard.communicate()
            place = (
                f" in '{folder or Path.cwd()}'" if os.sep in command[0] and not Path(command[0]).is_absolute() else ""
            )
            raise UserError(
                f"Cannot start the program '{command[0]}'{place}: {error.strerror}. Check from_program's command."
            ) from error
        finally:
            os.close(output)
        self._reader = threading.Thread(target=self._read, name="evoduel-output", daemon=True)
        self._reader.start()

    def ending(self, wait: float = 0) -> str | None:
        """Return how it ended, in words, or None if it still runs after so many seconds."""
        try:
            status = self._child.wait(wait)
        except subprocess.TimeoutExpired:
            return None
        return f"exited with status {status}" if status >= 0 else f"crashed ({signal.strsignal(-status)})"

    def kill(self) -> None:
        """End it, together with every process that it started."""
        if self._guard:
            self._guard.communicate()
        elif self._child.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(self._child.pid)], capture_output=True, check=False)
        self._child.kill()  # It may have left the group.
        self._child.wait()
        self._reader.join(1)

    def last_output(self) -> str:
        """Return the last lines that it printed, for the end of a message."""
        lines = _CONTROL_CODES.sub("", self._output.decode(errors="replace")).splitlines()
        shown = [f"\n    {line[:_LINE_LENGTH]}" for line in lines if line.strip()][-_SHOWN_LINES:]
        return f"The end of its output:{''.join(shown)}" if shown else "It printed nothing."

    def _read(self) -> None:
        with os.fdopen(self._stream, "rb", 0) as stream, contextlib.suppress(OSError):
            while chunk := stream.read(65_536):
                self.tracebacks += (self._output[1 - len(_TRACEBACK) :] + chunk).count(_TRACEBACK)
                self._output = (self._output + chunk)[-_KEPT_BYTES:]
