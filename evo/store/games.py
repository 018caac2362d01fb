"""How a stored file says which game it belongs to, without ever causing a user's file to be imported."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from sims.catalog import built_in_games, load_game
from sims.errors import UserError, quoted
from sims.game import Game


@dataclass(frozen=True)
class GameStamp:
    name: str
    version: int
    rules: dict[str, Any]
    source_hash: str | None = None  # of a user's game
    file_name: str | None = None  # likewise; for messages only

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and isinstance(self.version, int) and isinstance(self.rules, dict)):
            raise TypeError("a game needs a name, a version and rules")

    @classmethod
    def of(cls, game: Game) -> Self:
        return cls(game.name, game.version, game.rule_values, game.source_hash, *(f.name for f in game.files[:1]))

    def to_tree(self) -> dict[str, Any]:
        return asdict(self)

    def load(self, owner: str, given: str | Path | Game | None, *, edits: bool = False) -> Game:
        """The game with the stored rules. `given` is the user's `--game`. With `edits`, it may have changed."""
        if given is None and self.source_hash is not None:
            raise UserError(f"'{owner}' plays your own game, {self.name}. Add --game {self.file_name}, with its path.")
        if given is None and self.name not in built_in_games():
            raise UserError(f"'{owner}' plays {self.name}, which is not built in. Pass that game as `game`.")
        game = load_game(self.name if given is None else given)
        self.check_name(owner, game)
        if self.edited(game):
            if edits:
                return game
            what = f"'{game.files[0].name}' or a helper of it" if game.files else f"The game {game.name}"
            flag = f" --game {quoted(given)}" if isinstance(given, str | Path) else ""
            raise UserError(
                f"{what} has changed since '{owner}' was saved. "
                f"Undo the change, or go on in a new run: evoduel train --from {quoted(owner)}{flag}"
            )
        return game.with_rules(self.rules)

    def check_name(self, owner: str, game: Game) -> None:
        if game.name != self.name:
            raise UserError(f"'{owner}' is for the game {self.name}, not {game.name}.")

    def edited(self, game: Game) -> bool:
        return (game.version, game.source_hash) != (self.version, self.source_hash)
