"""Replay files: the seed and the players' controls, from which the game plays the match again."""

import hashlib
import itertools
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from evo.players import Player
from evo.players.handicap import Handicapped, handicap_of, unhandicapped
from evo.store.documents import tree_hash, well_formed, write_document
from evo.store.games import GameStamp
from evo.store.migration import read_migrated
from sims.controls import MAX_CONTROLS
from sims.errors import UserError
from sims.game import DRAW, MAX_MATCH_STEPS, PLAYING

SUFFIX = ".replay"
MAX_REPLAY_BYTES = 128 << 20  # holds the longest match with the most controls
MAX_NAME_LENGTH = 200
_ACTIONS = {("uint16", (2,)), ("int32", ()), *(("float32", (2, count + 1)) for count in range(MAX_CONTROLS))}


@dataclass(frozen=True)
class RecordedSeat:
    """Who played: a name, an identity to recognise the player by, and its handicaps."""

    name: str
    identity: str
    delay: int = 0
    mistakes: float = 0.0
    hold: int = 1
    temperature: float = 1.0
    lapses: float = 0.0

    def __post_init__(self) -> None:
        steps = type(self.delay) is type(self.hold) is int
        shares = 0 <= self.mistakes <= 1 and 0 <= self.lapses <= 1
        if not (isinstance(self.identity, str) and steps and shares and self.temperature >= 0):
            raise TypeError("a seat needs a name, an identity and a handicap")
        # The name ends up in windows and terminals.
        printable = "".join(letter if letter.isprintable() else "?" for letter in self.name[-MAX_NAME_LENGTH:])
        object.__setattr__(self, "name", printable)

    @classmethod
    def of(cls, name: str, identity: str, player: Player) -> Self:
        own = handicap_of(player)
        return cls(name, identity, own.delay, own.mistakes, own.hold, own.temperature, own.lapses)

    def handicapped(self, player: Player) -> Player:
        """Return `player` with the handicaps that it had in this seat."""
        player = unhandicapped(player)
        if self == self.of(self.name, self.identity, player):
            return player
        return Handicapped(player, self.delay, self.mistakes, self.hold, self.temperature, self.lapses)


@dataclass(frozen=True, eq=False)
class Replay:
    game: GameStamp
    seed: int  # of the match's start
    seats: tuple[RecordedSeat, RecordedSeat]
    actions: np.ndarray  # uint16 (steps, 2) with bit i for button i, float32 (steps, 2, controls), or int32 (moves,)
    outcome: int  # PLAYING if it was saved before the end
    final_hash: str

    def __post_init__(self) -> None:
        if (self.actions.dtype.name, self.actions.shape[1:]) not in _ACTIONS or not np.isfinite(self.actions).all():
            raise ValueError("the actions are neither controls nor moves")
        if len(self.actions) > MAX_MATCH_STEPS:
            raise UserError(f"A replay may have up to {MAX_MATCH_STEPS:,} steps; this one has {len(self.actions):,}.")
        if type(self.seed) is not int or not 0 <= self.seed < 2**31:
            raise ValueError("the seed is not a 31-bit number")
        if type(self.outcome) is not int or not PLAYING <= self.outcome <= DRAW or not isinstance(self.final_hash, str):
            raise ValueError("the end is not that of a match")


def state_hash(words: np.ndarray) -> str:
    """Return the SHA-256 of a state's fields, as little-endian words."""
    return hashlib.sha256(words.astype(words.dtype.newbyteorder("<")).tobytes()).hexdigest()


def write_replay(folder: Path, title: str, replay: Replay) -> Path:
    """Save under a name made from `title`. A different file of that name is kept, and this one gets a number."""
    stem = re.sub(r"[^\w@=-]+", "_", title)
    for number in itertools.count(1):
        path = folder / f"{stem}{f'-{number}' * (number > 1)}{SUFFIX}"
        if not path.exists():
            write_document(path, "replay", _to_tree(replay))
            break
        if _holds(path, replay):
            break
    return path


def read_replay(path: Path) -> Replay:
    if path.is_file() and path.stat().st_size > MAX_REPLAY_BYTES:
        raise UserError(f"'{path}' is larger than the limit of {MAX_REPLAY_BYTES >> 20} MiB for a replay.")
    tree = read_migrated(path, "replay")
    with well_formed(path):
        first, second = (RecordedSeat(**seat) for seat in tree["seats"])
        stamp = GameStamp.from_tree(tree["game"])
        return Replay(stamp, tree["seed"], (first, second), tree["actions"], tree["outcome"], tree["final_hash"])


def _to_tree(replay: Replay) -> dict[str, object]:
    return asdict(replay) | {"game": replace(replay.game, signature=None).to_tree()}


def _holds(path: Path, replay: Replay) -> bool:
    try:
        return tree_hash(_to_tree(read_replay(path))) == tree_hash(_to_tree(replay))
    except UserError:
        return False
