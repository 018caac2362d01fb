"""Pickles what goes to a worker and what comes back. What recurs is a *broadcast*: sent once, and kept there."""

import hashlib
import io
import linecache
import pickle
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Container
from dataclasses import dataclass
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

from evo.nets.network import Topology
from evo.players.bots import Bot
from sims.errors import UserError
from sims.game import Game

_MAX_KEPT_BYTES, _MAX_KEPT_BROADCASTS = 64 * 2**20, 4096
_HINT = "Put it in a .py file, and give that file's path."


class NotPortable(UserError):
    """A game or a bot cannot be had in another process."""


class Order(NamedTuple):
    game: str  # the key of its broadcast
    call: bytes  # a function and its task
    keys: frozenset[str]  # of all the broadcasts that it needs
    broadcasts: dict[str, bytes]  # those that come with it
    runs_python: bool  # the user's, which needs a process to itself
    slot: int | None = None  # which of the worker's processes should take it

    def without(self, keys: Container[str]) -> "Order":
        return self._replace(
            broadcasts={key: broadcast for key, broadcast in self.broadcasts.items() if key not in keys}
        )


class Answer(NamedTuple):
    value: Any = None
    seconds: float = 0.0
    notices: tuple[str, ...] = ()
    error: Exception | None = None
    lacks_broadcast: bool = False


class Shipper:
    """Makes one game's orders, each with all its broadcasts."""

    def __init__(self, game: Game, in_python: bool):
        self._in_python, self._game = in_python, _broadcast(game)
        self._lasting: weakref.WeakKeyDictionary[Bot | Topology, tuple[str, bytes]] = weakref.WeakKeyDictionary()

    def order(self, function: Callable[..., object], task: object, recurs: Callable[[object], bool]) -> Order:
        """The bots in the task become broadcasts, and so does whatever `recurs`."""
        broadcasts, runs_python = dict([self._game]), [self._in_python]

        def key_of(item: object) -> str | None:
            if not (isinstance(item, Bot) or recurs(item)):
                return None
            if not isinstance(item, Bot | Topology):
                key, broadcast = _broadcast(item)
            else:
                key, broadcast = self._lasting[item] = self._lasting.get(item) or _broadcast(item)
            broadcasts[key] = broadcast
            runs_python.append(isinstance(item, Bot) and not item.is_built_in)
            return key

        _CallPickler(call := io.BytesIO(), key_of).dump((function, task))
        return Order(self._game[0], call.getvalue(), frozenset(broadcasts), broadcasts, any(runs_python))


class _CallPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, key_of: Callable[[object], str | None]):
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._key_of = key_of

    def reducer_override(self, item: object) -> Any:
        return (_content, (key,)) if (key := self._key_of(item)) else NotImplemented


class _BroadcastPickler(cloudpickle.Pickler):
    """Notes the source of functions from a script or a notebook, for the compiler and for messages."""

    def __init__(self, file: io.BytesIO):
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}

    def reducer_override(self, item: object) -> Any:
        if isinstance(item, CodeType):
            self.sources[item.co_filename] = linecache.getlines(item.co_filename)
        return super().reducer_override(item)


def _broadcast(item: object) -> tuple[str, bytes]:
    """Return the key and the bytes."""
    pickler = _BroadcastPickler(file := io.BytesIO())
    try:
        pickler.dump(item)
    except Exception as error:
        raise NotPortable(f"A game or a bot cannot be sent to a worker: {error}. {_HINT}") from error
    broadcast = pickle.dumps((pickler.sources, file.getvalue()))
    return hashlib.sha256(broadcast).hexdigest()[:32], broadcast


@dataclass
class _Kept:
    broadcast: bytes
    content: object = None


_kept: OrderedDict[str, _Kept] = OrderedDict()  # on a worker; the last used comes last
_lock = threading.RLock()


def completed(order: Order) -> Order | None:
    """Return the order with all its broadcasts, and keep them. None if one is neither kept nor enclosed."""
    with _lock:
        if not all(key in _kept or key in order.broadcasts for key in order.keys):
            return None
        for key in order.keys:
            _kept[key] = _kept.pop(key) if key in _kept else _Kept(order.broadcasts[key])
        excess = sum(len(kept.broadcast) for kept in _kept.values()) - _MAX_KEPT_BYTES if order.broadcasts else 0
        while (excess > 0 or len(_kept) > _MAX_KEPT_BROADCASTS) and len(_kept) > len(order.keys):
            excess -= len(_kept.popitem(last=False)[1].broadcast)
        return order._replace(broadcasts={key: _kept[key].broadcast for key in order.keys})


def opened(order: Order) -> tuple[Game, Callable[..., object], object] | None:
    """Return the order's game, function and task, or None if a broadcast is lacking."""
    with _lock:
        return completed(order) and (_content(order.game), *pickle.loads(order.call))


def _content(key: str) -> Any:
    if (kept := _kept[key]).content is None:
        sources, data = pickle.loads(kept.broadcast)
        for name, lines in sources.items():
            linecache.cache[name] = (0, None, lines, name)
        try:
            kept.content = pickle.loads(data)
        except UserError as error:
            raise NotPortable(f"A worker cannot load a game or a bot. {error}") from error
        except Exception as error:
            raise NotPortable(f"A worker cannot import a game or a bot: {error}. {_HINT}") from error
    return kept.content
