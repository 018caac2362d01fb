"""From a game's name, or the path of a user's file, to the game."""

import importlib
import pkgutil
from dataclasses import replace
from pathlib import Path

import sims.games
from sims.errors import UserError, choose
from sims.game import Game
from sims.sources import Source

DEFAULT_GAME = "pushoff"


def built_in_games() -> list[str]:
    """Return their names, which are those of the modules in `sims.games`."""
    return [module.name for module in pkgutil.iter_modules(sims.games.__path__) if not module.name.startswith("_")]


def load_game(game: str | Path | Game = DEFAULT_GAME) -> Game:
    """A built-in game by name, or the `GAME` that a Python file defines."""
    if isinstance(game, Game):
        return game
    if not str(game).lower().endswith(".py"):
        built_in: Game = importlib.import_module(f"sims.games.{choose('game', str(game), built_in_games())}").GAME
        return built_in
    source = Source(Path(game), "game file")
    defined = getattr(source.module, "GAME", None)
    if not isinstance(defined, Game):
        raise UserError(f"'{game}' must define GAME = RealTimeGame(...) or BoardGame(...). `evoduel new` writes one.")
    return replace(defined, files=source.files, source_hash=source.hash, source=source)
