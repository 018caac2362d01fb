"""The connection to one copy of a program. Whatever goes wrong there becomes one message, with its last output."""

import contextlib
import socket
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sims.errors import UserError, notice
from sims.outside import protocol
from sims.outside.process import Process
from sims.outside.protocol import BadMessage
from sims.user_code import guard

_HOST = "127.0.0.1"
_POLL_SECONDS = 0.1  # how soon Ctrl-C and a program's end are noticed
_ERROR_SECONDS = 3.0  # of silence after a traceback; LÖVE then shows an error screen, and waits
_EXIT_SECONDS = 1.0  # for a program to end by itself


class Launch(NamedTuple):
    """How to come by a program."""

    name: str
    command: tuple[str, ...]  # empty if the user starts it
    folder: Path | None
    copies: int
    port: int  # 0 for any that is free
    timeout: float


class Connection:
    """Starts the program at once. `accept` then waits for it."""

    def __init__(self, launch: Launch, seed: int):
        self._launch, self._received, self._chunk = launch, bytearray(), memoryview(bytearray(2**18))
        self._process: Process | None = None
        try:
            self._socket = socket.create_server((_HOST, launch.port))
        except OSError as error:
            raise UserError(
                f"Cannot listen on port {launch.port} for {launch.name}: {error.strerror}. Is another training running?"
            ) from error
        self._port = self._socket.getsockname()[1]
        self._socket.settimeout(_POLL_SECONDS)
        try:
            if launch.command:
                self._process = Process([*launch.command, f"--port={self._port}", f"--env_seed={seed}"], launch.folder)
        except BaseException:
            self._socket.close()
            raise

    def accept(self) -> None:
        if not self._process:
            notice(f"Waiting for {self._launch.name} on port {self._port}. Start the game now.")
        for _ in self._patience():
            with contextlib.suppress(TimeoutError):
                listener, self._socket = self._socket, self._socket.accept()[0]
                listener.close()
                self._socket.settimeout(_POLL_SECONDS)
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return
            if self._process and (ending := self._process.ending()):
                raise BadMessage(f"{ending} before it connected")
        given = f"the --port={self._port} that it is given" if self._process else f"port {self._port}"
        raise BadMessage(f"did not connect {self._too_late()}. It must connect to {_HOST}, on {given}")

    def send(self, message: bytes) -> None:
        rest = memoryview(protocol.framed(message))
        for _ in self._patience():
            try:
                if not (rest := rest[self._socket.send(rest) :]):
                    return
            except TimeoutError:
                pass
            except OSError:
                raise self._gone() from None
        raise BadMessage(f"hangs: it did not read a message {self._too_late()}")

    def receive(self, kind: str) -> protocol.Message:
        """Return the next message, which must be of this type."""
        for _ in self._patience():
            if (message := protocol.take_message(self._received)) is not None:
                return protocol.parsed(message, kind)
            try:
                count = self._socket.recv_into(self._chunk)
            except TimeoutError:
                if self._process and self._process.ending():  # A child of its own may hold the connection open.
                    raise self._gone() from None
                continue
            except OSError:
                count = 0
            if not count:
                raise self._gone()
            self._received += self._chunk[:count]
        what = f"sent {self._short_message()}, and no more" if self._received else f"hangs: it sent no '{kind}' message"
        raise BadMessage(f"{what} {self._too_late()}")

    def failure(self, problem: BadMessage) -> UserError:
        """End the program, and return the error for the user."""
        self.close()
        output = f" {self._process.last_output()}" if self._process else ""
        return UserError(f"The program of {self._launch.name} {problem}.{output}")

    def ask_to_end(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.send(protocol.framed(protocol.CLOSE))

    def close(self, patient: bool = False) -> None:
        try:
            if self._process and patient:
                self._process.ending(_EXIT_SECONDS)
        finally:
            if self._process:
                self._process.kill()
            self._socket.close()

    def _patience(self) -> Iterator[None]:
        """Yield until the time is up. A long gap counts as a short one, as evoduel may have been suspended."""
        waited, before, printed = 0.0, time.monotonic(), self._process and self._process.tracebacks
        while waited < self._launch.timeout:
            yield
            guard().calls += 1  # The program has a timeout of its own, and a better message.
            now = time.monotonic()
            waited, before = waited + min(now - before, 5 * _POLL_SECONDS), now
            if waited > _ERROR_SECONDS and self._process and self._process.tracebacks != printed:
                raise BadMessage("has stopped with an error")

    def _too_late(self) -> str:
        return f"within {self._launch.timeout:g} seconds (from_program's `timeout`)"

    def _short_message(self) -> str:
        if len(self._received) < 4:
            return f"a short message, of {len(self._received)} bytes"
        return f"a short message, {len(self._received) - 4:,} of {int.from_bytes(self._received[:4], 'little'):,} bytes"

    def _gone(self) -> BadMessage:
        ending = (self._process and self._process.ending(_EXIT_SECONDS)) or "closed the connection"
        return BadMessage(f"sent {self._short_message()}, and {ending}" if self._received else ending)
