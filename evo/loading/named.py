"""A loaded player, with what commands need to know about it."""

import hashlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from evo.nets.network import Network
from evo.players import Player
from evo.players.bots import Bot
from evo.players.handicap import unhandicapped
from evo.store.documents import Tree
from evo.store.games import GameStamp
from evo.store.players import Origin, SavedPlayer, player_hash
from sims.errors import UserError
from sims.game import Game


@dataclass(frozen=True)
class NamedPlayer:
    """A player with its name, its game and its origin."""

    name: str  # as typed
    player: Player
    identity: str  # the same for the same player, however it is spelt and whatever its handicap
    stamp: GameStamp | None = None  # of a trained player
    origin: Origin = field(default_factory=Origin)
    files: tuple[Path, ...] = ()  # those that it was read from, unless they are a run's
    game: Game | None = field(default=None, repr=False, compare=False)  # if that is in memory already
    learner: Tree | None = field(default=None, repr=False, compare=False)  # as in SavedPlayer
    level: int | None = None  # if it was named with one

    @classmethod
    def of(cls, name: str, saved: SavedPlayer, game: Game | None = None) -> Self:
        return cls(
            name, saved.player, player_hash(saved.player), saved.game, saved.origin, game=game, learner=saved.learner
        )

    def saved(self, game: Game) -> SavedPlayer:
        """Return what a file keeps of this player in `game`."""
        set_rules = self.stamp.set_rules if self.stamp else None
        return SavedPlayer(self.player, GameStamp.of(game, set_rules or ()), self.origin, self.learner)

    @classmethod
    def of_object(cls, given: Player | Callable[..., object]) -> Self:
        """Name a function, or a bare player."""
        if not (callable(given) or isinstance(given, Player)):
            raise UserError(f"{given!r:.60} is not a player. Give one spelling, path, run or function.")
        if not callable(given) and isinstance(unhandicapped(given), Network):
            return cls("network", given, player_hash(given))
        name = getattr(given, "__name__", type(given).__name__)
        return cls(name, Bot(given) if callable(given) else given, f"object:{name}:{_source_hash(given)}")

    def has_met(self, other: "NamedPlayer") -> bool:
        """Whether `other` took part in training this player, or the player that it started from."""
        last_met = self.origin.ancestors.get(other.origin.run, -1)
        return other.identity in self.origin.met or other.origin.version <= last_met

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, object]:
        """Leave out a trained player's game, so that unpickling runs no user's file. The stamp names that game."""
        return vars(self) | {"game": None if self.stamp else self.game}


def _source_hash(given: object) -> str:
    """Tell apart two functions of the same name, where their source can be read."""
    try:
        return hashlib.sha256(inspect.getsource(given).encode()).hexdigest() if callable(given) else ""
    except (OSError, TypeError):
        return ""
