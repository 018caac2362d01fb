"""Which physics a real-time game gets."""

from evo.engine.realtime.compiled_physics import CompiledPhysics
from evo.engine.realtime.physics import Physics
from evo.engine.realtime.python_physics import PythonPhysics
from sims.compiler.refusals import NotCompilable
from sims.errors import command, notice
from sims.game import RealTimeGame
from sims.outside.game import OutsideGame


def physics_of(game: RealTimeGame) -> Physics:
    """Return machine code if the game compiles, and otherwise its Python as it is."""
    if isinstance(game, OutsideGame):
        return PythonPhysics(game)
    try:
        return CompiledPhysics(game)
    except NotCompilable:
        return PythonPhysics(game)


def notice_python_engine(game: RealTimeGame) -> None:
    """Say that a game's own rules run as plain Python, and how to find out why."""
    if not isinstance(game, OutsideGame):
        how = command("check", game.files[0]) if game.files else "evo.check"
        notice(f"{game.name} runs as plain Python. Compiled, it would be faster; `{how}` says what that takes.")
