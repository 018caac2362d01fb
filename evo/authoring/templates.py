"""Writing a first game for the user to change."""

import os
import re
from importlib import resources
from pathlib import Path

from evo.store.files import check_writable, write_atomically
from sims.catalog import built_in_games
from sims.errors import UserError, import_extra, quoted


def new(path: str | Path, *, board: bool = False, pygame: str | Path | None = None) -> Path:
    """Write a small, complete game that trains as it is: a real-time one, or a `board` game. It never overwrites.

    With `pygame`, the path of a script, it is a first game file for that script.
    """
    if board and pygame is not None:
        raise UserError("Give either --board or --pygame.")
    path = Path(path)
    if path.suffix.lower() != ".py":
        raise UserError(f"A game's file must end in .py. Try: evoduel new {quoted(f'{path}.py')}")
    check_writable(path)
    if path.exists():
        raise UserError(f"'{path}' exists already. Choose another name, or delete it first.")
    name = re.sub(r"[^\w-]+", "_", path.stem)
    name = f"my_{name}" if name.lower() in built_in_games() else name
    if pygame is not None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import_extra("pygame", "viewer")
        from sims.outside.scripts.starter import wrapper

        write_atomically(path, wrapper(Path(pygame), path, name).encode())
        return path
    source = resources.files("evo.authoring.starters").joinpath("board.py" if board else "realtime.py")
    text = source.read_text(encoding="utf-8").replace('"mygame"', f'"{name}"')
    if re.fullmatch(r"[\w.-]+", path.name):  # Any other would need quotes, in a shell and in the docstring.
        text = text.replace("mygame.py", path.name)
    write_atomically(path, text.encode())
    return path
