"""How a stored file says which game it belongs to, without ever causing a user's file to be imported."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from evo.store.commands import game_flag, train_from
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
    """What the inputs and outputs of a real-time game's networks stand for."""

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
    def from_tree(cls, tree: dict[str, Any]) -> Self:
        inputs = tuple(NamedInput(str(name), float(scale), bool(negated)) for name, scale, negated in tree["inputs"])
        outputs = tuple(NamedOutput(str(name), Kind(kind), str(twin)) for name, kind, twin in tree["outputs"])
        if not all(math.isfinite(each.scale) for each in inputs):
            raise ValueError("a scale is not finite")
        return cls(inputs, outputs, tree["mirror_on"])


@dataclass(frozen=True)
class GameStamp:
    """A game as a stored file knows it."""

    name: str
    version: int
    rules: dict[str, Any]
    source_hash: str | None = None  # of a user's game
    file_name: str | None = None  # likewise; for messages only
    signature: Signature | None = None  # none for a board game, in a replay, and in format 1

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and isinstance(self.version, int) and isinstance(self.rules, dict)):
            raise TypeError("a game needs a name, a version and rules")

    @classmethod
    def of(cls, game: Game) -> Self:
        file_name = game.files[0].name if game.files else None
        signature = Signature.of(game.encoding) if isinstance(game, RealTimeGame) else None
        return cls(game.name, game.version, game.rule_values, game.source_hash, file_name, signature)

    @classmethod
    def from_tree(cls, tree: dict[str, Any]) -> Self:
        signature = tree.get("signature")
        plain = {key: value for key, value in tree.items() if key != "signature"}
        return cls(**plain, signature=Signature.from_tree(signature) if signature else None)

    def to_tree(self) -> dict[str, Any]:
        return {**vars(self), "signature": self.signature and self.signature._asdict()}

    def load(self, owner: str, given: GameLike, *, edits: bool = False) -> Game:
        """Return the game with the stored rules. `given` is the user's `--game`.

        A game that has changed is refused, or with `edits` returned as it is.
        """
        if given is None and self.source_hash is not None:
            raise UserError(f"'{owner}' plays your own game, {self.name}. Add --game {self.file_name}, with its path.")
        if given is None and self.name not in built_in_games():
            raise UserError(f"'{owner}' plays {self.name}, which is not built in. Pass that game as `game`.")
        game = load_game(self.name if given is None else given)
        self.check_name(owner, game)
        game = game if self.edited(game) else game.with_rules(self.rules)
        if not edits and (self.edited(game) or self.signature not in (None, self.of(game).signature)):
            what = f"'{game.files[0].name}' or a helper of it" if game.files else f"The game {game.name}"
            raise UserError(
                f"{what} has changed since '{owner}' was saved, and a run goes on only in the game that it began in. "
                f"Undo the change, or keep its champion in a new run: {train_from(Path(owner), game_flag(game))}"
            )
        return game

    def check_name(self, owner: str, game: Game) -> None:
        if game.name != self.name:
            raise UserError(f"'{owner}' is for the game {self.name}, not {game.name}.")

    def edited(self, game: Game) -> bool:
        return (game.version, game.source_hash) != (self.version, self.source_hash)
