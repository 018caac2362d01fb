"""Replay files: what the players did, from which the game itself works out the rest."""

import hashlib
import itertools
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from evo.store.documents import read_document, tree_hash, well_formed, write_document
from evo.store.games import GameStamp
from sims.errors import UserError
from sims.game import DRAW, MAX_MATCH_STEPS, PLAYING

SUFFIX = ".replay"
MAX_REPLAY_BYTES = 8 << 20
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Seat:
    """Who played, well enough to know that player again."""

    name: str
    identity: str
    delay: int = 0
    mistakes: float = 0.0

    def __post_init__(self) -> None:
        if not (isinstance(self.identity, str) and type(self.delay) is int and 0 <= self.mistakes <= 1):
            raise TypeError("a seat needs a name, an identity and a handicap")
        # The name ends up in windows and terminals.
        printable = "".join(letter if letter.isprintable() else "?" for letter in self.name[-MAX_NAME_LENGTH:])
        object.__setattr__(self, "name", printable)


@dataclass(frozen=True, eq=False)
class Replay:
    game: GameStamp
    seed: int  # of the match's start
    seats: tuple[Seat, Seat]
    actions: np.ndarray  # real-time: uint16 (steps, 2), bit i for button i; on a board: int32 (moves,)
    outcome: int  # PLAYING if it was saved before the end
    final_hash: str

    def __post_init__(self) -> None:
        if (self.actions.dtype.name, self.actions.shape[1:]) not in (("uint16", (2,)), ("int32", ())):
            raise ValueError("the actions are neither buttons nor moves")
        if len(self.actions) > MAX_MATCH_STEPS:
            raise UserError(f"A replay may have up to {MAX_MATCH_STEPS:,} steps; this one has {len(self.actions):,}.")
        if type(self.seed) is not int or not 0 <= self.seed < 2**31:
            raise ValueError("the seed is not a 31-bit number")
        if type(self.outcome) is not int or not PLAYING <= self.outcome <= DRAW or not isinstance(self.final_hash, str):
            raise ValueError("the end is not that of a match")


def state_hash(words: np.ndarray) -> str:
    """The SHA-256 of a state's fields, as little-endian words."""
    return hashlib.sha256(words.astype(words.dtype.newbyteorder("<")).tobytes()).hexdigest()


def write_replay(folder: Path, title: str, replay: Replay) -> Path:
    """Save under a name made from `title`. A different file of that name is kept, and this one gets a number."""
    stem = re.sub(r"[^\w@=-]+", "_", title)
    for number in itertools.count(1):
        path = folder / f"{stem}{f'-{number}' * (number > 1)}{SUFFIX}"
        if not path.exists() or _holds(path, replay):
            break
    write_document(path, "replay", _to_tree(replay))
    return path


def read_replay(path: Path) -> Replay:
    if path.is_file() and path.stat().st_size > MAX_REPLAY_BYTES:
        raise UserError(f"'{path}' is larger than the limit of {MAX_REPLAY_BYTES >> 20} MiB for a replay.")
    tree = read_document(path, "replay")
    with well_formed(path):
        first, second = (Seat(**seat) for seat in tree["seats"])
        stamp = GameStamp(**tree["game"])
        return Replay(stamp, tree["seed"], (first, second), tree["actions"], tree["outcome"], tree["final_hash"])


def _to_tree(replay: Replay) -> dict[str, object]:
    return asdict(replay) | {"game": replay.game.to_tree()}


def _holds(path: Path, replay: Replay) -> bool:
    try:
        return tree_hash(_to_tree(read_replay(path))) == tree_hash(_to_tree(replay))
    except UserError:
        return False
