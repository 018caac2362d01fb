"""How a stored file says which game it belongs to. Reading that never imports a user's file."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from evo.engine.backends.choice import fits_lanes
from evo.store.commands import game_flag, train_from
from evo.store.documents import Tree
from sims.board import BoardGame
from sims.catalog import built_in_games, load_game
from sims.controls import Kind
from sims.encoding import Encoding
from sims.errors import UserError
from sims.game import Game, RealTimeGame

GameLike = str | Path | Game | None


class NamedInput(NamedTuple):
    name: str
    scale: float
    negated: bool  # in a mirrored world


class NamedOutput(NamedTuple):
    name: str
    kind: Kind
    mirrored: str  # the output that takes its place in a mirrored world, after a minus if that changes sign


class Signature(NamedTuple):
    """What the inputs and outputs of a game's networks stand for."""

    inputs: tuple[NamedInput, ...]
    outputs: tuple[NamedOutput, ...]
    mirror_on: str | None

    @classmethod
    def of(cls, encoding: Encoding) -> Self:
        names, kinds = encoding.output_names, (head.kind for head in encoding.heads for _ in range(head.size))
        twins = zip(encoding.mirrored_outputs, encoding.mirrored_signs, strict=True)
        mirrored = ("-" * (sign < 0) + names[twin] for twin, sign in twins)
        sides = (
            each.name
            for each in encoding.inputs
            if encoding.mirror_on is not None and each.source == encoding.mirror_on
        )
        return cls(
            tuple(NamedInput(each.name, each.scale, each.mirrored_scale != each.scale) for each in encoding.inputs),
            tuple(map(NamedOutput, names, kinds, mirrored)),
            next(sides, None),
        )

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        inputs = tuple(NamedInput(str(name), float(scale), bool(negated)) for name, scale, negated in tree["inputs"])
        outputs = tuple(NamedOutput(str(name), Kind(kind), str(twin)) for name, kind, twin in tree["outputs"])
        if not all(math.isfinite(each.scale) for each in inputs):
            raise ValueError("a scale is not finite")
        return cls(inputs, outputs, tree["mirror_on"])


@dataclass(frozen=True)
class GameStamp:
    """A game as a stored file knows it. In `set_rules` and after it, None means that an older format did not say."""

    name: str
    version: int
    rules: dict[str, float]
    source_hash: str | None = None  # of a user's game
    file_name: str | None = None  # likewise; for messages only
    signature: Signature | None = None  # none for a board's `encode`, in a replay, and in format 1
    set_rules: list[str] | None = None  # the rules that training was given, as by --set
    float32: bool | None = None  # whether it was played in 32-bit arithmetic
    data_files: dict[str, str] | None = None  # the hash of each file that a user's game reads, by path from its folder
    wraps: bool = False  # whether an int that overflowed wrapped around, as in formats 1 and 2

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and isinstance(self.version, int) and isinstance(self.rules, dict)):
            raise TypeError("a game needs a name, a version and rules")
        kinds = (self.set_rules, list), (self.float32, bool), (self.data_files, dict), (self.wraps, bool)
        if not all(value is None or isinstance(value, kind) for value, kind in kinds):
            raise TypeError("a part of the game's stamp has the wrong type")

    @classmethod
    def of(cls, game: Game, set_rules: Iterable[str] = ()) -> Self:
        """A rule counts as set if it is in `set_rules`, in any letter case, or is not as the game's file has it."""
        file_name = game.files[0].name if game.files else None
        signature = None if isinstance(game, BoardGame) and game.encode else Signature.of(game.encoding)
        values, defaults, given = game.rule_values, _defaults_of(game), set(set_rules)
        loosely = {name.lower() for name in given - values.keys()}
        names = [n for n, value in values.items() if n in given or n.lower() in loosely or defaults.get(n) != value]
        data_files = dict(game.source.data_files) if game.source else {}
        identity = game.name, game.version, values, game.source_hash, file_name
        return cls(*identity, signature, names, game.float32, data_files, game.wraps)

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        stamp = cls(**tree)
        return replace(stamp, signature=Signature.from_tree(tree["signature"])) if stamp.signature else stamp

    def to_tree(self) -> Tree:
        return {**vars(self), "signature": self.signature and self.signature._asdict()}

    def find(self, owner: str, given: GameLike) -> Game:
        """Return the game that `owner` plays, as it is today. `given` is the user's `--game`."""
        if given is None and self.source_hash is not None:
            raise UserError(f"'{owner}' plays your own game, {self.name}. Add --game {self.file_name}, with its path.")
        if given is None and self.name not in built_in_games():
            raise UserError(f"'{owner}' plays {self.name}, which is not built in. Pass that game as `game`.")
        game = load_game(self.name if given is None else given)
        self.check_name(owner, game)
        return game

    def load(self, owner: str, given: GameLike, *, edits: bool = False) -> Game:
        """Return the game with the recorded rules and arithmetic, for a run or a replay to go on in.

        A game that has changed is refused, or with `edits` returned with its own rules.
        """
        game = self._with_recorded_arithmetic(self.find(owner, given))
        changed = self.change_in(game)
        game = game if changed else game.with_rules(self.rules)
        if not changed and isinstance(game, RealTimeGame) and self.signature not in (None, self.of(game).signature):
            without_flags = replace(game, never_none=True)  # Formats 1 and 2 read `X | None` as `X`.
            game = without_flags if self.signature == self.of(without_flags).signature else game
        if not edits and (changed or self.signature not in (None, self.of(game).signature)):
            raise UserError(
                f"{changed or f'The game {game.name}'} has changed since '{owner}' was saved, and a run goes on only "
                "in the game that it began in. Undo the change, or keep its champion in a new run: "
                + train_from(Path(owner), game_flag(game))
            )
        return game

    def check_name(self, owner: str, game: Game) -> None:
        if game.name != self.name:
            raise UserError(f"'{owner}' is for the game {self.name}, not {game.name}.")

    def edited(self, game: Game) -> bool:
        return bool(self.change_in(game))

    def change_in(self, game: Game) -> str:
        """Return what has changed since, as a message names it, or "" if nothing has."""
        if (game.version, game.source_hash) != (self.version, self.source_hash):
            return f"'{game.files[0].name}' or a helper of it" if game.files else f"The game {game.name}"
        if game.source is None or self.data_files is None:
            return ""
        changed = game.source.changed_data_files(self.data_files)
        return f"'{changed[0]}', which the game reads," if changed else ""

    def _with_recorded_arithmetic(self, game: Game) -> Game:
        """Formats 1 and 2 played every game that fits the lanes in 32 bits, whether or not it asked for that."""
        float32 = self.float32 is not False and (game.float32 or fits_lanes(game))
        wraps = self.wraps and (float32 or isinstance(game, BoardGame))
        return game if (float32, wraps) == (game.float32, game.wraps) else replace(game, float32=float32, wraps=wraps)


def _defaults_of(game: Game) -> dict[str, float]:
    """Return the rules as the game's file has them."""
    if game.source:
        defined: Game = game.source.module.GAME
        return defined.rule_values
    return (load_game(game.name) if game.name in built_in_games() else game).rule_values
