"""What goes to a worker and what comes back. Whatever recurs is a *parcel*, which a worker gets once and keeps."""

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

_MAX_KEPT_BYTES, _MAX_KEPT_PARCELS = 64 * 2**20, 4096
_HINT = "Put it in a .py file, and give that file's path."


class NotPortable(UserError):
    """A game or a bot cannot be had in another process."""


class Order(NamedTuple):
    game: str  # the key of its parcel
    call: bytes  # a function and its task
    keys: frozenset[str]  # of all the parcels that it needs
    parcels: dict[str, bytes]  # those that come with it
    runs_python: bool  # the user's, which needs a process to itself
    slot: int | None = None  # which of the worker's processes should take it

    def without(self, keys: Container[str]) -> "Order":
        return self._replace(parcels={key: parcel for key, parcel in self.parcels.items() if key not in keys})


class Answer(NamedTuple):
    value: Any = None
    seconds: float = 0.0
    notices: tuple[str, ...] = ()
    error: Exception | None = None
    lacks_parcel: bool = False


class Shipper:
    """Makes one game's orders, each with all its parcels."""

    def __init__(self, game: Game, in_python: bool):
        self._in_python, self._game = in_python, _parcel(game)
        self._lasting: weakref.WeakKeyDictionary[Bot | Topology, tuple[str, bytes]] = weakref.WeakKeyDictionary()

    def order(self, function: Callable[..., object], task: object, recurs: Callable[[object], bool]) -> Order:
        """The bots in the task become parcels, and so does whatever `recurs`."""
        parcels, runs_python = dict([self._game]), [self._in_python]

        def key_of(item: object) -> str | None:
            if not (isinstance(item, Bot) or recurs(item)):
                return None
            if not isinstance(item, Bot | Topology):
                key, parcel = _parcel(item)
            else:
                key, parcel = self._lasting[item] = self._lasting.get(item) or _parcel(item)
            parcels[key] = parcel
            runs_python.append(isinstance(item, Bot) and not item.is_built_in)
            return key

        _CallPickler(call := io.BytesIO(), key_of).dump((function, task))
        return Order(self._game[0], call.getvalue(), frozenset(parcels), parcels, any(runs_python))


class _CallPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, key_of: Callable[[object], str | None]):
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._key_of = key_of

    def reducer_override(self, item: object) -> Any:
        return (_content, (key,)) if (key := self._key_of(item)) else NotImplemented


class _ParcelPickler(cloudpickle.Pickler):
    """Notes the source of functions from a script or a notebook, for the compiler and for messages."""

    def __init__(self, file: io.BytesIO):
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}

    def reducer_override(self, item: object) -> Any:
        if isinstance(item, CodeType):
            self.sources[item.co_filename] = linecache.getlines(item.co_filename)
        return super().reducer_override(item)


def _parcel(item: object) -> tuple[str, bytes]:
    """Return the key and the bytes."""
    pickler = _ParcelPickler(file := io.BytesIO())
    try:
        pickler.dump(item)
    except Exception as error:
        raise NotPortable(f"A game or a bot cannot be sent to a worker: {error}. {_HINT}") from error
    parcel = pickle.dumps((pickler.sources, file.getvalue()))
    return hashlib.sha256(parcel).hexdigest()[:32], parcel


@dataclass
class _Kept:
    parcel: bytes
    content: object = None


_kept: OrderedDict[str, _Kept] = OrderedDict()  # on a worker; the last used comes last
_lock = threading.RLock()


def completed(order: Order) -> Order | None:
    """Return the order with all its parcels, and keep them. None if one is neither kept nor enclosed."""
    with _lock:
        if not all(key in _kept or key in order.parcels for key in order.keys):
            return None
        for key in order.keys:
            _kept[key] = _kept.pop(key) if key in _kept else _Kept(order.parcels[key])
        excess = sum(len(kept.parcel) for kept in _kept.values()) - _MAX_KEPT_BYTES if order.parcels else 0
        while (excess > 0 or len(_kept) > _MAX_KEPT_PARCELS) and len(_kept) > len(order.keys):
            excess -= len(_kept.popitem(last=False)[1].parcel)
        return order._replace(parcels={key: _kept[key].parcel for key in order.keys})


def opened(order: Order) -> tuple[Game, Callable[..., object], object] | None:
    """Return the order's game, function and task, or None if a parcel is lacking."""
    with _lock:
        return completed(order) and (_content(order.game), *pickle.loads(order.call))


def _content(key: str) -> Any:
    if (kept := _kept[key]).content is None:
        sources, data = pickle.loads(kept.parcel)
        for name, lines in sources.items():
            linecache.cache[name] = (0, None, lines, name)
        try:
            kept.content = pickle.loads(data)
        except UserError as error:
            raise NotPortable(f"A worker cannot load a game or a bot. {error}") from error
        except Exception as error:
            raise NotPortable(f"A worker cannot import a game or a bot: {error}. {_HINT}") from error
    return kept.content
