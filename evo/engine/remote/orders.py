"""What is sent to a worker, what comes back, and the interface of the executors that carry both.

An order holds all that it needs, so any worker can take it. A worker keeps the games, bots and topologies that it has
unpickled, and so it reuses the machine code that it has made for them.
"""

import functools
import io
import linecache
import pickle
import threading
import weakref
from collections.abc import Callable, Generator, Sequence
from types import CodeType
from typing import Any, NamedTuple, Protocol

import cloudpickle

from evo.nets.network import Topology
from evo.players.bots import Bot
from sims.errors import UserError
from sims.game import Game

_HINT = "Put it in a .py file, and give that file's path."
_unpickling = threading.Lock()  # A Dask worker's threads must not each load a game of their own.


class NotPortable(UserError):
    """A game or a bot cannot be had in another process."""


class Order(NamedTuple):
    call: bytes  # a function, and the game and the task to call it with
    runs_python: bool  # whether it runs the user's Python, which needs a process to itself
    slot: int | None = None  # which of the worker's processes should take it

    def opened(self) -> tuple[Callable[[Game, object], object], Game, object]:
        with _unpickling:
            return pickle.loads(self.call)


class Answer(NamedTuple):
    value: Any = None
    seconds: float = 0.0
    notices: tuple[str, ...] = ()
    error: Exception | None = None


class Executor(Protocol):
    @property
    def threads(self) -> int:
        """How many orders it carries out at once."""

    def run(
        self, orders: Sequence[Order], waiting: Callable[[], None], pinned: bool
    ) -> Generator[tuple[int, Answer], None, None]:
        """Yield each order's number and answer, as they come. Closing the generator cancels the rest.

        With `pinned`, an order goes where the last one of its number went, if it can.
        """

    def close(self) -> None: ...


class OrderWriter:
    """Writes one game's orders. The game, each bot and each topology are pickled only once."""

    def __init__(self, game: Game, holds_gil: bool):
        self._game, self._holds_gil = game, holds_gil
        self._pickled = weakref.WeakKeyDictionary[Game | Bot | Topology, bytes]()
        self._pickled[game] = _pickled_code(game)

    def order(self, function: Callable[..., object], task: object) -> Order:
        pickled, bots = self._pickled, []

        class Pickler(pickle.Pickler):
            def reducer_override(self, item: object) -> Any:
                if not isinstance(item, Game | Bot | Topology):
                    return NotImplemented
                if item not in pickled:
                    pickled[item] = pickle.dumps(item) if isinstance(item, Topology) else _pickled_code(item)
                if isinstance(item, Bot):
                    bots.append(item)
                return _topology if isinstance(item, Topology) else _code, (pickled[item],)

        Pickler(call := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump((function, self._game, task))
        return Order(call.getvalue(), self._holds_gil or not all(bot.is_built_in for bot in bots))


def _pickled_code(item: Game | Bot) -> bytes:
    """The source of functions from a script or a notebook goes along, for the compiler and for messages."""
    sources: dict[str, list[str]] = {}

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, part: object) -> object:
            if isinstance(part, CodeType):
                sources[part.co_filename] = linecache.getlines(part.co_filename)
            return super().reducer_override(part)

    try:
        Pickler(file := io.BytesIO()).dump(item)
    except Exception as error:
        raise NotPortable(f"A game or a bot cannot be sent to a worker: {error}. {_HINT}") from error
    return pickle.dumps((sources, file.getvalue()))


@functools.lru_cache(maxsize=256)
def _code(pickled: bytes) -> Game | Bot:
    sources, data = pickle.loads(pickled)
    for name, lines in sources.items():
        linecache.cache[name] = (0, None, lines, name)
    try:
        return pickle.loads(data)
    except UserError as error:
        raise NotPortable(f"A worker cannot load a game or a bot. {error}") from error
    except Exception as error:
        raise NotPortable(f"A worker cannot import a game or a bot: {error}. {_HINT}") from error


@functools.lru_cache(maxsize=256)
def _topology(pickled: bytes) -> Topology:
    return pickle.loads(pickled)
