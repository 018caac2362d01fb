"""The `export` function, which finds the format, checks the player and the file, and writes."""

import importlib
import pkgutil
from pathlib import Path
from types import ModuleType

import numpy as np

import evo.exporting.formats
from evo.exporting import launcher, plain_onnx
from evo.exporting.plan import ExportPlan
from evo.loading.levels import levels_of
from evo.loading.players import GameLike, NamedPlayer, PlayerLike, Rules, load_players, single
from evo.nets.network import Network
from evo.players.handicap import handicap_of
from evo.search.symmetry import as_played
from evo.store.outputs import Output
from sims.errors import UserError, choose, notice
from sims.game import Game
from sims.outside.scripts.game import PygameGame

DEFAULT_FORMAT = "python"


def export(
    player: PlayerLike, out: str | Path | None = None, *, format: str | None = None, game: GameLike = None,
    rules: Rules = None, plain: bool = False, engine: str | None = None, force: bool = False,
) -> Path:  # fmt: skip
    """Write a network as one file that needs nothing from evoduel, and return its path.

    `format` is python, c, js, csharp, gdscript, lua, gml or onnx, and follows from the suffix of `out` unless it is
    given. With no `out`, the file is player.py or its like. `plain` ONNX is the network alone, for game engines.
    For a player such as "master:level=5", source code holds all ten levels, and plays that one unless told otherwise.
    A Python export for a pygame script gets a launcher beside it.
    """
    writer = _format("onnx" if plain and format is None and out is None else format, out)
    if plain and writer is not formats()["onnx"]:
        raise UserError("--plain is for ONNX only. Leave it out, or give --format onnx.")
    path = Path(f"player{writer.SUFFIXES[0]}" if out is None else out)
    loaded = load_players([single(player)], game, rules, engine=engine, plays=False)
    output = Output(path, "export", force=force, inputs=loaded.files)
    level = None if writer is formats()["onnx"] else loaded.players[0].level
    data = (plain_onnx if plain else writer).render(_plan(loaded.players[0], loaded.game, path, level))
    if isinstance(loaded.game, PygameGame) and loaded.game.files and writer is formats()["python"]:
        beside = Output(launcher.path_beside(path), "export", force=force, inputs=loaded.files)
        beside.write(launcher.render(loaded.game, path))
        notice(f"Wrote {beside.path}, which runs your game with this player in one seat.")
    output.write(data)
    return path


def formats() -> dict[str, ModuleType]:
    """Return each format's module, by name."""
    package = evo.exporting.formats
    names = (module.name for module in pkgutil.iter_modules(package.__path__))
    return {name: importlib.import_module(f"{package.__name__}.{name}") for name in names}


def _format(name: str | None, out: str | Path | None) -> ModuleType:
    known = formats()
    if name is not None or out is None:
        return known[choose("format", DEFAULT_FORMAT if name is None else name, known)]
    for writer in known.values():
        if Path(out).suffix.lower() in writer.SUFFIXES:
            return writer
    raise UserError(f"The name '{out}' does not tell the format. Add --format with one of: {', '.join(known)}.")


def _plan(named: NamedPlayer, game: Game, path: Path, level: int | None) -> ExportPlan:
    handicap = handicap_of(named.player)
    network = handicap.player
    if not isinstance(network, Network):
        raise UserError(
            f"'{named.name}' is not a network, and only networks can be exported. "
            "Name a run that trained one, a player saved from such a run, or a shipped player."
        )
    if not np.isfinite(network.parameters).all():
        raise UserError(f"'{named.name}' has a weight that is NaN or infinite.")
    if network.topology.actions == 1 < len(game.encoding.output_names) and game.takes_turns:
        raise UserError(
            f"'{named.name}' rates positions for a search, which needs the rules of {game.name}, and an export has "
            "none. Export a network that rates moves: train it with --set rules.lookahead=0."
        )
    if not network.topology.fits(game):
        raise UserError(f"'{named.name}' does not fit {game.name}. Name its game with --game.")
    levels = levels_of(network, game, None) if level else ()
    handicaps = handicap.delay, handicap.hold, handicap.mistakes, handicap.temperature, handicap.lapses
    return ExportPlan(named.name, path.stem, game, as_played(network, game), *handicaps, level or 0, levels)
