"""Writing a first game for the user to change."""

import os
import re
from importlib import resources
from pathlib import Path

from evo.store.outputs import Output
from sims.catalog import built_in_games
from sims.errors import UserError, import_extra, quoted


def new(
    path: str | Path, *, board: bool = False, cards: bool = False, pygame: str | Path | None = None, force: bool = False
) -> Path:
    """Write a small, complete game that trains as it is: in real time, on a `board`, or with hidden `cards`.

    With `pygame`, the path of a script, it is a first game file for that script.
    """
    if board + cards + (pygame is not None) > 1:
        raise UserError("Give only one of --board, --cards and --pygame.")
    path = Path(path)
    if path.suffix.lower() != ".py":
        raise UserError(f"A game's file must end in .py. Try: evoduel new {quoted(f'{path}.py')}")
    output = Output(path, "new", force=force, inputs=[] if pygame is None else [Path(pygame)])
    name = re.sub(r"[^\w-]+", "_", path.stem)
    name = f"my_{name}" if name.lower() in built_in_games() else name
    if pygame is not None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import_extra("pygame", "viewer")
        from sims.outside.scripts.starter import wrapper

        output.write(wrapper(Path(pygame), path, name).encode())
        return path
    source = resources.files("evo.authoring.starters").joinpath(
        "board.py" if board else "cards.py" if cards else "realtime.py"
    )
    text = source.read_text(encoding="utf-8").replace('"mygame"', f'"{name}"')
    if re.fullmatch(r"[\w.-]+", path.name):  # Any other would need quotes, in a shell and in the docstring.
        text = text.replace("mygame.py", path.name)
    output.write(text.encode())
    return path
