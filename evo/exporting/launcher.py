"""A launcher, which runs an unchanged pygame script with an exported player in one seat, and without evoduel."""

import ast
import contextlib
import importlib
import inspect
import linecache
import os
from pathlib import Path

from evo.exporting.plan import harmless
from evo.version import VERSION
from sims.outside.scripts.game import PygameGame

_HEAD = '''\
"""Exported by evoduel {version}: runs {script} with {player} in one seat.

    python {launcher}                    # it presses the second player's keys
    python {launcher} --opponent first

It needs pygame and these files, in the places that they have now: {files}.
"""
'''


def path_beside(player: Path) -> Path:
    return player.with_name(f"{player.stem}_launcher.py")


def render(game: PygameGame, player: Path) -> bytes:
    """The game must have been loaded from a file, whose text goes into the launcher."""
    from sims.outside.scripts import keyboard, live, variables

    def relative(file: Path) -> str:
        return Path(os.path.relpath(file, player.resolve().parent)).as_posix()

    script, sources = game.script, ["".join(linecache.getlines(str(file))) for file in game.files]
    head = _HEAD.format(
        version=VERSION, script=harmless(relative(script.project.main)), player=harmless(player.name),
        launcher=harmless(path_beside(player).name),
        files=harmless(", ".join([player.name, "the game's own", *map(relative, game.files[1:])])),
    )  # fmt: skip
    imports, bodies = zip(*(_parts(inspect.getsource(module)) for module in (variables, keyboard, live)), strict=True)
    arguments = {
        "script": relative(script.project.main), "player": player.name, "game_file": relative(game.files[0]),
        "constants": _constants(sources), "keys": script.keys, "taps": len(script.taps),
        "seats_differ": game.seats_differ,
    }  # fmt: skip
    lines = "".join(f"    {line!r}\n" for line in sources[0].splitlines(keepends=True))
    call = "".join(f"        {name}={value!r},\n" for name, value in arguments.items())
    ending = (
        f'GAME_FILE = (\n{lines})\n\nif __name__ == "__main__":\n    launch(\n{call}        source=GAME_FILE,\n    )\n'
    )
    needed = sorted({line for own in imports for line in own}, key=lambda line: (line.startswith("from"), line))
    return "\n".join([head, *needed, "", "\n\n".join([*bodies, ending])]).encode()


def _parts(source: str) -> tuple[list[str], str]:
    """Return a module's imports, but for those of evoduel, and what follows them."""
    nodes = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
    imports = [line for line in map(ast.unparse, nodes) if not line.startswith("from sims")]
    return imports, "\n".join(source.splitlines()[nodes[-1].end_lineno :]).strip() + "\n"


def _constants(sources: list[str]) -> dict[str, dict[str, object]]:
    """Return the plain values in each of evoduel's modules that the game's files import."""
    names = {"sims", "sims.outside", "sims.shapes"}
    for node in (node for source in sources for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            own = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            names |= {name for name in own if name.partition(".")[0] in ("sims", "evo") and name != "sims.math"}
    names |= {name.rsplit(".", cut)[0] for name in names for cut in range(name.count(".") + 1)}
    constants: dict[str, dict[str, object]] = {}
    for name in sorted(names):
        module, constants[name] = importlib.import_module(name), {}
        for key in filter(str.isupper, dir(module)):
            with contextlib.suppress(ValueError, SyntaxError):
                constants[name][key] = ast.literal_eval(repr(getattr(module, key)))
    return constants
