"""From a game's name, or the path of a user's file, to the game."""

import importlib
import importlib.util
import pkgutil
import symtable
from dataclasses import replace
from pathlib import Path

import sims.games
from sims.errors import UserError, choose, command
from sims.game import Game
from sims.sources import Source
from sims.userfiles import read_bytes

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
    _refuse_script(Path(game))
    source = Source(Path(game), "game file")
    defined = getattr(source.module, "GAME", None)
    if not isinstance(defined, Game):
        raise UserError(f"'{game}' must define GAME = RealTimeGame(...) or BoardGame(...). `evoduel new` writes one.")
    return replace(defined, files=source.files, source_hash=source.hash, source=source)


def _refuse_script(path: Path) -> None:
    """Loading a pygame script would open its window, and never end."""
    text = read_bytes(path, "game file") if path.is_file() else b""  # A pipe can be read only once.
    if b"pygame" in text and not _may_define_game(text):
        wrapper = command("new", path.with_name(f"{path.stem}_game.py"), "--pygame", path)
        raise UserError(f"'{path}' is a pygame script, and defines no GAME. Write a game file for it with: {wrapper}")


def _may_define_game(text: bytes) -> bool:
    """Whether GAME is a name at its top level. Many scripts have the word elsewhere, as in "GAME OVER"."""
    try:
        return "GAME" in symtable.symtable(importlib.util.decode_source(text), "game", "exec").get_identifiers()
    except (SyntaxError, ValueError, LookupError):  # Loading it names the line, and runs nothing.
        return True
