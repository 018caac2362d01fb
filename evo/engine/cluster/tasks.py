"""What goes to a worker and what comes back. Whatever recurs is a parcel, which a worker gets once and keeps."""

import hashlib
import weakref
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from evo.engine.cluster.serialization import pack
from evo.engine.results import Results
from evo.nets.network import Network, Offspring, Topology
from evo.players import Player
from evo.players.bots import Bot
from evo.players.handicap import unhandicapped
from sims.game import Game

_MAX_REMEMBERED = 20_000

# A player is a tuple of parts: a network's topology and parameters, or else the player alone. So is a whole brood.
# A part is the key of a parcel, or the thing itself if only one task needs it.
Parts = tuple[Any, ...]
Block = tuple[slice, slice, slice]  # of a batch's players, opponents and pairs


class Order(NamedTuple):
    game: str
    players: list[Parts]
    opponents: list[Parts]
    seeds: np.ndarray
    has_users_bot: bool
    parcels: dict[str, bytes]  # those that the worker may not have yet

    @property
    def keys(self) -> set[str]:
        parts = (part for player in (*self.players, *self.opponents) for part in player)
        return {self.game, *(part for part in parts if isinstance(part, str))}


class Answer(NamedTuple):
    results: Results | None = None  # None after an error, or if the worker lacked a parcel
    seconds: float = 0.0
    notices: tuple[str, ...] = ()
    error: str | None = None
    worker: str = ""  # its address


def is_users_bot(player: Player) -> bool:
    bot = unhandicapped(player)
    return isinstance(bot, Bot) and not str(getattr(bot.function, "__module__", "")).startswith(("evo.", "sims."))


def unlike(players: Sequence[Player]) -> Sequence[Player]:
    """The players, except that one stands for a whole brood."""
    return players[:1] if isinstance(players, Offspring) else players


class Shipper:
    """Turns players into parts, and remembers which workers hold which parcels."""

    def __init__(self, game: Game):
        self.game = game
        self._lasting: weakref.WeakKeyDictionary[Any, tuple[str, bytes]] = weakref.WeakKeyDictionary()
        self._holders: dict[str, set[str]] = {}
        self._parcels: dict[str, bytes] = {}  # of this batch
        self._game_key = ""
        self._game_key = self._key(game)

    def orders(
        self, players: Sequence[Player], opponents: Sequence[Player], seeds: np.ndarray, blocks: list[Block]
    ) -> list[Order]:
        """One for each block of a new batch, with no parcels in it yet."""
        self._parcels = {}
        if len(self._holders) > _MAX_REMEMBERED:
            self._holders.clear()
        # The longer side is the population, which is new each time. It needs no parcels unless tasks share it.
        longer = int(len(opponents) > len(players))
        copies = sum(block[longer].stop - block[longer].start for block in blocks) / max(len(players), len(opponents))
        mine, theirs = (
            self._portions(side, [block[axis] for block in blocks], shared=axis != longer or copies > 1)
            for axis, side in enumerate((players, opponents))
        )
        game, orders = self._key(self.game), []
        for number, (p, o, pairs) in enumerate(blocks):
            has_users_bot = any(map(is_users_bot, (*unlike(players[p]), *unlike(opponents[o]))))
            orders.append(Order(game, mine[number], theirs[number], seeds[o, pairs].copy(), has_users_bot, {}))
        return orders

    def filled(self, order: Order, workers: Collection[str] | None) -> Order:
        """With the parcels that any of these workers may lack. With None, with them all."""
        needed = (key for key in order.keys if not workers or not self._holders.get(key, set()).issuperset(workers))
        return order._replace(parcels={key: self._parcels[key] for key in needed})

    def delivered(self, order: Order, worker: str) -> None:
        for key in order.parcels:
            self._holders.setdefault(key, set()).add(worker)

    def _key(self, item: Any) -> str:
        lasting = isinstance(item, Game | Bot | Topology)
        if not (known := self._lasting.get(item) if lasting else None):
            parcel = pack(item, self.game)
            # A built-in bot travels by its name, which means something else in another game.
            known = hashlib.sha256(self._game_key.encode() + parcel).hexdigest()[:32], parcel
            if lasting:
                self._lasting[item] = known
        self._parcels[known[0]] = known[1]
        return known[0]

    def _portions(self, players: Sequence[Player], cuts: list[slice], *, shared: bool) -> list[list[Parts]]:
        """Without `shared`, each of the players is in one task only, as the members of a population are."""
        if isinstance(players, Offspring):
            topology, pieces = self._key(players.topology), (players.parameters[cut] for cut in cuts)
            return [[(topology, self._key(piece) if shared else piece)] for piece in pieces]
        parts = self._parts(players, shared=shared)
        return [parts[cut] for cut in cuts]

    def _parts(self, players: Sequence[Player], *, shared: bool) -> list[Parts]:
        uses = Counter(player.topology for player in players if isinstance(player, Network))
        topologies = {topology: self._key(topology) if shared or n > 1 else topology for topology, n in uses.items()}
        return [
            (topologies[player.topology], self._key(player.parameters) if shared else player.parameters)
            if isinstance(player, Network)
            else (self._key(player),)
            for player in players
        ]
