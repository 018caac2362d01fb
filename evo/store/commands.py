"""The commands that messages suggest for a run or a player. Each runs as it is printed."""

from collections.abc import Sequence
from pathlib import Path

from sims.errors import command
from sims.game import Game


def as_player(path: Path) -> str:
    """Return a path as a spec. A bare word, as after `--out champion`, could be taken for a built-in player."""
    return str(path) if len(path.parts) > 1 else f"./{path}"


def game_flag(game: Game) -> list[str | Path]:
    """Return the `--game` that a command needs for a trained player of this game."""
    if not game.files:
        return []
    here = Path.cwd()
    return ["--game", game.files[0].relative_to(here) if game.files[0].is_relative_to(here) else game.files[0]]


def train_from(player: str | Path, flags: Sequence[str | Path]) -> str:
    """Return the command that begins a new run from a spec or a path."""
    return command("train", "--from", as_player(player) if isinstance(player, Path) else player, *flags)
